"""From match results, and the truth where it is known, to a scene."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from mapmatch.plots.geometry import Lines
from mapmatch.plots.outages import keep_long_outages, outage_lines
from mapmatch.plots.scene import ESTIMATES, FIX_FIELDS, FUSED_FIELDS, TRUTH_FIELDS, Run, Scene
from roadnets.arrays import Bools, Floats, Records
from roadnets.errors import InputError

if TYPE_CHECKING:
    from mapmatch.matching.result import MatchResult
    from mapmatch.traces.trace import Trace
    from roadnets.frame import Frame

Source: TypeAlias = "MatchResult | Iterable[MatchResult] | Scene | Run"

MOST_FIXES = 1_200_000
WRONG_BEYOND_M = 75.0
OVERSHOOT_M = 20.0  # a match may pass an end of the true route by this much


class _Entry(NamedTuple):
    result: MatchResult
    truth: Any
    wrong: Bools | None
    gnss: Trace | None
    dead_reckoning: Trace | None


class Recorder:
    """Collects one matcher's results. Past `most_fixes`, it keeps every second trace, then every fourth."""

    def __init__(self, label: str | None = None, most_fixes: int = MOST_FIXES) -> None:
        self.label, self.most_fixes = label, most_fixes
        self._entries: list[_Entry] = []
        self._stride, self._kept_fixes, self._all_traces, self._all_fixes = 1, 0, 0, 0

    def add(
        self,
        result: MatchResult,
        truth: Any = None,
        *,
        wrong: Bools | None = None,
        gnss: Trace | None = None,
        dead_reckoning: Trace | None = None,
    ) -> None:
        """truth: a simulated drive's, or anything with `time`, `lat` and `lon`.

        wrong: for each row. By default, those off the true route or over 75 m from the car.
        gnss, dead_reckoning: what a fused trace was made from, for the picture of errors.
        """
        if self._all_traces % self._stride == 0:
            self._entries.append(_Entry(result, truth, wrong, gnss, dead_reckoning))
            self._kept_fixes += len(result)
        self._all_traces, self._all_fixes = self._all_traces + 1, self._all_fixes + len(result)
        if self._kept_fixes > self.most_fixes and len(self._entries) > 1:
            self._entries, self._stride = self._entries[::2], 2 * self._stride
            self._kept_fixes = sum(len(entry.result) for entry in self._entries)

    def scene(self, details: bool = True) -> Scene:
        """details: also work out the rival roads and the scorer's surface, which a saved run needs."""
        from mapmatch.matching.status import Status
        from mapmatch.plots.basemap import basemap_of
        from mapmatch.plots.details import details_of, surface_of

        if not self._entries:
            raise InputError("There is nothing to draw: no trace was given.")
        results = [entry.result for entry in self._entries]
        matcher, frame = results[0].matcher, results[0].network.frame
        fixes = _fixes(self._entries, frame)
        true_routes = [[] if entry.truth is None else [_true_line(entry.truth)] for entry in self._entries]
        scene = Scene(
            label=self.label or f"{matcher.settings.scorer}, {matcher.settings.decoder}",
            threshold=matcher.settings.threshold,
            trace_ids=[str(result.trace.trace_id) for result in results],
            trips=[int(result.trace.trip) for result in results],
            status_names=[status.name.lower() for status in Status],
            fixes=fixes,
            routes=_lines([result.route_lines() for result in results], frame),
            true_routes=_lines(true_routes, frame),
            outages=_outages(fixes, results),
            basemap=basemap_of(matcher.network, fixes["xy"]),
            all_traces=self._all_traces,
            all_fixes=self._all_fixes,
        )
        if not details:
            return scene
        return replace(scene, details=details_of(scene, results, matcher), surface=surface_of(matcher.scorer))


def scene_of(source: Source, truth: Any = None, details: bool = False, **estimates: Trace | None) -> Scene:
    """A scene from one result and its truth, or from several of each. A scene is returned as it is."""
    if isinstance(source, Scene | Run):
        return source if isinstance(source, Scene) else source.main_scene
    results = list(source) if isinstance(source, Iterable) else [source]
    truths = [None] * len(results) if truth is None else truth if isinstance(truth, list | tuple) else [truth]
    if len(truths) != len(results):
        raise InputError(f"Give a list with one truth for each of {len(results)} results, not {len(truths)}.")
    recorder = Recorder()
    for result, its_truth in zip(results, truths, strict=True):
        recorder.add(result, its_truth, wrong=None, **estimates)
    return recorder.scene(details)


def _fixes(entries: Sequence[_Entry], frame: Frame) -> Records:
    results = [entry.result for entry in entries]
    traces, counts = [result.fused for result in results], [len(result) for result in results]
    starts = np.cumsum([0, *counts])
    fused = any(map(_is_fused, entries))
    has_truth = any(entry.truth is not None for entry in entries)
    fixes = np.zeros(starts[-1], FIX_FIELDS + FUSED_FIELDS * fused + TRUTH_FIELDS * has_truth)

    def joined(owners: Sequence[Any], name: str, default: Any = np.nan) -> np.ndarray:
        parts = zip((getattr(owner, name) for owner in owners), counts, strict=True)
        return np.concatenate([np.full(count, default) if part is None else part for part, count in parts])

    fixes["trace"] = np.arange(len(counts)).repeat(counts)
    fixes["row"] = np.arange(len(fixes)) - starts[:-1].repeat(counts)
    fixes["time"] = joined(traces, "time")
    fixes["xy"] = frame.to_xy(joined(traces, "lon"), joined(traces, "lat"))
    fixes["matched_xy"] = frame.to_xy(joined(results, "lon"), joined(results, "lat"))
    for name in "score", "confidence", "status", "accepted":
        fixes[name] = joined(results, name)
    fixes["dead_reckoned"] = joined(traces, "dead_reckoned", False)
    fixes["outage"] = fixes["dead_reckoned"] | np.isnan(fixes["xy"][:, 0])
    if fused or has_truth:
        for entry, start, end in zip(entries, starts, starts[1:], strict=False):
            if fused:
                _add_raw_fixes(entry, frame, fixes[start:end])
            if has_truth:
                _compare(entry, frame, fixes[start:end])
    if (~(np.diff(fixes["time"]) >= 0) & (np.diff(fixes["trace"]) == 0)).any():
        fixes = fixes[np.lexsort([fixes["time"], fixes["trace"]])]
    return fixes


def _outages(fixes: Records, results: Sequence[MatchResult]) -> Lines:
    starts = np.cumsum([0, *map(len, results)])
    lines: list[Floats] = []
    owners: list[int] = []
    for trace in np.unique(fixes["trace"][fixes["outage"]]):
        its_fixes = fixes[starts[trace] : starts[trace + 1]]
        keep_long_outages(its_fixes)
        lines += outage_lines(its_fixes, results[trace])
        owners += [trace] * (len(lines) - len(owners))
    return Lines.of(lines, owners)


def _add_raw_fixes(entry: _Entry, frame: Frame, fixes: Records) -> None:
    """Where they are known, they alone tell an outage from fixes that the filter refused."""
    raw = entry.result.trace if entry.gnss is None else entry.gnss
    fixes["gnss_xy"] = np.nan
    if raw.dead_reckoned is None and raw.time is not None:
        fixes["gnss_xy"] = _at(fixes["time"], raw.time, frame.to_xy(raw.lon, raw.lat))
        fixes["outage"] = np.isnan(fixes["gnss_xy"][:, 0])


def _compare(entry: _Entry, frame: Frame, fixes: Records) -> None:
    """Fill one trace's truth fields, in the order of its rows."""
    for name in ("true_xy", *ESTIMATES):
        fixes[name] = np.nan
    if (truth := entry.truth) is None:
        return
    if entry.result.trace.time is None and len(truth.time) != len(fixes):
        raise InputError("A trace without times needs a truth with as many rows as itself.")
    time = np.asarray(truth.time) if entry.result.trace.time is None else fixes["time"]
    car = _at(time, truth.time, frame.to_xy(truth.lon, truth.lat))
    on_road = getattr(truth, "road_lon", truth.lon), getattr(truth, "road_lat", truth.lat)
    fixes["true_xy"] = _at(time, truth.time, frame.to_xy(*on_road))
    fixes["matched_m"] = np.hypot(*(fixes["matched_xy"] - fixes["true_xy"]).T)
    fixes["fused_m" if _is_fused(entry) else "gnss_m"] = np.hypot(*(fixes["xy"] - car).T)
    if _is_fused(entry):
        fixes["gnss_m"] = np.hypot(*(fixes["gnss_xy"] - car).T)
    if (unaided := entry.dead_reckoning) is not None and unaided.time is not None:
        fixes["dr_m"] = np.hypot(*(_at(time, unaided.time, frame.to_xy(unaided.lon, unaided.lat)) - car).T)
    fixes["wrong"] = _strayed(fixes, truth, frame) if entry.wrong is None else entry.wrong


def _is_fused(entry: _Entry) -> bool:
    return entry.gnss is not None or entry.result.fused.dead_reckoned is not None


def _strayed(fixes: Records, truth: Any, frame: Frame) -> Bools:
    import shapely

    placed = np.isfinite(fixes["matched_m"])
    wrong = np.where(placed, fixes["matched_m"] > WRONG_BEYOND_M, np.isfinite(fixes["xy"][:, 0]))
    if hasattr(truth, "route"):
        line, xy = frame.to_xy(*truth.route.line.T), fixes["matched_xy"][placed]
        shapely.prepare(route := shapely.LineString(line))
        at_an_end = (np.linalg.norm(xy[:, None] - line[[0, -1]], axis=2) < OVERSHOOT_M).any(axis=1)
        wrong[placed] |= ~shapely.dwithin(route, shapely.points(xy), 1.0) & ~at_an_end
    return wrong


def _at(time: Floats, known_time: Floats, known_xy: Floats) -> Floats:
    if np.array_equal(time, known_time, equal_nan=True):
        return known_xy
    order = np.argsort(known_time, kind="stable")
    known_time = np.asarray(known_time)[order]
    return np.column_stack([np.interp(time, known_time, axis, np.nan, np.nan) for axis in known_xy[order].T])


def _true_line(truth: Any) -> Floats:
    line = truth.route.line if hasattr(truth, "route") else np.column_stack([truth.lon, truth.lat])
    return line[np.isfinite(line).all(axis=1)]


def _lines(per_trace: Sequence[Sequence[Floats]], frame: Frame) -> Lines:
    owners = [trace for trace, lines in enumerate(per_trace) for _ in lines]
    in_degrees = Lines.of([line for lines in per_trace for line in lines], owners)
    return in_degrees._replace(xy=frame.to_xy(*in_degrees.xy.T).astype(np.float32))
