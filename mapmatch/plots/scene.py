"""What the pictures show, as plain arrays in metres. It needs neither the map nor the matcher."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from mapmatch.plots.geometry import Box, Lines
from roadnets.arrays import Bools, Floats, Ints, Records
from roadnets.errors import InputError

FIX_FIELDS: list[Any] = [
    ("time", "f8"),
    ("xy", "f4", 2),
    ("matched_xy", "f4", 2),
    ("score", "f4"),
    ("confidence", "f4"),
    ("trace", "i4"),
    ("row", "i4"),  # in its trace, as given
    ("status", "u1"),  # into Scene.status_names
    ("accepted", "?"),
    ("outage", "?"),
    ("dead_reckoned", "?"),
]
FUSED_FIELDS: list[Any] = [("gnss_xy", "f4", 2)]  # the raw fix, if it is known
# Positions that the truth can be compared with, by the field that holds their error in metres.
ESTIMATES = {"gnss_m": "GNSS", "dr_m": "Dead reckoning", "fused_m": "Fused", "matched_m": "Matched"}
TRUTH_FIELDS: list[Any] = [
    ("true_xy", "f4", 2),
    ("wrong", "?"),
    *((name, "f4") for name in ESTIMATES),
]
ROAD = np.dtype([("class", "u1"), ("tunnel", "?"), ("name", "i4")])
DETAIL = np.dtype([("fix", "i4"), ("way", "i4")])
RIVAL = np.dtype(
    [("detail", "i4"), ("way", "i4"), ("xy", "f4", 2), ("distance", "f4"), ("angle", "f4"), ("score", "f4")]
)


class Basemap(NamedTuple):
    lines: Lines  # owned by the entries of `roads`
    roads: Records
    names: list[str]
    credit: str
    left_out: int  # minor roads far from every fix, on a very large map


class Details(NamedTuple):
    """The fixes of the report, those of the worst traces first, and the roads that they did not take."""

    fixes: Records
    rivals: Records  # grouped by detail, the highest score first
    way_ids: list[str]
    way_names: list[str]


class Memberships(NamedTuple):
    label: str
    x: Floats
    names: list[str]
    grades: Floats


class Surface(NamedTuple):
    """A scorer, sampled evenly from the origin to `corner`."""

    name: str
    scores: Floats  # (headings, distances)
    corner: Floats
    raw_inputs: bool
    memberships: list[Memberships]


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """Traces as one matcher placed them. Made by `Recorder` or `scene_of`."""

    label: str
    threshold: float
    trace_ids: list[str]
    trips: list[int]
    status_names: list[str]
    fixes: Records  # by trace, then by time
    routes: Lines
    true_routes: Lines
    outages: Lines
    basemap: Basemap
    all_traces: int  # how many were matched; past a limit, a sample is kept
    all_fixes: int
    details: Details | None = None
    surface: Surface | None = None

    def __repr__(self) -> str:
        return f"<Scene {self.label!r} of {len(self.trace_ids):,} traces and {len(self.fixes):,} fixes>"

    @property
    def has_truth(self) -> bool:
        return "wrong" in (self.fixes.dtype.names or ())

    @property
    def fused(self) -> bool:
        """Whether `xy` came from the GPS/DR filter."""
        return "gnss_xy" in (self.fixes.dtype.names or ())

    @cached_property
    def reckoned(self) -> Bools:
        """The filter had no fix to go by, or refused it. Rows between two fixes do not count."""
        had_fix = np.isfinite(self.fixes["gnss_xy"][:, 0]) if self.fused else False
        return self.fixes["dead_reckoned"] & (self.fixes["outage"] | had_fix)

    @cached_property
    def first_fix(self) -> Ints:
        """One more than there are traces."""
        return np.searchsorted(self.fixes["trace"], np.arange(len(self.trace_ids) + 1))

    @cached_property
    def wrong(self) -> Bools:
        return self.fixes["wrong"].copy() if self.has_truth else np.zeros(len(self.fixes), bool)

    @cached_property
    def located(self) -> Bools:
        return np.isfinite(self.fixes["xy"][:, 0])

    @cached_property
    def placed(self) -> Bools:
        return np.isfinite(self.fixes["matched_xy"][:, 0])

    @cached_property
    def due(self) -> Bools:
        """All but the blank rows that a faster sensor adds between fixes."""
        return self.located | self.placed | self.fixes["outage"]

    @cached_property
    def used(self) -> Bools:
        """Placed on a road by its own position."""
        return self.fixes["status"] == self.status_names.index("matched")

    @cached_property
    def rejected(self) -> Bools:
        return self.used & ~self.fixes["accepted"]

    @cached_property
    def ignored(self) -> Bools:
        """An outlier, or off the roads."""
        return self.located & ~self.used & ~(self.fixes["dead_reckoned"] & self.placed)

    @cached_property
    def places(self) -> Floats:
        """Where to look for each fix: on its road, or as measured, or else where the car was."""
        places = np.where(self.placed[:, None], self.fixes["matched_xy"], self.fixes["xy"])
        if self.has_truth:
            missed = self.wrong & ~self.placed & ~self.located
            places[missed] = self.fixes["true_xy"][missed]
        return places

    def extent(self, trace: int | None = None) -> Box:
        """The routes and the fixes near them. A wild fix must not shrink all else to a dot."""
        fixes = self.fixes[self.rows_of(trace)]
        routes = (lines_of(lines, trace).xy for lines in (self.routes, self.true_routes))
        if core := Box.around(fixes["matched_xy"], *routes):
            xy = fixes["xy"]
            box = Box.around(np.reshape(core, (2, 2)), xy[core.grown(core.span + 300).holds(xy)])
        else:
            box = Box.around(fixes["xy"], self.basemap.lines.xy)
        return box or Box(0.0, 0.0, 0.0, 0.0)

    def rows_of(self, trace: int | None) -> slice:
        return slice(0, len(self.fixes)) if trace is None else slice(*self.first_fix[trace : trace + 2])

    def trace_name(self, trace: int) -> str:
        name = self.trace_ids[trace]
        return f"{name}, trip {self.trips[trace]}" if name in self._split_ids else name

    def find_trace(self, trace_id: str | int, trip: int | None = None) -> int:
        """The number of the first trace that has this id, and this trip if one is given."""
        for number, (name, its_trip) in enumerate(zip(self.trace_ids, self.trips, strict=True)):
            if name == str(trace_id) and trip in (None, its_trip):
                return number
        wanted = repr(str(trace_id)) + ("" if trip is None else f" with a trip {trip}")
        known = ", ".join(map(repr, list(dict.fromkeys(self.trace_ids))[:5]))
        raise InputError(
            " ".join([f"There is no trace {wanted}. The ids start with: {known}.", *self.notes()])
        )

    def notes(self) -> list[str]:
        """What the recording left out."""
        notes = []
        if self.all_traces > len(self.trace_ids):
            notes.append(
                f"Pictures hold {len(self.trace_ids):,} of {self.all_traces:,} traces "
                f"({len(self.fixes):,} of {self.all_fixes:,} fixes), evenly spaced."
            )
        if self.basemap.left_out:
            notes.append(f"{self.basemap.left_out:,} minor roads far from the fixes are not drawn.")
        return notes

    @cached_property
    def _split_ids(self) -> set[str]:
        return {name for name, trip in zip(self.trace_ids, self.trips, strict=True) if trip}


@dataclass(frozen=True, eq=False)
class Run:
    """The same traces as each matcher placed them, and what the report says about them."""

    scenes: Sequence[Scene]
    title: str = ""
    metrics: Sequence[Mapping[str, Any]] = ()  # a row for each scene
    settings: str = ""

    @property
    def main_scene(self) -> Scene:
        """The one with the highest match rate, or the first."""
        rates = np.array([row.get("match_rate") for row in self.metrics], np.float64)
        known = len(rates) == len(self.scenes) and np.isfinite(rates).any()
        return self.scenes[int(np.nanargmax(rates)) if known else 0]

    def find_scene(self, matcher: str | int) -> Scene:
        """By its label, or by its place from 1."""
        choices = {str(place): scene for place, scene in enumerate(self.scenes, 1)}
        if found := ({scene.label: scene for scene in self.scenes[::-1]} | choices).get(str(matcher)):
            return found
        known = "; ".join(f"{place} or {scene.label!r}" for place, scene in choices.items())
        raise InputError(f"There is no matcher {matcher!r}. Choose from: {known}.")

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the file from which `mapmatch plot` draws."""
        from mapmatch.plots.storage import save_run

        save_run(self, folder)


def lines_of(lines: Lines, trace: int | None) -> Lines:
    return lines if trace is None else lines.only(lines.owner == trace)
