"""A saved match against the route that the user knows to be true."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mapmatch.experiments.measures import Stretches, route_mismatch_m
from mapmatch.matching.matcher import Matcher
from mapmatch.traces import names
from mapmatch.traces.formats.delimited import read_named_table
from mapmatch.traces.formats.text import TextFile
from mapmatch.traces.log import naming_the_file
from mapmatch.traces.numbers import read_numbers
from mapmatch.traces.reading import read_traces
from mapmatch.traces.trace import Trace, sensor_columns
from roadnets.arrays import Floats
from roadnets.errors import InputError
from roadnets.network import Network

_LONGEST_GAP_S = 2.5  # of a true track, across which its position is interpolated
_NO_ROUTE = Stretches(np.empty(0, np.int64), np.empty(0), np.empty(0))


class Score(NamedTuple):
    """The errors are NaN where the truth has no times."""

    trace_id: str
    true_length_m: float
    added_m: float
    missed_m: float
    timed_fixes: int = 0
    position_error_m: float = (
        np.nan
    )  # mean distance of the matched points from the true track, at their times
    raw_error_m: float = np.nan  # the same for the fixes as logged
    truth_on_map: float = 1.0  # the share of the true track that lies on the map's roads

    @property
    def route_error(self) -> float:
        return (self.added_m + self.missed_m) / self.true_length_m if self.true_length_m else np.nan


def evaluate(folder: Path, truth: Path, network: Network, **reading: Any) -> list[Score]:
    """A score for each trace of the truth: a track in any format of log, or a table of way ids."""
    points = _read(folder / "points.csv", ["trace_id", "time", "lat", "lon", "matched_lat", "matched_lon"])
    edges = _read(folder / "edges.csv", ["trace_id", "way_id", "edge", "from_offset_m", "to_offset_m"])
    known = edges["edge"].between(0, network.edge_count - 1).all()
    if not known or (network.way_ids(edges["edge"]).astype(str) != edges["way_id"]).any():
        raise InputError(f"{folder} was matched on other roads than these. Name its map with --network.")
    fixes, legs = (dict(iter(table.groupby("trace_id", sort=False))) for table in (points, edges))

    if (ways := _true_ways(truth)) is not None:
        lengths = (
            pd.Series(network.road_length)
            .groupby(network.way_ids(np.arange(0, network.edge_count, 2)).astype(str))
            .sum()
        )
        return [
            _score_ways(trace_id, true, legs.get(trace_id, edges[:0]), lengths, truth)
            for trace_id, true in _paired(dict(iter(ways.groupby("trace_id", sort=False))), fixes, truth)
        ]
    tracks = defaultdict(list)
    for trace in read_traces(truth, **reading):
        tracks[trace.trace_id].append(trace)
    matcher = Matcher(network)
    return [
        _score_track(trace_id, trips, fixes[trace_id], legs.get(trace_id, edges[:0]), matcher)
        for trace_id, trips in _paired(tracks, fixes, truth)
    ]


def total(scores: list[Score]) -> Score:
    """Routes weigh by their length, and positions by their number."""
    table = pd.DataFrame(scores)
    timed, length = table["timed_fixes"], table["true_length_m"]
    errors = [
        (table[name] * timed).sum() / timed.sum() if timed.any() else np.nan for name in Score._fields[5:7]
    ]
    sums = table[["true_length_m", "added_m", "missed_m"]].sum()
    on_map = np.average(table["truth_on_map"], weights=length + 1)
    return Score._make(["all", *sums, int(timed.sum()), *errors, on_map])


def _read(file: Path, columns: list[str]) -> pd.DataFrame:
    kinds = {
        name: {"trace_id": "str", "way_id": "str", "edge": "int64"}.get(name, "float64") for name in columns
    }
    blanks = {name: [""] for name in columns if kinds[name] == "float64"}
    try:
        table = pd.read_csv(file, usecols=columns, dtype=kinds, keep_default_na=False, na_values=blanks)
    except (OSError, ValueError):
        raise InputError(f"{file} is missing, or not as `mapmatch match` wrote it. Match again.") from None
    return table.assign(trace_id=table["trace_id"].str.replace(r"^'(\s*[=+\-@])", r"\1", regex=True))


def _true_ways(truth: Path) -> pd.DataFrame | None:
    """trace_id, way_id and length_m, if the file lists ways and not positions."""
    if truth.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return None
    with naming_the_file(str(truth)):
        table = read_named_table(TextFile(truth), "way")
    if table is None:
        return None

    def column(role: str) -> Any:
        return next((table[named.column] for named in names.candidates(role, table.column_names)), None)

    trace, length = column("trip") or column("vehicle"), column("length")
    ways = pd.DataFrame(
        {"way_id": column("way").to_pandas().str.strip().str.replace(r"\.0$", "", regex=True)}
    )
    ways["trace_id"] = truth.stem if trace is None else trace.to_pandas().str.strip()
    ways["length_m"] = np.nan if length is None else read_numbers(length)
    return ways.dropna(subset="way_id")


def _paired(true: dict[str, Any], matched: dict[str, Any], file: Path) -> Iterator[tuple[str, Any]]:
    """By their ids; but one true route and one trace belong together, whatever they are called."""
    if len(true) == len(matched) == 1:
        true = dict(zip(matched, true.values(), strict=True))
    if not true.keys() & matched.keys():
        ours, theirs = (", ".join(map(names.shortened, list(ids)[:3])) for ids in (matched, true))
        raise InputError(f"{file}: none of its traces ({theirs}) is in the match ({ours}). Use the same ids.")
    return ((trace_id, route) for trace_id, route in true.items() if trace_id in matched)


def _score_ways(
    trace_id: str, true: pd.DataFrame, legs: pd.DataFrame, way_lengths: pd.Series, file: Path
) -> Score:
    """Where the truth gives no length, a way counts as far as it was matched, or whole if it was missed."""
    found = (legs["to_offset_m"] - legs["from_offset_m"]).groupby(legs["way_id"]).sum()
    wanted = true.groupby("way_id")["length_m"].sum(min_count=1).fillna(found).fillna(way_lengths)
    if wanted.isna().any():
        raise InputError(f"{file}: the map has no way {names.shortened(wanted.index[wanted.isna()][0])}.")
    ways = wanted.index.union(found.index)
    routes = (Stretches(ways.get_indexer(s.index), np.zeros(len(s)), s.to_numpy()) for s in (wanted, found))
    return _route_score(trace_id, *routes)


def _score_track(
    trace_id: str, trips: list[Trace], fixes: pd.DataFrame, legs: pd.DataFrame, matcher: Matcher
) -> Score:
    """The true track is put on the map's roads, and the two routes are compared there."""
    results = [matcher.match(Trace(trip.time, trip.lat, trip.lon)) for trip in trips]
    true = Stretches(*map(np.concatenate, zip(_NO_ROUTE, *map(Stretches.of, results), strict=True)))
    found = Stretches(*(legs[name].to_numpy() for name in ("edge", "from_offset_m", "to_offset_m")))
    on_map = np.average([result.coverage.distance for result in results], weights=[len(t) for t in trips])
    score = _route_score(trace_id, true, found)._replace(truth_on_map=float(on_map))

    frame, track = matcher.network.frame, sensor_columns(trips, optional=False)
    car = _at(fixes["time"].to_numpy(), track["time"], frame.to_xy(track["lon"], track["lat"]))
    matched, raw = (
        np.hypot(*(frame.to_xy(fixes[f"{p}lon"], fixes[f"{p}lat"]) - car).T) for p in ("matched_", "")
    )
    timed = np.isfinite(matched + raw)
    if not timed.any():
        return score
    return score._replace(
        timed_fixes=int(timed.sum()), position_error_m=matched[timed].mean(), raw_error_m=raw[timed].mean()
    )


def _route_score(trace_id: str, true: Stretches, found: Stretches) -> Score:
    mismatch, surplus = route_mismatch_m(true, found), found.length_m - true.length_m
    return Score(trace_id, true.length_m, max((mismatch + surplus) / 2, 0), max((mismatch - surplus) / 2, 0))


def _at(time: Floats, known_time: Floats, known_xy: Floats) -> Floats:
    """NaN at a time that has no true position close before and after it."""
    rows = np.flatnonzero(np.isfinite(known_time + known_xy[:, 0]))
    if not len(rows):
        return np.full((len(time), 2), np.nan)
    rows = rows[np.argsort(known_time[rows])]
    known_time = known_time[rows]
    xy = np.column_stack([np.interp(time, known_time, axis) for axis in known_xy[rows].T])
    padded = np.concatenate(([-np.inf], known_time, [np.inf, np.inf]))
    before, after = (
        padded[np.searchsorted(known_time, time + 1e-3, "right")],
        padded[np.searchsorted(known_time, time - 1e-3) + 1],
    )
    xy[~(after - before <= _LONGEST_GAP_S)] = np.nan
    return xy
