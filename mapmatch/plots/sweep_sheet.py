"""`sweep.png`: the panels that suit a sweep's keys, under its objective and its answer."""

import textwrap
from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mapmatch.plots import palette
from mapmatch.plots.measures import MEASURES, measure_of, present, values_of
from mapmatch.plots.style import LABEL_SIZE, counted, literal, new_figure
from mapmatch.plots.sweep_table import LEAST_ACCEPTED, Sweep, accepts_too_few
from mapmatch.plots.sweeps import (
    MOST_CURVES,
    THRESHOLD,
    curves_of,
    plot_heat_map,
    plot_sweep,
    plot_tradeoff,
    setting,
)

MOST_PANELS = 6
PANEL_WIDTH, PANEL_HEIGHT = 5.6, 3.9  # inches


def sweep_sheet(sweep: Sweep) -> Figure:
    panels = _panels(sweep)[:MOST_PANELS] if sweep.shown_metric else []
    columns = 2 if len(panels) in (0, 2, 4) else min(len(panels), 3)
    rows, width = -(-len(panels) // columns), max(PANEL_WIDTH * columns * (0.85 if columns > 2 else 1), 8.0)
    lines = [
        line for text in _headline(sweep, bool(panels)) for line in textwrap.wrap(text, int(12.5 * width))
    ]
    header = 0.6 + 0.19 * len(lines)
    height = header + PANEL_HEIGHT * rows + 0.7
    below_header = (0.005, 0, 0.99, 1 - header / height)
    figure = new_figure(width, height, rect=below_header)
    left = 0.15 / width
    title = literal(sweep.title or "Sweep")
    figure.text(left, 1 - 0.15 / height, title, va="top", size=14, weight="bold", color=palette.INK)
    text = "\n".join(literal(line, 400) for line in lines)
    figure.text(left, 1 - 0.47 / height, text, va="top", size=LABEL_SIZE, color=palette.INK, linespacing=1.35)

    handles: dict[str, Artist] = {}
    for number, draw in enumerate(panels, 1):
        ax = draw(ax=figure.add_subplot(rows, columns, number))
        if legend := ax.get_legend():
            legend.remove()
            handles |= {label: handle for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    if handles:
        fit = max(int(12 * width / (max(map(len, handles)) + 7)), 1)
        below: Any = "outside lower center"
        figure.legend(
            handles=list(handles.values()), loc=below, frameon=False, fontsize=LABEL_SIZE,
            ncols=-(-len(handles) // -(-len(handles) // fit)),
        )  # fmt: skip
    return figure


def _panels(sweep: Sweep) -> list[Callable[..., Axes]]:
    keys, metric = sweep.varied, sweep.shown_metric
    acceptance = present(sweep.held_out, ["accepted_rate", "accepted_accuracy"]) if THRESHOLD in keys else []
    tradeoff: list[Callable[..., Axes]] = [partial(plot_tradeoff, sweep)] if len(acceptance) == 2 else []
    usual = acceptance or ["match_rate", "route_error", "position_error_m"]
    metrics = present(sweep.held_out, list(dict.fromkeys([str(metric), *usual])))
    if len(keys) == 1:
        return tradeoff + [partial(plot_sweep, sweep, name) for name in metrics]
    points = {tuple(row.get(key) for key in keys) for row in sweep.table}
    if len(keys) > 2 or 2 * len(points) <= len(sweep.levels(keys[0])) * len(sweep.levels(keys[1])):
        return tradeoff + [partial(_along_one_key, sweep, key) for key in keys]

    along = THRESHOLD if tradeoff else max(keys, key=lambda key: len(sweep.levels(key)))
    matchers = sweep.levels("matcher")
    if len(matchers) > 1 and not {"scorer", "decoder"} & set(keys):
        heat_maps = [partial(plot_heat_map, sweep, metric, matcher=name) for name in matchers[:3]]
    else:
        heat_maps = [partial(plot_heat_map, sweep, name) for name in metrics[:2]]
    few = len(curves_of(sweep, sweep.held_out, along)) <= MOST_CURVES
    curves = [partial(plot_sweep, sweep, name, key=along) for name in metrics] if few else []
    panels: list[Callable[..., Axes]] = [*tradeoff, *heat_maps, *curves]
    return panels[: 6 if len(heat_maps) > 2 else 4]


def _along_one_key(sweep: Sweep, key: str, ax: Axes) -> Axes:
    """Curves of different panels would share colours, and so the legend could not tell them apart."""
    return plot_sweep(sweep, key=key, dots=True, ax=ax)


def _headline(sweep: Sweep, any_result: bool) -> list[str]:
    lines = (
        [f"Objective: {sweep.objective[0].lower()}{sweep.objective[1:].rstrip('.')}."]
        if sweep.objective
        else []
    )
    if not any_result:
        return [*lines, "No point gave a result. The `error` column of sweep.csv says why."]
    metric = str(sweep.shown_metric)
    chosen = [setting(key, value) for key, value in sweep.chosen.items() if len(sweep.levels(key)) > 1]
    if chosen:
        lines.append(f"Best on tuning drives: {', '.join(chosen)}.")
        if len(best := list(filter(sweep.is_best, sweep.held_out))) == 1:
            also = ["accepted_rate", "accepted_accuracy"] if THRESHOLD in sweep.keys else []
            told = [_told(best, name) for name in present(best, list(dict.fromkeys([metric, *also])))]
            lines[-1] += f" Held out: {'; '.join(told)}." if told else ""
    remarks = ["Panels show held-out drives."] if sweep.tuning else []
    if present(sweep.held_out, [f"{name}_low" for name in MEASURES]):
        remarks.append("Bands and ranges are 95% intervals, resampled by drive.")
    if THRESHOLD in sweep.keys and any(map(accepts_too_few, sweep.held_out)):
        remarks.append(f"Accuracy is left blank where under {LEAST_ACCEPTED:.0%} is accepted.")
    if failed := {tuple(row.get(key) for key in sweep.keys) for row in sweep.table if row.get("error")}:
        remarks.append(f"{counted(len(failed), 'point')} failed.")
    return [*lines, " ".join(remarks)]


def _told(row: list[dict[str, object]], metric: str) -> str:
    measure = measure_of(metric)
    value, low, high = (measure.written(values_of(row, metric, end)[0]) for end in ("", "_low", "_high"))
    unit = measure.unit if measure.unit in ("%", "") else f" {measure.unit}"
    return f"{measure.name.lower()} {value}{unit}" + (f" ({low} to {high})" if low and high else "")
