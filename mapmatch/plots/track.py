"""A match on its roads."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mapmatch.plots import palette
from mapmatch.plots.geometry import Box, Lines, spread
from mapmatch.plots.map_layers import MOST_VECTOR_POINTS, draw_basemap, draw_lines, name_streets, view_of
from mapmatch.plots.recording import Source, scene_of
from mapmatch.plots.scene import Scene, lines_of
from mapmatch.plots.style import SMALL_SIZE, axes_or_new, counted, inches_of, legend_below, literal, set_title
from mapmatch.plots.trouble import Place, window, worst_places
from roadnets.arrays import Bools, Floats, Ints

MOST_FIXES, MOST_MARKS, MOST_TIES = 20_000, 1_500, 600
MOST_CLOSE_ROWS = 2_000
CROWDED = 0.6  # a scale of marks, under which there is no room for detail


class Mark(NamedTuple):
    label: str
    marker: str
    size: float
    face: str
    edge: str
    edge_width: float
    zorder: float

    def at(self, xy: Floats, scale: float = 1.0) -> Line2D:
        return Line2D(
            xy[:, 0], xy[:, 1], linestyle="none", marker=self.marker, markersize=self.size * scale,
            markerfacecolor=self.face, markeredgecolor=self.edge, markeredgewidth=self.edge_width * scale,
            zorder=self.zorder, label=self.label, snap=False, rasterized=len(xy) > MOST_VECTOR_POINTS / 10,
        )  # fmt: skip


FIX = Mark("Raw fix", "o", 4.2, palette.FIX, "none", 0.0, 6)
FUSED = Mark("Fused fix", "D", 3.8, "white", palette.RECKONED, 1.0, 6.2)
RECKONED = Mark("Dead-reckoned fix", "D", 3.8, palette.RECKONED, "none", 0.0, 6)
REJECTED = Mark("Score under Tm", "o", 7.5, "none", palette.REJECTED, 1.4, 7)
IGNORED = Mark("Outlier or off road", "^", 7.0, "white", palette.FIX, 1.1, 8)
WRONG = Mark("Wrong match", "X", 9.0, palette.WRONG, "white", 0.7, 9)
MISSED = Mark("No match", "x", 6.5, "none", palette.WRONG, 1.3, 9)
# Label, colour, width, order.
OUTAGE = ("GNSS outage", palette.OUTAGE, 14.0, 2)
TRUTH = ("True route", palette.TRUTH, 7.0, 3)
ROUTE = ("Matched route", palette.ROUTE, 2.0, 6.5)
_IN_LEGEND = TRUTH, ROUTE, FIX, FUSED, RECKONED, OUTAGE, REJECTED, IGNORED, WRONG, MISSED
LEGEND_ORDER = [layer[0] for layer in _IN_LEGEND]


class Drawn(NamedTuple):
    handles: list[Line2D]
    notes: list[str]  # what was thinned, or lies out of view


def plot_track(
    source: Source, truth: Any = None, *, trace_id: str | int | None = None, ax: Axes | None = None
) -> Axes:
    """Roads, fixes and the matched route, with outages, rejected fixes and, given the truth, errors."""
    scene = scene_of(source, truth)
    trace = None if trace_id is None else scene.find_trace(trace_id)
    box = scene.extent(trace)
    ax = axes_or_new(ax, 7.5, 1.0 + 7.0 * float(np.clip((box.height + 1) / (box.width + 1), 0.4, 1.0)))
    drawn = draw_track(ax, scene, trace)
    set_title(ax, f"{literal(scene.label, 30)}: {summary(scene, trace)}")
    legend_below(ax, 4 if inches_of(ax)[0] > 5.5 else 2, 2.0, drawn.handles)
    if drawn.notes:
        ax.text(
            0.01, 0.99, "\n".join(drawn.notes), transform=ax.transAxes, va="top", fontsize=SMALL_SIZE - 1,
            color=palette.MUTED, backgroundcolor="white", zorder=20, in_layout=False,
        )  # fmt: skip
    return ax


def plot_worst_place(
    source: Source, truth: Any = None, *, trace_id: str | int | None = None, ax: Axes | None = None
) -> Axes:
    """A close view of the most wrong matches or, without the truth, of the most doubtful ones."""
    scene = scene_of(source, truth)
    places = worst_places(scene, 1, None if trace_id is None else scene.find_trace(trace_id))
    if not places:
        return plot_track(scene, trace_id=trace_id, ax=ax)
    ax = axes_or_new(ax, 5.5, 6.0)
    drawn = draw_place(ax, scene, places[0], credit=True)
    set_title(ax, f"{literal(scene.label, 24)}: {whereabouts(scene, places[0])}")
    legend_below(ax, 3, 2.0, drawn.handles)
    return ax


def draw_track(ax: Axes, scene: Scene, trace: int | None = None) -> Drawn:
    box, rows = scene.extent(trace), scene.rows_of(trace)
    draw_basemap(ax, scene.basemap, box.grown(0.05 * box.span + 20))
    # Marks shrink as they grow in number, or they would hide the roads.
    crowd = np.count_nonzero(scene.located[rows]) / np.prod(inches_of(ax))
    drawn = draw_match(ax, scene, trace, rows, float(np.clip((3.0 / (crowd + 1e-9)) ** 0.2, 0.35, 0.9)))
    if beyond := np.count_nonzero(scene.located[rows] & ~view_of(ax).holds(scene.fixes["xy"][rows])):
        drawn.notes.append(f"{counted(int(beyond), 'fix lies', 'fixes lie')} outside the picture.")
    return drawn._replace(notes=scene.notes() + drawn.notes)


def draw_place(ax: Axes, scene: Scene, place: Place, credit: bool = False) -> Drawn:
    """One stretch of one trace, since other passes would hide it."""
    metres_per_point = draw_basemap(ax, scene.basemap, place.box, credit)
    rows = window(scene.rows_of(place.trace), place.fix, MOST_CLOSE_ROWS)
    fixes, view = scene.fixes[rows], view_of(ax)
    taken = [fixes["xy"], fixes["matched_xy"]]
    taken += [_dotted(lines_of(lines, place.trace), view) for lines in (scene.routes, scene.true_routes)]
    points = np.concatenate(taken)
    name_streets(ax, scene.basemap, spread(points[view.holds(points)], 2000), metres_per_point)
    return draw_match(ax, scene, place.trace, rows, 1.0)


def draw_match(ax: Axes, scene: Scene, trace: int | None, rows: slice, scale: float) -> Drawn:
    view, drawn = view_of(ax), Drawn([], [])
    fixes, numbers = scene.fixes, np.arange(rows.start, rows.stop)
    layers = {
        OUTAGE: lines_of(scene.outages, trace),
        TRUTH: lines_of(scene.true_routes, trace),
        ROUTE: lines_of(scene.routes, trace),
    }
    for (label, colour, width, zorder), lines in layers.items():
        if len((lines := lines.only(lines.near(view))).owner):
            draw_lines(ax, lines.without_repeats(), colour, width * scale**0.7, zorder)
            drawn.handles.append(band(label, colour, width))

    def put(mark: Mark, chosen: Bools, xy: Floats, most: int, plural: str) -> None:
        found = numbers[chosen[rows] & view.holds(xy[rows])]
        if len(found):
            ax.add_artist(_in_a_crowd(mark, xy[spread(found, most)], scale))
            drawn.handles.append(mark.at(np.empty((0, 2))))
        if len(found) > most:
            drawn.notes.append(f"Thinned to {most:,} of {len(found):,} {plural}.")

    raw_too = scene.fused and np.isfinite(fixes["gnss_xy"][rows, 0]).any()
    if raw_too:
        put(FIX, scene.due, fixes["gnss_xy"], MOST_FIXES, "raw fixes")
    if not raw_too or scale >= CROWDED:
        put(fix_mark(scene), ~scene.reckoned, fixes["xy"], MOST_FIXES, "fixes")
    put(RECKONED, scene.reckoned, fixes["xy"], MOST_FIXES, "dead-reckoned fixes")
    put(REJECTED, scene.rejected, fixes["xy"], MOST_MARKS, "fixes under Tm")
    put(IGNORED, scene.ignored, fixes["xy"], MOST_MARKS, "outliers and fixes off road")
    put(WRONG, scene.wrong & scene.placed, scene.places, MOST_MARKS, "wrong matches")
    put(MISSED, scene.wrong & ~scene.placed, scene.places, MOST_MARKS, "rows with no match")
    tied = numbers[scene.placed[rows] & scene.located[rows] & view.holds(scene.places[rows])]
    if len(tied) <= MOST_TIES:
        draw_lines(ax, ties(scene, tied), palette.MUTED, 0.6 * scale, 5)
    drawn.handles.sort(key=lambda handle: LEGEND_ORDER.index(str(handle.get_label())))
    return drawn


def _in_a_crowd(mark: Mark, xy: Floats, scale: float) -> Line2D:
    """Fixes fade, so that the route shows; wrong matches stand out however many fixes there are."""
    if mark is WRONG:
        scale = max(scale, float(np.clip(1.9 / len(xy) ** 0.25, 0.5, 0.85)))
        mark = mark if scale >= CROWDED else mark._replace(edge_width=0.0)
    elif mark.face == palette.FIX and scale < CROWDED:
        mark = mark._replace(face=palette.CROWDED_FIX)
    return mark.at(xy, scale)


def fix_mark(scene: Scene) -> Mark:
    return FUSED if scene.fused else FIX


def band(label: str, colour: str, width: float) -> Line2D:
    return Line2D([], [], color=colour, linewidth=min(width, 9.0), solid_capstyle="butt", label=label)


def ties(scene: Scene, fixes: Ints) -> Lines:
    """From each fix to its place on the road."""
    ends = np.stack([scene.fixes["xy"][fixes], scene.fixes["matched_xy"][fixes]], axis=1)
    return Lines(ends.reshape(-1, 2), 2 * np.arange(len(fixes) + 1), scene.fixes["trace"][fixes])


def summary(scene: Scene, trace: int | None = None) -> str:
    rows = scene.rows_of(trace)
    count = int(np.count_nonzero((scene.located | scene.placed | scene.wrong)[rows]))
    one = trace is not None or len(scene.trace_ids) == 1
    subject = (
        f"trace {literal(scene.trace_name(trace or 0), 24)}" if one else f"{len(scene.trace_ids):,} traces"
    )
    placed, wrong = np.count_nonzero(scene.placed[rows]), np.count_nonzero(scene.wrong[rows])
    if not placed:
        outcome = "none matched"
    elif scene.has_truth:
        outcome = f"{wrong:,} wrong ({wrong / count:.2%})" if wrong else "none wrong"
    else:
        outcome = f"{count - placed:,} unmatched" if placed < count else "all matched"
    return f"{subject}, {counted(count, 'fix', 'fixes')}, {outcome}"


def whereabouts(scene: Scene, place: Place) -> str:
    seconds = scene.fixes["time"][place.fix] - scene.fixes["time"][scene.first_fix[place.trace]]
    when = f"{seconds:,.0f} s" if np.isfinite(seconds) else f"row {scene.fixes['row'][place.fix]}"
    return f"trace {literal(scene.trace_name(place.trace), 20)} at {when}"


def _dotted(lines: Lines, view: Box) -> Floats:
    """Points close together along the steps that come near a view."""
    starts = lines.step_starts()
    starts = starts[view.grown(view.span).holds(lines.xy[starts])]
    share = np.linspace(0, 1, 12)[:, None, None]
    return (lines.xy[starts] * (1 - share) + lines.xy[starts + 1] * share).reshape(-1, 2)
