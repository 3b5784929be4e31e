"""What a matcher returns for one trace. Anything beyond the arrays is worked out when it is asked for."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mapmatch.matching.events import Event, covered_distance, list_events
from mapmatch.matching.line import route_in_degrees
from mapmatch.matching.status import Status
from mapmatch.scorers import checked_scores
from roadnets.arrays import Bools, Floats, Ints, Records

if TYPE_CHECKING:
    import pandas as pd

    from mapmatch.matching.matcher import Matcher
    from mapmatch.traces.trace import Trace
    from roadnets.network import Network


class Coverage(NamedTuple):
    """How much of a trace the route explains, from 0 to 1."""

    fixes: float  # the share of rows that were placed on a road
    distance: float  # the share of the track's length, fix to fix, that lies within a piece of the route


class MatchResult:
    """Each array has one value for each row of the trace, in the trace's own order."""

    def __init__(
        self, matcher: Matcher, trace: Trace, fused: Trace, placed: Records, route: Records, noise_m: float
    ) -> None:
        self.matcher = matcher
        self.trace = trace
        self.fused = fused
        """What was matched: the trace itself, or the GPS/DR filter's track if it has a gyro and odometer."""
        self.placed = placed
        self.route = route
        """A record for each edge driven: piece, edge, from_offset, to_offset, enter_time, exit_time, ..."""
        self.noise_m = noise_m
        """The position error along each axis that the trace shows, as a standard deviation."""

    def __len__(self) -> int:
        return len(self.placed)

    def __repr__(self) -> str:
        return (
            f"<MatchResult {self.trace.trace_id!r}: {self.coverage.fixes:.1%} of {len(self):,} fixes and "
            f"{self.coverage.distance:.1%} of the distance, {self.length_m / 1000:,.2f} km of route>"
        )

    @property
    def network(self) -> Network:
        return self.matcher.network

    @property
    def lat(self) -> Floats:
        return self.placed["lat"]

    @property
    def lon(self) -> Floats:
        return self.placed["lon"]

    @property
    def edge(self) -> Ints:
        """The network's edge, or -1."""
        return self.placed["edge"]

    @property
    def offset(self) -> Floats:
        """Metres from the start of the edge."""
        return self.placed["offset"]

    @property
    def status(self) -> Ints:
        """A `Status`."""
        return self.placed["status"]

    @property
    def confidence(self) -> Floats:
        """The probability that the fix was placed on the route that the car drove."""
        return self.placed["confidence"].astype(np.float64)

    @cached_property
    def score(self) -> Floats:
        """The scorer's output for the road that the fix was placed on."""
        score, found = np.full(len(self), np.nan), self.edge >= 0
        inputs = np.column_stack([self.placed["distance"][found], self.placed["angle"][found]])
        if len(inputs):
            score[found] = checked_scores(self.matcher.scorer, inputs.astype(np.float64))
        return score

    @property
    def accepted(self) -> Bools:
        return (self.score >= self.matcher.settings.threshold) & (self.status == Status.MATCHED)

    @property
    def length_m(self) -> float:
        return float(np.sum(self.route["to_offset"] - self.route["from_offset"]))

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(np.count_nonzero(self.edge >= 0) / max(len(self), 1), covered_distance(self))

    def route_lines(self) -> list[Floats]:
        """A (k, 2) array of longitude and latitude for each unbroken piece of the route."""
        return self.lines_of(self.route)

    def lines_of(self, legs: Records) -> list[Floats]:
        """The same for a slice of `route`."""
        lonlat, ends = route_in_degrees(self.matcher.shapes, np.ascontiguousarray(legs))
        return [lonlat[: ends[0]]] if len(ends) == 1 else np.split(lonlat, ends)[:-1]

    @cached_property
    def events(self) -> list[Event]:
        """U-turns, broken rules, stops, stretches off the map and breaks, in order of time."""
        return list_events(self)

    @cached_property
    def points(self) -> pd.DataFrame:
        from mapmatch.matching.tables import points_table

        return points_table([self])

    @cached_property
    def edges(self) -> pd.DataFrame:
        from mapmatch.matching.tables import edges_table

        return edges_table([self])
