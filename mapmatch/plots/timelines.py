"""One trace against time: its scores, and its position errors."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import NullLocator

from mapmatch.plots import palette
from mapmatch.plots.geometry import runs_of, spread
from mapmatch.plots.recording import Source, scene_of
from mapmatch.plots.scene import ESTIMATES, Scene
from mapmatch.plots.style import SMALL_SIZE, axes_or_new, dress_chart, inches_of, legend_below, literal
from mapmatch.plots.track import FIX, IGNORED, REJECTED, WRONG
from mapmatch.plots.trouble import chosen_trace
from mapmatch.traces.trace import Trace
from roadnets.arrays import Floats, Ints
from roadnets.errors import InputError

MOST_POINTS = 3_000
ERROR_STYLES: dict[str, dict[str, Any]] = {
    "gnss_m": {"color": palette.MUTED, "linewidth": 0.6, "marker": "o", "markersize": 2.5},
    "dr_m": {"color": palette.ORANGE, "linewidth": 1.6, "linestyle": "--"},
    "fused_m": {"color": palette.PURPLE, "linewidth": 1.6, "linestyle": (0, (4, 1, 1, 1))},
    "matched_m": {"color": palette.ROUTE, "linewidth": 1.8},
}


def plot_scores(
    source: Source, truth: Any = None, *, trace_id: str | int | None = None, ax: Axes | None = None
) -> Axes:
    """The score of each fix's road against the threshold Tm. Of several traces, the worst by default."""
    scene = scene_of(source, truth)
    return draw_scores(axes_or_new(ax, 9.0, 3.8), scene, chosen_trace(scene, trace_id))


def plot_errors(
    source: Source,
    truth: Any = None,
    *,
    gnss: Trace | None = None,
    dead_reckoning: Trace | None = None,
    trace_id: str | int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Position errors, with outages shaded. For a fused trace, give what it was made from to see that too."""
    scene = scene_of(source, truth, False, gnss=gnss, dead_reckoning=dead_reckoning)
    if not scene.has_truth:
        raise InputError("Position errors need the truth: call plot_errors(result, drive.truth).")
    return draw_errors(axes_or_new(ax, 9.0, 3.8), scene, chosen_trace(scene, trace_id))


def draw_scores(ax: Axes, scene: Scene, trace: int, rows: slice | None = None) -> Axes:
    rows = rows or scene.rows_of(trace)
    clock, xlabel = clock_of(scene, trace, rows)
    score, used = scene.fixes["score"][rows], scene.used[rows]
    shown = (due := np.flatnonzero(scene.due[rows]))[_extremes(score[due])]
    scale = float(np.clip((200 / (len(shown) + 1)) ** 0.3, 0.5, 1.0))
    ax.plot(clock[shown], score[shown], color=palette.SKY, linewidth=0.8 * scale, alpha=scale**2)
    marks = {
        FIX._replace(label="Accepted", face=palette.ROUTE): scene.fixes["accepted"][rows],
        REJECTED._replace(size=5.5): scene.rejected[rows],
        IGNORED._replace(label="Placed by its time", size=5.5): ~used,
        WRONG: scene.wrong[rows],
    }
    for mark, chosen in marks.items():
        if len(found := spread(np.flatnonzero(chosen & np.isfinite(score)), MOST_POINTS)):
            ax.add_line(mark.at(np.column_stack([clock[found], score[found]]), scale))
    ax.axhline(scene.threshold, color=palette.INK, linestyle="--", lw=1.1, label=f"Tm = {scene.threshold:g}")
    ax.update_datalim([(0, scene.threshold - 0.5), (0, scene.threshold + 0.5)], updatex=False)
    ax.autoscale_view()
    accepted, located = scene.fixes["accepted"][rows].sum(), (scene.located | scene.placed)[rows].sum()
    title = f"{_subject(scene, trace)}: {accepted:,} of {located:,} fixes accepted"
    return _finish(ax, scene, rows, clock, title, xlabel, "Score of the chosen road", len(shown) < len(due))


def draw_errors(ax: Axes, scene: Scene, trace: int) -> Axes:
    rows = scene.rows_of(trace)
    (clock, xlabel), fixes, thinned, medians = clock_of(scene, trace, rows), scene.fixes[rows], False, []
    for name, label in ESTIMATES.items():
        # A blank breaks the line in an outage, but not between two fixes.
        kept = np.flatnonzero(np.isfinite(fixes[name]) | fixes["outage"])
        if np.isfinite(error := fixes[name][kept]).any():
            shown = _extremes(error)
            label = f"{label} (mean {np.nanmean(error):,.1f} m)"
            ax.plot(clock[kept][shown], error[shown], label=label, **ERROR_STYLES[name])
            thinned |= len(shown) < len(error)
            medians.append(np.nanmedian(error))
    ylabel = "Position error (m)"
    if medians and ax.dataLim.ymax > max(15 * min(medians), 120.0):
        # Linear near zero and logarithmic above, so that a drift does not flatten the rest.
        ax.set_yscale("asinh", linear_width=8)
        ticks = [0, 5, *(step * 10**power for power in range(1, 8) for step in (1, 3))]
        ax.set_yticks([tick for tick in ticks if tick <= ax.dataLim.ymax])
        ax.yaxis.set(major_formatter="{x:,.0f}", minor_locator=NullLocator())
        ylabel = "Position error (m, compressed scale)"
    ax.set_ylim(bottom=0)
    return _finish(ax, scene, rows, clock, _subject(scene, trace), xlabel, ylabel, thinned)


def clock_of(scene: Scene, trace: int, rows: slice) -> tuple[Floats, str]:
    """Time since the trace began, in a unit that suits it; or row numbers where it has no times."""
    time = scene.fixes["time"][rows]
    if not np.isfinite(time).any():
        return scene.fixes["row"][rows].astype(np.float64), "Fix"
    seconds = time - scene.fixes["time"][scene.first_fix[trace]]
    unit, name = next(
        u for u in ((3600, "h"), (60, "min"), (1, "s")) if np.nanmax(seconds) >= 20 * (u[0] - 1)
    )
    return seconds / unit, f"Time ({name})"


def _finish(
    ax: Axes, scene: Scene, rows: slice, clock: Floats, title: str, xlabel: str, ylabel: str, thinned: bool
) -> Axes:
    starts, ends = runs_of(scene.fixes["outage"][rows])
    if len(starts):
        spans = zip(clock[np.maximum(starts - 1, 0)], clock[np.minimum(ends, len(clock) - 1)], strict=True)
        boxes = [[(start, 0), (end, 0), (end, 1), (start, 1)] for start, end in spans]
        shade = PolyCollection(boxes, color=palette.OUTAGE, alpha=0.6, lw=0, label="GNSS outage", zorder=0.4)
        shade.set_transform(ax.get_xaxis_transform())
        ax.add_collection(shade, autolim=False)
    if np.isfinite(clock).any() and (span := np.nanmax(clock) - np.nanmin(clock)):
        ax.set_xlim(np.nanmin(clock) - span / 100, np.nanmax(clock) + span / 100)
    if thinned:
        note = f"Thinned to the highs and lows of {len(clock):,} rows"
        ax.set_title(note, loc="right", fontsize=SMALL_SIZE, color=palette.MUTED)
    dress_chart(ax, title, xlabel, ylabel)
    entries = len(ax.get_legend_handles_labels()[0])
    fits = max(int(inches_of(ax)[0] / (2.1 if "error" in ylabel else 1.1)), 1)
    legend_below(ax, min(entries, fits))
    return ax


def _subject(scene: Scene, trace: int) -> str:
    return f"{literal(scene.label, 30)}, trace {literal(scene.trace_name(trace), 24)}"


def _extremes(values: Floats) -> Ints:
    """All the values if they are few, or else the lowest and highest of each stretch, so that spikes stay."""
    if len(values) <= MOST_POINTS:
        return np.arange(len(values))
    width = -(-2 * len(values) // MOST_POINTS)
    table = np.pad(values, (0, -len(values) % width), mode="edge").reshape(-1, width)
    lows, highs = np.nan_to_num(table, nan=np.inf).argmin(1), np.nan_to_num(table, nan=-np.inf).argmax(1)
    return np.unique(np.array([lows, highs]) + width * np.arange(len(table)))
