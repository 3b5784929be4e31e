"""Metrics as a table on the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from mapmatch.cli.console import print_table

Row = Mapping[str, Any]

_SHARES = {
    "outage_match_rate": "In\noutages",
    "accepted_rate": "Accepted",
    "accepted_accuracy": "Right if\naccepted",
    "route_error": "Route\nerror",
}


def print_metrics(rows: Sequence[Row], names: Mapping[str, str]) -> None:
    """names: the columns that tell the rows apart, with their headings."""
    shares = {name: title for name, title in _SHARES.items() if any(row[name] is not None for row in rows)}
    print_table(
        [*names.values(), "Match rate\n(95% interval)", *shares.values(), "Position\nerror"],
        (
            [
                *(str(row[name]) for name in names),
                _match_rate(row),
                *(_written(row[name], "{:.1%}") for name in shares),
                _written(row["position_error_m"], "{:.1f} m"),
            ]
            for row in rows
        ),
        text_columns=len(names),
    )


def _match_rate(row: Row) -> str:
    rate, low, high = (row[f"match_rate{end}"] for end in ("", "_low", "_high"))
    return _written(rate, "{:.1%}") + ("" if low is None else f" ({100 * low:.1f}-{100 * high:.1f})")


def _written(value: float | None, form: str) -> str:
    return "-" if value is None else form.format(value)
