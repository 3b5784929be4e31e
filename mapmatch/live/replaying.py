"""A recorded trace as a stream, and what was settled of it as a `MatchResult`."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from mapmatch.live.updates import Leg, Place, Update
from mapmatch.matching.fixes import PLACED
from mapmatch.matching.legs import LEG
from mapmatch.matching.matcher import Matcher
from mapmatch.matching.result import MatchResult
from mapmatch.traces.trace import Trace
from roadnets.arrays import Bools, Records
from roadnets.errors import InputError


def rows_of(trace: Trace, *names: str) -> Iterator[tuple[float, ...]]:
    """NaN stands in for a column that the trace lacks."""
    if trace.time is None:
        raise InputError("Live matching needs the time of each fix. Give times, or match the log whole.")
    columns = (getattr(trace, name) for name in names)
    return zip(*(itertools.repeat(math.nan) if c is None else c.tolist() for c in columns), strict=False)


def usual_epochs(trace: Trace) -> Bools:
    """The rows that have a fix, and one a second between them."""
    epochs, latest = np.zeros(len(trace), np.bool_), -math.inf
    for row, (time, lat) in enumerate(rows_of(trace, "time", "lat")):
        if math.isfinite(lat) or abs(time - latest) > 0.999:
            epochs[row], latest = True, time if math.isfinite(time) else latest
    return epochs


def as_result(
    matcher: Matcher, trace: Trace, fused: Trace, updates: list[Update], noise_m: float
) -> MatchResult:
    places = [place for update in updates for place in update.settled]
    legs = [leg for update in updates for leg in update.legs]
    placed, route = _records(places, PLACED), _records(legs, LEG)
    placed["distance"], placed["angle"] = np.reshape([place._inputs for place in places], (-1, 2)).T
    lengths = route["to_offset"] - route["from_offset"]
    route["along"], route["starts_piece"] = (
        lengths.cumsum() - lengths,
        np.diff(route["piece"], prepend=-1) > 0,
    )
    _tie_to_legs(placed, [place.time for place in places], route)
    result = MatchResult(matcher, trace, fused, placed, route, noise_m)
    if matcher.settings.decoder == "pointwise":
        result.score = np.array([place.score for place in places])
    return result


def _records(items: list[Place] | list[Leg], dtype: np.dtype) -> Records:
    records = np.zeros(len(items), dtype)
    for name in dtype.names or ():
        if items and hasattr(items[0], name):
            records[name] = [getattr(item, name) for item in items]
    return records


def _tie_to_legs(placed: Records, times: list[float], route: Records) -> None:
    """A fix that was forced onto a road which the route never took is tied to the leg of its time."""
    placed["piece"], placed["along"] = -1, np.nan
    rows = np.flatnonzero(placed["edge"] >= 0)
    if len(route):
        exits = np.maximum.accumulate(route["exit_time"])
        near = (np.searchsorted(exits, np.take(times, rows))[:, None] + [0, -1, 1, -2, 2]).clip(
            0, len(route) - 1
        )
        on_edge = route["edge"][near] == placed["edge"][rows, None]
        legs = route[near[np.arange(len(rows)), on_edge.argmax(axis=1)]]
        driven = placed["offset"][rows].clip(legs["from_offset"], legs["to_offset"]) - legs["from_offset"]
        placed["piece"][rows], placed["along"][rows] = legs["piece"], legs["along"] + driven
