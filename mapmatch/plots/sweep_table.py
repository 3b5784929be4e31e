"""A sweep's results as its picture needs them, and `pictures.json`, which keeps them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from mapmatch.plots.measures import MEASURES, present, rows_of
from mapmatch.plots.storage import damaged, refuse_later_version
from roadnets.errors import InputError

SWEEP_FILE = "pictures.json"
VERSION = 1
HELD_OUT = "test"
LEAST_ACCEPTED = 0.01


@dataclass(frozen=True, eq=False)
class Sweep:
    """rows: a DataFrame or dicts, with the keys, the metrics and perhaps `matcher` and `split`."""

    rows: Any
    keys: Sequence[str]
    best: Mapping[str, Any] | None = None  # values of keys, and perhaps "matcher"
    objective: str = ""  # in words
    metric: str = "match_rate"  # the column that the objective judges
    title: str = ""
    required_accuracy: float | None = None

    def __post_init__(self) -> None:
        columns = {name for row in self.table for name in row}
        if not self.keys or not columns.issuperset(self.keys):
            known = ", ".join(sorted(columns))
            raise InputError(f"The sweep's keys {list(self.keys)} must be some of its columns: {known}.")

    @cached_property
    def table(self) -> list[dict[str, Any]]:
        """Every value is one that JSON keeps."""
        return [{name: _plain(value) for name, value in row.items()} for row in rows_of(self.rows)]

    @cached_property
    def drawn(self) -> list[dict[str, Any]]:
        """Without the accuracy of a mere handful of accepted fixes, which would set the scale."""
        blank = dict.fromkeys(f"accepted_accuracy{end}" for end in ("", "_low", "_high"))
        return [row | blank if accepts_too_few(row) else row for row in self.table]

    @cached_property
    def chosen(self) -> dict[str, Any]:
        return {key: _plain(value) for key, value in (self.best or {}).items()}

    @cached_property
    def held_out(self) -> list[dict[str, Any]]:
        """The rows to report: all of them, where the table has no split."""
        return [row for row in self.drawn if row.get("split") == HELD_OUT] or self.drawn

    @cached_property
    def tuning(self) -> list[dict[str, Any]]:
        return [] if self.held_out is self.drawn else [r for r in self.drawn if r.get("split") != HELD_OUT]

    @cached_property
    def varied(self) -> list[str]:
        """The keys that take more than one value."""
        return [key for key in self.keys if len(self.levels(key)) > 1] or list(self.keys[:1])

    @cached_property
    def shown_metric(self) -> str | None:
        """None when every point failed."""
        return next(iter(present(self.held_out, [self.metric, "objective", *MEASURES])), None)

    def levels(self, key: str) -> list[Any]:
        """Numbers in their order, and anything else as it came."""
        values = list(dict.fromkeys(row.get(key) for row in self.table))
        return sorted(values) if all(map(is_number, values)) else values

    def is_best(self, row: Mapping[str, Any]) -> bool:
        return bool(self.chosen) and all(row.get(key, value) == value for key, value in self.chosen.items())

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the file from which `mapmatch plot` draws."""
        content = {
            name: getattr(self, name) for name in ("objective", "metric", "title", "required_accuracy")
        }
        content |= {"rows": self.table, "keys": list(self.keys), "best": self.chosen}
        Path(folder).mkdir(parents=True, exist_ok=True)
        (Path(folder) / SWEEP_FILE).write_text(json.dumps({"version": VERSION, "sweep": content}))


def load_sweep(folder: str | PathLike[str]) -> Sweep:
    """The sweep that was saved in a folder."""
    file = Path(folder) / SWEEP_FILE
    try:
        content = json.loads(file.read_bytes())
        refuse_later_version(file, content["version"], VERSION)
        return Sweep(**content["sweep"])
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        raise damaged(file) from None


def accepts_too_few(row: Mapping[str, Any]) -> bool:
    return is_number(row.get("accepted_rate")) and row["accepted_rate"] < LEAST_ACCEPTED


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None or isinstance(value, str | int | float):
        return None if value != value else value
    return str(value)
