"""The tables of docs/scenarios.md, from the settings: `python -m mapmatch.experiments.reference FILE`."""

import json
import sys
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from mapmatch.experiments.scenario import Scenario
from mapmatch.experiments.scenario_files import bundled_scenarios
from mapmatch.validation import alternatives, table_class

MARK = "<!-- Below here, `python -m mapmatch.experiments.reference docs/scenarios.md` writes the page. -->"

_KINDS = {int: "whole number", float: "number", bool: "true or false", str: "text", datetime: "date and time"}
_BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
_TABLE_ORDER = "network", "drives", "gnss", "gyro", "odometer", "fusion", "map_errors", "matchers"


def refreshed(page: str) -> str:
    """The page, with all that follows its mark written anew."""
    listed = _table(
        ["Name", "What it shows"], ([f"`{n}`", about] for n, about in bundled_scenarios().items())
    )
    parts = [page.partition(MARK)[0] + MARK, "## Bundled scenarios", listed, "## Keys outside any table"]
    return "\n\n".join([*parts, *_sections(Scenario, "")]) + "\n"


def _sections(settings: type[BaseModel], prefix: str) -> Iterator[str]:
    fields = settings.model_fields
    keys = {name: field for name, field in fields.items() if not table_class(field)}
    rows = ([f"`{name}`", _kind(field), _default(field), _help(field)] for name, field in keys.items())
    yield _table(["Key", "Values", "Default", "Meaning"], rows)
    if presets := getattr(settings, "PRESETS", None):
        supplied = [name for name in keys if any(name in values for values in presets.values())]
        cells = (
            [f"`{k}`", *(_toml(own.get(k, keys[k].default)) for own in presets.values())] for k in supplied
        )
        yield _table(["Preset", *(f"`{name}`" for name in presets)], cells)
    for name in dict.fromkeys([*_TABLE_ORDER, *fields]):
        if name in fields and (inner := table_class(fields[name])):
            repeats = get_origin(fields[name].annotation) is tuple
            yield f"{'###' if prefix else '##'} `{'[' * repeats}[{prefix}{name}]{']' * repeats}`"
            yield _help(fields[name])
            yield from _sections(inner, f"{prefix}{name}.")


def _kind(field: FieldInfo) -> str:
    kind = alternatives(field.annotation)[0]
    if get_origin(kind) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(kind))
    limits = [
        f"{sign} {limit:,.12g}"
        for name, sign in _BOUNDS.items()
        for constraint in field.metadata
        if (limit := getattr(constraint, name, None)) is not None and limit < 1e12
    ]
    return " ".join([_KINDS.get(kind, "list"), ", ".join(limits)]).strip()


def _default(field: FieldInfo) -> str:
    return "" if field.default is None else _toml(field.default)


def _toml(value: Any) -> str:
    return f"`{value.isoformat() if isinstance(value, datetime) else json.dumps(value)}`"


def _help(field: FieldInfo) -> str:
    return " ".join((field.description or "").split())


def _table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    file = Path(sys.argv[1])
    file.write_text(refreshed(file.read_text("utf-8")), "utf-8")
