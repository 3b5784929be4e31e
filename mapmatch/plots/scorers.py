"""Scorers: what each makes of distance and heading, and how they compare."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from mapmatch.plots import palette
from mapmatch.plots.details import surface_of
from mapmatch.plots.measures import label_of, measure_of, present, rows_of, values_of
from mapmatch.plots.scene import Scene, Surface
from mapmatch.plots.style import (
    SMALL_SIZE,
    add_colour_bar,
    axes_or_new,
    dress_chart,
    inches_of,
    legend_below,
    literal,
    new_figure,
)
from mapmatch.scorers.contract import INPUT_LABELS, REFERENCE_HEADING_NOISE_DEG, REFERENCE_NOISE_M
from roadnets.errors import InputError

COMPARED = ("match_rate", "route_error", "position_error_m", "training_s", "scoring_s")
ROW_INCHES = 0.42
SCALING_NOTE = (
    f"Unless a scorer takes raw inputs, D and Δθ' are scaled to a noise of {REFERENCE_NOISE_M:g} m "
    f"and {REFERENCE_HEADING_NOISE_DEG:g}°."
)


def plot_surface(scorer: Any = "fnn", *, threshold: float | None = 6.5, ax: Axes | None = None) -> Axes:
    """The score over distance and heading difference, and the line where it equals the threshold.

    scorer: a name, a file, a scorer or a matcher.
    """
    ax, surface = axes_or_new(ax, 5.6, 4.4), surface_of(scorer)
    scores = surface.scores
    x, y = (np.linspace(0, end, count) for end, count in zip(surface.corner, scores.shape[::-1], strict=True))
    # A likelihood falls without bound; a scale that followed it would show nothing near the threshold.
    top = float(scores.max())
    floor = max(float(scores.min()), min(-abs(top), float(np.quantile(scores, 0.9))))
    levels = MaxNLocator(18).tick_values(floor, top if top > floor else floor + 1)
    cut = scores.min() < levels[0]
    filled = ax.contourf(x, y, scores, levels, cmap=palette.COLOUR_MAP, extend="min" if cut else "neither")
    filled.set_edgecolor("face")
    add_colour_bar(ax, filled, "Score").locator = MaxNLocator(6)
    if threshold is not None and scores.min() < threshold < top:
        style: dict[str, Any] = {"path_effects": [withStroke(linewidth=3.2, foreground=palette.INK)]}
        ax.contour(x, y, scores, [threshold], colors="white", linewidths=1.5, linestyles="-").set(**style)
        line = Line2D([], [], color="white", linewidth=1.5, label=f"Tm = {threshold:g}", **style)
        ax.legend(handles=[line], loc="upper right", fontsize=SMALL_SIZE, framealpha=0.9, edgecolor="none")
    ax.set_yticks(np.arange(0, surface.corner[1] + 1, 45))
    inputs = "raw" if surface.raw_inputs else "scaled"
    dress_chart(ax, f"{literal(surface.name, 24)} ({inputs} inputs)", *INPUT_LABELS, grid=None)
    return ax


def plot_memberships(scorer: Any = "fnn", *, axes: Sequence[Axes] | None = None) -> Sequence[Axes]:
    """A fuzzy scorer's terms: one axes for distance, and one for heading difference."""
    surface = surface_of(scorer)
    if not surface.memberships:
        raise InputError(f"The scorer {surface.name!r} has no membership functions; try plot_surface.")
    if axes is None:
        axes = list(new_figure(11.0, 3.6).subplots(1, len(surface.memberships), squeeze=False)[0])
    for ax, terms in zip(axes, surface.memberships, strict=True):
        dashes = cycle(palette.DASHES)
        for name, grades, colour, dash in zip(terms.names, terms.grades, cycle(palette.SERIES), dashes):
            ax.plot(terms.x, grades, color=colour, linestyle=dash, linewidth=1.8, label=literal(name))
        ax.set(xlim=(terms.x[0], terms.x[-1]), ylim=(0, 1.04))
        dress_chart(ax, f"{literal(surface.name, 24)}: terms", literal(terms.label), "Membership")
        legend_below(ax, 5 if inches_of(ax)[0] > 3.8 else 3)
    return axes


def plot_comparison(metrics: Any, metric: str = "match_rate", *, ax: Axes | None = None) -> Axes:
    """One column of a metrics table, a row for each matcher, with its interval if the table has one."""
    rows, measure = rows_of(metrics), measure_of(metric)
    if not present(rows, [metric]):
        known = ", ".join(present(rows, list(rows[0]) if rows else []))
        raise InputError(f"The table has no numbers for {metric!r}. Choose from: {known}.")
    ax = axes_or_new(ax, 6.5, 1.3 + ROW_INCHES * len(rows))
    values, low, high = (values_of(rows, metric, suffix) for suffix in ("", "_low", "_high"))
    y = np.arange(len(rows))
    if measure.unit == "s" and (values > 0).any():
        ax.set_xscale("log")
        ax.set_xlim(10 ** np.floor(np.log10(values[values > 0].min() / 1.3)), np.nanmax(values) * 2)
        ax.xaxis.set(
            major_locator=LogLocator(numticks=4), minor_locator=NullLocator(), major_formatter="{x:g}"
        )
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        ax.margins(x=0.14)
    ax.hlines(y, low, high, color=palette.SKY, linewidth=3)
    drawable = np.where(values > 0, values, np.nan) if ax.get_xscale() == "log" else values
    ax.plot(drawable, y, "o", color=palette.BLUE, markersize=6)
    for row, (value, x) in enumerate(zip(values, drawable, strict=True)):
        if np.isfinite(x):
            ax.annotate(
                measure.written(value), (x, row), (0, 5), textcoords="offset points", ha="center",
                va="bottom", size=SMALL_SIZE, color=palette.INK,
            )  # fmt: skip
    ax.set_yticks(y, [literal(label_of(row), 36) for row in rows])
    ax.set_ylim(len(rows) - 0.5, -0.8)
    dress_chart(ax, literal(measure.label), "", "", grid="y")
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    return ax


def comparison_sheet(metrics: Any) -> Figure:
    rows = rows_of(metrics)
    columns = present(rows, COMPARED)
    figure = new_figure(2.0 + 2.3 * len(columns), 1.3 + ROW_INCHES * len(rows))
    for ax, column in zip(
        figure.subplots(1, len(columns), squeeze=False, sharey=True)[0], columns, strict=True
    ):
        plot_comparison(rows, column, ax=ax)
    if any(present(rows, [f"{column}_low"]) for column in columns):
        _footnote(figure, "Bars are 95% intervals, resampled by drive.")
    return figure


def surfaces_sheet(scenes: Sequence[Scene]) -> Figure:
    shown = _distinct(scenes)
    columns = len(shown) if len(shown) <= 3 else 2 if len(shown) == 4 else 3 if len(shown) <= 9 else 4
    rows = -(-len(shown) // columns)
    figure = new_figure(max(4.2 * columns, 5.8), (3.4 if columns > 1 else 4.3) * rows + 0.3)
    for number, (surface, threshold) in enumerate(shown, 1):
        plot_surface(surface, threshold=threshold, ax=figure.add_subplot(rows, columns, number))
    _footnote(figure, SCALING_NOTE)
    return figure


def memberships_sheet(scenes: Sequence[Scene]) -> Figure:
    fuzzy = [surface for surface, _ in _distinct(scenes) if surface.memberships]
    figure = new_figure(11.0, 3.1 * len(fuzzy) + 0.3)
    for surface, axes in zip(fuzzy, figure.subplots(len(fuzzy), 2, squeeze=False), strict=True):
        plot_memberships(surface, axes=axes[: len(surface.memberships)])
    _footnote(figure, SCALING_NOTE)
    return figure


def _distinct(scenes: Sequence[Scene]) -> list[tuple[Surface, float]]:
    """Two decoders may share a scorer."""
    found = {
        (s.surface.name, s.surface.scores.tobytes()): (s.surface, s.threshold) for s in scenes if s.surface
    }
    return list(found.values())


def _footnote(figure: Figure, text: str) -> None:
    figure.supxlabel(text, x=0.01, ha="left", fontsize=SMALL_SIZE, color=palette.MUTED)
