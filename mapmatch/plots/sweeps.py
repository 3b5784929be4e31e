"""A sweep: curves over one key, a heat map over two, and accuracy against the accepted share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import NullLocator

from mapmatch.plots import palette
from mapmatch.plots.measures import Rows, measure_of, present, values_of
from mapmatch.plots.style import SMALL_SIZE, add_colour_bar, axes_or_new, dress_chart, legend_below, literal
from mapmatch.plots.sweep_table import Sweep, is_number
from roadnets.arrays import Floats
from roadnets.errors import InputError

THRESHOLD = "threshold"
KEY_NAMES = {
    THRESHOLD: "Acceptance threshold Tm",
    "training.threshold": "Tm in training (retrained)",
    "training.gamma": "γ in training (retrained)",
    "training.eta": "Learning rate η (retrained)",
}
SHORT_NAMES = {THRESHOLD: "Tm", "training.gamma": "γ", "training.eta": "η"}
MOST_CURVES = 12
BEST: dict[str, Any] = {
    "marker": "*", "markersize": 15, "color": "white", "markeredgecolor": palette.INK, "markeredgewidth": 1.2,
    "linestyle": "none", "zorder": 10, "label": "Best on tuning drives",
}  # fmt: skip


def plot_sweep(
    sweep: Sweep,
    metric: str | None = None,
    *,
    key: str | None = None,
    dots: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """A metric against one key, with a curve for each matcher and each value of the other keys.

    Where that would be too many curves, as in a search, or with `dots`, each point is a dot.
    """
    ax, metric, key = axes_or_new(ax, 6.5, 4.4), _checked(sweep, metric), key or sweep.varied[0]
    _check_keys(sweep, [key])
    curves, levels = curves_of(sweep, sweep.held_out, key), sweep.levels(key)
    numeric = all(map(is_number, levels))

    def x_of(rows: Rows) -> Floats:
        return np.array([row[key] if numeric else levels.index(row.get(key)) for row in rows], float)

    if dots or len(curves) > MOST_CURVES:
        ax.plot(
            x_of(sweep.held_out), values_of(sweep.held_out, metric), "o", ms=4, color=palette.BLUE, alpha=0.6
        )
        curves = {}
    tuning = curves_of(sweep, sweep.tuning, key) if len(curves) == 1 else {}
    for (label, rows), style in zip(curves.items(), _styles(sweep, len(curves)), strict=True):
        x, y, low, high = x_of(rows), *(values_of(rows, metric, end) for end in ("", "_low", "_high"))
        if not numeric:
            ax.vlines(x, low, high, color=style["color"], alpha=0.35, linewidth=4)
        elif len(curves) <= 4:
            ax.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)
        line: Any = {"markevery": max(len(x) // 12, 1)} if numeric else {"linestyle": "none"}
        ax.plot(x, y, label=label or ("Held-out drives" if tuning else None), **(style | line))
    for rows in tuning.values():
        look: Any = {"linestyle": "--"} if numeric else {"linestyle": "none", "marker": "_", "markersize": 12}
        ax.plot(
            x_of(rows), values_of(rows, metric), color=palette.MUTED, lw=1.1, label="Tuning drives", **look
        )
    if best := _best_rows(sweep):
        ax.plot(x_of(best), values_of(best, metric), **BEST)
    if not numeric:
        _name_ticks(ax.xaxis, levels)
        ax.set_xlim(-0.5, len(levels) - 0.5)
    elif levels[0] > 0 and levels[-1] >= 30 * levels[0] and np.median(levels) < levels[-1] / 4:
        ax.set_xscale("log")
        ax.xaxis.set(major_formatter="{x:g}", minor_locator=NullLocator())
        if len(levels) <= 8:
            ax.set_xticks(levels)
    if metric == "accepted_accuracy":
        _mark_required(ax, sweep)
    measure = measure_of(metric)
    dress_chart(ax, literal(measure.name), key_name(key), literal(measure.label))
    legend_below(ax, 3, 36.0 if numeric else 70.0)
    return ax


def plot_tradeoff(sweep: Sweep, *, ax: Axes | None = None) -> Axes:
    """Accuracy among the accepted fixes against the share accepted, as the threshold varies."""
    _check_keys(sweep, [THRESHOLD])
    ax, columns = (
        axes_or_new(ax, 6.5, 4.4),
        [_checked(sweep, c) for c in ("accepted_rate", "accepted_accuracy")],
    )
    curves = curves_of(sweep, sweep.held_out, THRESHOLD)
    if len(curves) > MOST_CURVES:
        ax.plot(*(values_of(sweep.held_out, c) for c in columns), "o", ms=4, color=palette.BLUE, alpha=0.6)
        curves = {}
    for (label, rows), style in zip(curves.items(), _styles(sweep, len(curves)), strict=True):
        x, y = (values_of(rows, column) for column in columns)
        ax.plot(x, y, label=label or None, markevery=0.12 if len(curves) > 1 else [], **style)
        if len(curves) == 1:
            low, high = (values_of(rows, columns[1], end) for end in ("_low", "_high"))
            ax.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)
            _name_thresholds(ax, rows, x, y)
    if best := _best_rows(sweep):
        ax.plot(*(values_of(best, column) for column in columns), **BEST)
    _mark_required(ax, sweep)
    ax.margins(0.06, 0.1)
    dress_chart(ax, "Accuracy against the accepted share", *(measure_of(c).label for c in columns))
    legend_below(ax, 3, 36.0)
    return ax


def plot_heat_map(
    sweep: Sweep,
    metric: str | None = None,
    *,
    keys: Sequence[str] | None = None,
    matcher: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A metric over two keys. Other keys and the matcher stay at their best values, or else their first."""
    metric, keys = _checked(sweep, metric), list(keys or sweep.varied[:2])
    _check_keys(sweep, keys)
    if len(keys) != 2:
        raise InputError(f"A heat map needs two keys, not {keys}; try plot_sweep.")
    fixed = {k: sweep.chosen.get(k, sweep.levels(k)[0]) for k in [*sweep.keys, "matcher"] if k not in keys}
    fixed |= {} if matcher is None else {"matcher": matcher}
    rows = [row for row in sweep.held_out if all(row.get(key) == value for key, value in fixed.items())]
    across, up = keys = sorted(keys, key=lambda key: -len(sweep.levels(key)))
    xs, ys = ({level: i for i, level in enumerate(sweep.levels(key))} for key in keys)
    grid, measure = np.full((len(ys), len(xs)), np.nan), measure_of(metric)
    for row, value in zip(rows, values_of(rows, metric), strict=True):
        grid[ys[row.get(up)], xs[row.get(across)]] = value

    ax = axes_or_new(ax, 6.5, 4.4)
    # Bright is good.
    colours = colormaps[palette.COLOUR_MAP + ("_r" if "error" in metric or measure.unit == "s" else "")]
    everywhere = values_of(sweep.held_out, metric)
    scale = Normalize(np.nanmin(everywhere), np.nanmax(everywhere))
    image = ax.imshow(grid, colours, scale, aspect="auto", origin="lower", interpolation="nearest")
    ax.set_facecolor(palette.GRID)
    add_colour_bar(ax, image, literal(measure.label))
    if has_figures := len(xs) <= 9 and len(ys) <= 12:
        for (y, x), value in np.ndenumerate(grid):
            dark = np.isfinite(value) and np.dot(colours(scale(value))[:3], [0.3, 0.6, 0.1]) < 0.5
            text, colour = measure.written(value) or "none", "white" if dark else palette.INK
            ax.text(x, y, text, ha="center", va="center", fontsize=SMALL_SIZE, color=colour)
    for row in filter(sweep.is_best, rows) if sweep.chosen.keys() & {across, up} else ():
        aside = 0.3 * has_figures
        ax.plot(xs[row.get(across)] + aside, ys[row.get(up)] + aside, **BEST)
    _name_ticks(ax.xaxis, list(xs))
    _name_ticks(ax.yaxis, list(ys))
    held = [setting(key, value) for key, value in fixed.items() if len(sweep.levels(key)) > 1]
    dress_chart(ax, literal(", ".join([measure.name, *held]), 56), key_name(across), key_name(up), grid=None)
    return ax


def curves_of(sweep: Sweep, rows: Rows, key: str) -> dict[str, Rows]:
    """The rows that differ only in `key`, in its order, by a label."""
    others = [k for k in ["matcher", *sweep.varied] if k != key and len(sweep.levels(k)) > 1]
    if key in ("scorer", "decoder") and len(sweep.levels("matcher")) <= len(sweep.levels(key)):
        others = [other for other in others if other != "matcher"]
    order = {level: i for i, level in enumerate(sweep.levels(key))}
    groups: dict[tuple[Any, ...], list[Any]] = {}
    for row in sorted(rows, key=lambda row: order[row.get(key)]):
        groups.setdefault(tuple(row.get(other) for other in others), []).append(row)
    ranks = [{level: i for i, level in enumerate(sweep.levels(other))} for other in others]
    in_order = sorted(groups, key=lambda values: [rank[v] for rank, v in zip(ranks, values, strict=True)])
    return {literal(", ".join(map(setting, others, values)), 200): groups[values] for values in in_order}


def key_name(key: str) -> str:
    return KEY_NAMES.get(key, literal(key))


def setting(key: str, value: Any) -> str:
    return str(value) if key == "matcher" else f"{SHORT_NAMES.get(key, key)} = {_written(value)}"


def _written(value: Any) -> str:
    return f"{value:g}" if is_number(value) else "default" if value is None else str(value)


def _styles(sweep: Sweep, count: int) -> list[dict[str, Any]]:
    """Where each matcher has several curves, they share its dashes, and a colour means one setting."""
    matchers = len(sweep.levels("matcher"))
    in_turn = count // matchers if count > matchers and not count % matchers else count
    in_turn = min(in_turn, len(palette.SERIES))
    return [
        {
            "color": palette.SERIES[curve % in_turn],
            "marker": palette.MARKERS[curve % in_turn],
            "linestyle": palette.DASHES[curve // in_turn % len(palette.DASHES)],
            "markersize": 4.5,
            "linewidth": 1.7,
        }
        for curve in range(count)
    ]


def _best_rows(sweep: Sweep) -> Rows:
    return list(filter(sweep.is_best, sweep.held_out)) if sweep.chosen.keys() & set(sweep.keys) else []


def _checked(sweep: Sweep, metric: str | None) -> str:
    metric = metric or sweep.shown_metric
    if metric is None or not present(sweep.held_out, [metric]):
        known = ", ".join(present(sweep.held_out, list(sweep.held_out[0])))
        raise InputError(f"The sweep has no numbers for {metric or 'any metric'}. Its columns: {known}.")
    return metric


def _check_keys(sweep: Sweep, keys: Sequence[str]) -> None:
    for key in keys:
        if key not in sweep.keys:
            raise InputError(f"The sweep does not vary {key!r}. Its keys: {', '.join(sweep.keys)}.")


def _mark_required(ax: Axes, sweep: Sweep) -> None:
    if sweep.required_accuracy is not None:
        percent = 100 * sweep.required_accuracy
        ax.axhline(
            percent, color=palette.INK, linestyle=":", lw=1.2, label=f"Required accuracy, {percent:g}%"
        )


def _name_ticks(axis: Any, levels: Sequence[Any]) -> None:
    numeric = all(map(is_number, levels))
    ticks = range(0, len(levels), -(-len(levels) // (10 if numeric else 24)))
    names = [literal(_written(levels[tick]), 18) for tick in ticks]
    slanted = axis.axis_name == "x" and sum(map(len, names)) > 42
    axis.set_ticks(
        ticks, names, **({"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if slanted else {})
    )


def _name_thresholds(ax: Axes, rows: Rows, x: Floats, y: Floats) -> None:
    """At points far enough apart for their labels."""
    points = np.flatnonzero(np.isfinite(x + y)).tolist()
    shares = (
        np.column_stack([x, y]) / (np.ptp(np.column_stack([x, y])[points], axis=0) + 1e-9) if points else x
    )
    named: list[int] = []
    for point in points:
        if all(np.hypot(*(shares[point] - shares[other])) > 0.2 for other in named):
            text = _written(rows[point][THRESHOLD]) if named else setting(THRESHOLD, rows[point][THRESHOLD])
            ax.plot(x[point], y[point], "o", color=palette.INK, markersize=3.5, zorder=5)
            ax.annotate(
                text, (x[point], y[point]), (-4, -5), textcoords="offset points", ha="right", va="top",
                fontsize=SMALL_SIZE, color=palette.INK,
            )  # fmt: skip
            named.append(point)
