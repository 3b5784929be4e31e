"""Where a match went worst: by the truth if there is one, and otherwise by the matcher's own doubt."""

from typing import NamedTuple

import numpy as np

from mapmatch.plots.geometry import Box
from mapmatch.plots.scene import Scene
from roadnets.arrays import Floats

NEIGHBOURS = 4  # fixes to either side that count towards a place
LEAST_MARGIN_M, FARTHEST_SHOWN_M = 65.0, 350.0  # from the worst fix, in a close view


class Place(NamedTuple):
    trace: int
    fix: int
    box: Box


def trouble(scene: Scene) -> Floats:
    """For each fix, how much is amiss around it. Minus one where there is nothing to look at."""
    fixes = scene.fixes
    if scene.has_truth:
        error = np.nan_to_num(fixes["matched_m"])
        own = 0.5 * scene.wrong + (0.2 + scene.wrong) * error / (error + 20.0)
        drift = np.nan_to_num(np.fmax(fixes["gnss_m"], fixes["fused_m"]))
        own += 0.2 * drift / (drift + 20.0)
    else:
        doubt = np.where(scene.used, 1.0 - np.nan_to_num(fixes["confidence"], nan=1.0), 0.0)
        own = doubt + 0.7 * scene.ignored + 0.3 * scene.rejected
    # A standing car repeats one mistake.
    moved = np.hypot(*np.diff(fixes["true_xy" if scene.has_truth else "xy"], axis=0, prepend=np.nan).T)
    own *= np.clip(np.nan_to_num(moved, nan=10.0) / 10.0, 0.2, 1.0)
    # At either end of a trace, a fix has no neighbour to tell which road it is on.
    ends = np.diff(fixes["trace"], prepend=-1, append=-1) != 0
    own[ends[:-1] | ends[1:]] *= 0.3
    in_view = scene.extent().grown(1.0).holds(scene.places)
    own = np.where(in_view, own + 0.01 * fixes["outage"], 0.0)
    total, number, trace = np.concatenate([[0.0], np.cumsum(own)]), np.arange(len(own)), fixes["trace"]
    first = np.maximum(number - NEIGHBOURS, scene.first_fix[trace])
    end = np.minimum(number + NEIGHBOURS + 1, scene.first_fix[trace + 1])
    return np.where(in_view, total[end] - total[first] + own, -1.0)


def worst_places(scene: Scene, count: int = 1, trace: int | None = None) -> list[Place]:
    """Up to so many places that do not overlap, the worst first."""
    rows = scene.rows_of(trace)
    left, xy, places = trouble(scene)[rows], scene.places[rows], list[Place]()
    while len(places) < count and left.max(initial=-1.0) >= 0:
        places.append(_place_of(scene, int(rows.start + left.argmax())))
        left[places[-1].box.grown(places[-1].box.span / 2).holds(xy)] = -1.0
    return places


def chosen_trace(scene: Scene, trace_id: str | int | None, trip: int | None = None) -> int:
    """The trace asked for, or else the one with the worst place."""
    if trace_id is not None:
        return scene.find_trace(trace_id, trip)
    return next((place.trace for place in worst_places(scene)), 0)


def window(rows: slice, centre: int, most: int) -> slice:
    """At most so many of the rows, around one of them."""
    start = max(min(centre - most // 2, rows.stop - most), rows.start)
    return slice(start, min(start + most, rows.stop))


def _place_of(scene: Scene, fix: int) -> Place:
    trace = int(scene.fixes["trace"][fix])
    whole, centre = scene.rows_of(trace), scene.places[fix]
    rows = slice(max(fix - NEIGHBOURS, whole.start), min(fix + NEIGHBOURS + 1, whole.stop))
    fields = ["xy", "matched_xy", *(["true_xy"] if scene.has_truth else [])]
    points = np.concatenate([scene.fixes[name][rows] for name in fields])
    near = points[np.abs(points - centre).max(axis=1) <= FARTHEST_SHOWN_M]
    box = Box.around(near, centre + np.array([[-LEAST_MARGIN_M], [LEAST_MARGIN_M]]))
    assert box is not None
    return Place(trace, fix, box.grown(0.06 * box.span))
