"""The comparison as Markdown."""

from collections.abc import Callable, Iterator
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.markdown import print_table
from benchmarks.peers.comparison import Outcome
from benchmarks.peers.engines import OURS
from benchmarks.peers.preparation import Preparation

SMALLEST_ERROR = 0.01  # in a ratio, so that a faultless match divides nothing by zero

Outcomes = dict[str, dict[str, Outcome]]  # by case, then by matcher


class Figure(NamedTuple):
    title: str
    of: Callable[[Outcome], float]
    best: Callable[..., float] = min
    form: str = ".2f"


FIGURES = (
    Figure("Thousand fixes a second", lambda outcome: outcome.fixes_per_s / 1000, max, ",.1f"),
    Figure("Route error (%)", lambda outcome: outcome.errors.route_percent),
    Figure("Wrong road (%)", lambda outcome: outcome.errors.wrong_road_percent),
    Figure("Position error (m)", lambda outcome: outcome.errors.position_m),
)


def print_figures(outcomes: Outcomes, names: list[str]) -> None:
    for figure in FIGURES:
        ratio = ["Ratio to the best peer"] if names != [OURS] else []
        print_table([figure.title, *names, *ratio], _rows(figure, outcomes, names))


def print_settings(outcomes: Outcomes, peers: list[str]) -> None:
    def cell(outcome: Outcome) -> str:
        return ", ".join(f"{setting}={value}" for setting, value in outcome.options.items())

    rows = ([f"`{case}`", *(cell(found[peer]) for peer in peers)] for case, found in outcomes.items())
    print_table(["Settings", *peers], rows)


def print_preparations(preparations: dict[str, Preparation]) -> None:
    header = ["Preparation", "Reading the map (s)", "Getting ready (s)", "Memory (MB)", "Files (MB)"]
    rows = ([name, *map(format, costs, (".2f", ".2f", ".0f", ".1f"))] for name, costs in preparations.items())
    print_table(header, rows)


def _rows(figure: Figure, outcomes: Outcomes, names: list[str]) -> Iterator[list[str]]:
    ratios = []
    for case, found in outcomes.items():
        ours, *peers = (figure.of(found[name]) for name in names)
        row = [f"`{case}`", *(format(value, figure.form) for value in (ours, *peers))]
        if peers:
            ratios.append(max(ours, SMALLEST_ERROR) / max(figure.best(peers), SMALLEST_ERROR))
            row.append(f"{ratios[-1]:.2f}")
        yield row
    if len(ratios) > 1:
        yield ["Geometric mean", *[""] * len(names), f"{geometric_mean(ratios):.2f}"]
