"""How the columns of a metrics table are named and written, in figures and in the report."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from roadnets.arrays import Floats

Rows = Sequence[Mapping[str, Any]]


class Measure(NamedTuple):
    name: str
    unit: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def factor(self) -> float:
        return 100.0 if self.unit == "%" else 1.0

    def written(self, value: float) -> str:
        """Of a value already multiplied by `factor`."""
        if not math.isfinite(value):
            return ""
        return (
            f"{value:.2f}" if self.unit in ("%", "m") else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        )


MEASURES = {
    "match_rate": Measure("Match rate", "%"),
    "same_edge_rate": Measure("On the true edge", "%"),
    "outage_match_rate": Measure("Match rate in outages", "%"),
    "accepted_rate": Measure("Accepted", "%"),
    "accepted_accuracy": Measure("Accuracy when accepted", "%"),
    "route_error": Measure("Route error", "%"),
    "position_error_m": Measure("Position error", "m"),
    "training_s": Measure("Training time", "s"),
    "scoring_s": Measure("Scoring time", "s"),
    "matching_s": Measure("Matching time", "s"),
    "objective": Measure("Objective"),
}


def measure_of(column: str) -> Measure:
    return MEASURES.get(column, Measure(column))


def rows_of(table: Any) -> list[dict[str, Any]]:
    """table: a DataFrame, or dicts."""
    return table.to_dict("records") if hasattr(table, "to_dict") else [dict(row) for row in table]


def values_of(rows: Rows, column: str, suffix: str = "") -> Floats:
    """In the measure's unit, and NaN where a row has no number."""
    cells = (row.get(column + suffix) for row in rows)
    return measure_of(column).factor * np.array([c if isinstance(c, Real) else np.nan for c in cells], float)


def present(rows: Rows, columns: Sequence[str]) -> list[str]:
    return [column for column in columns if np.isfinite(values_of(rows, column)).any()]


def label_of(row: Mapping[str, Any]) -> str:
    named = row.get("label") or row.get("matcher")
    return str(named or ", ".join(str(row[key]) for key in ("scorer", "decoder") if key in row))
