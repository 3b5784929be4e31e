"""What a live matcher returns for each fix."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mapmatch.matching.status import Status
from mapmatch.scorers import checked_scores

if TYPE_CHECKING:
    from mapmatch.matching.matcher import Matcher


@dataclass(slots=True, repr=False)
class Place:
    """Where one fix was put. Off the road, `edge` is -1 and the position is NaN."""

    _matcher: Matcher
    number: int  # counts the fixes given, from 0
    time: float
    status: Status
    lat: float = math.nan
    lon: float = math.nan
    edge: int = -1
    offset: float = math.nan  # metres from the edge's start
    confidence: float = 0.0  # the probability that this is the road
    _inputs: tuple[float, float] = (math.nan, math.nan)  # D and Δθ'
    _score: float = math.nan  # if the decoder has it already

    def __repr__(self) -> str:
        road = f" on way {self.way_id} {self.name!r}, {self.confidence:.1%} sure"
        where = f" at {self.lat:.6f}, {self.lon:.6f}{road}" if self.edge >= 0 else ""
        return f"<Place of fix {self.number}: {self.status.name.lower()}{where}>"

    @property
    def way_id(self) -> int | str | None:
        return self._matcher.network.way_ids([self.edge]).item() if self.edge >= 0 else None

    @property
    def name(self) -> str:
        network = self._matcher.network
        return network.names[network.road_name[self.edge >> 1]] if self.edge >= 0 else ""

    @property
    def score(self) -> float:
        """The scorer's output for this road."""
        if self.edge < 0 or not math.isnan(self._score):
            return self._score
        return checked_scores(self._matcher.scorer, np.array([self._inputs])).item()

    @property
    def accepted(self) -> bool:
        return self.status == Status.MATCHED and self.score >= self._matcher.settings.threshold


class Leg(NamedTuple):
    """One edge of the route, as far as it was driven."""

    edge: int
    from_offset: float
    to_offset: float
    enter_time: float
    exit_time: float
    confidence: float
    piece: int = 0  # rises wherever a leg does not begin at the end of the one before
    way_id: int | str | None = None
    name: str = ""

    @property
    def length_m(self) -> float:
        return self.to_offset - self.from_offset


class Update(NamedTuple):
    present: Place
    """The best guess for the newest fix. Later fixes may change it."""
    settled: list[Place]
    """The fixes that have just become final. Each fix is here once, in the order given."""
    legs: list[Leg]
    """The legs that have just become final: those that end before the last settled fix."""
