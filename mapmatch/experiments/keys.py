"""Dotted keys, by which `--set` and sweeps reach any setting of a scenario."""

import copy
import difflib
from functools import cache
from typing import Any, NamedTuple

from pydantic.fields import FieldInfo

from mapmatch.experiments.scenario import Scenario
from mapmatch.validation import all_keys, alternatives, suggestion
from roadnets.errors import InputError

Tables = dict[str, Any]
_MAP_ORIGINS = ("source", "place", "bbox")


class Key(NamedTuple):
    path: tuple[str, ...]
    matcher: int | None = None  # for a matcher's key: which one, or None for all

    @property
    def kind(self) -> Any:
        """The type of its values; None for a key of a sweep."""
        field = _fields().get(self.path)
        return alternatives(field.annotation)[0] if field else None


def find_key(text: str) -> Key:
    """`gnss.sigma_m`, `matchers.0.scorer`, or a last part alone if it is a matcher's or unambiguous."""
    path, matcher = tuple(part.strip() for part in text.split(".")), None
    if path[0] == "matchers" and len(path) > 2 and path[1].isdecimal():
        path, matcher = (path[0], *path[2:]), int(path[1])
    if path in _fields() or path[0] == "sweep":
        return Key(path, matcher)
    if ("matchers", *path) in _fields():
        return Key(("matchers", *path))
    places = [known for known in _fields() if known[-len(path) :] == path]
    places = [known for known in places if len(known) == min(map(len, places))]
    if len(places) == 1:
        return Key(places[0])
    if places:
        raise InputError(f"{text}: several tables have it. Write {' or '.join(map('.'.join, places))}.")
    own = [known[1] for known in _fields() if known[:-1] == ("matchers",)]
    if close := difflib.get_close_matches(text, own, 1, 0.8):
        raise InputError(f"{text}: unknown key. Did you mean `{close[0]}`?")
    known = next(depth for depth in range(len(path)) if path[: depth + 1] not in _fields())
    raise InputError(f"{text}: unknown key. {suggestion(Scenario, path[: known + 1])}".strip())


def assigned(tables: Tables, key: Key, value: Any) -> Tables:
    """A copy of a scenario's tables with one key changed. None removes the key."""
    tables = copy.deepcopy(tables)
    *parents, name = key.path
    if parents == ["matchers"]:
        targets = _matcher_tables(tables, key.matcher)
    elif parents[:1] == ["sweep"]:
        targets = [_sweep_table(tables, key.path[1:], create=value is not None)]
    else:
        targets = [_table(tables, parents, create=value is not None)]
    for table in targets:
        if value is None:
            table.pop(name, None)
            continue
        if parents == ["network"] and name in _MAP_ORIGINS:
            for origin in _MAP_ORIGINS:
                table.pop(origin, None)
        table[name] = value
    return tables


def matcher_tables(tables: Tables) -> list[Tables]:
    """The `[[matchers]]` of a scenario that has not been checked yet."""
    given = tables.get("matchers", [])
    return [table for table in (given if isinstance(given, list | tuple) else [given]) if type(table) is dict]


def _matcher_tables(tables: Tables, index: int | None) -> list[Tables]:
    tables.setdefault("matchers", [{}])
    found = matcher_tables(tables)
    if index is not None and index >= len(found):
        raise InputError(f"matchers.{index}: the scenario's matchers are numbered 0 to {len(found) - 1}.")
    return found if index is None else [found[index]]


def _sweep_table(tables: Tables, path: tuple[str, ...], create: bool) -> Tables:
    """A file may have written the same key in quotes, as "gnss.sigma_m"."""
    if len(path) > 1:
        _table(tables, ["sweep"], create).pop(".".join(path), None)
    return _table(tables, ["sweep", *path[:-1]], create)


def _table(tables: Tables, path: list[str], create: bool) -> Tables:
    for name in path:
        if not isinstance(tables.get(name), dict):
            if not create:
                return {}
            tables[name] = {}
        tables = tables[name]
    return tables


@cache
def _fields() -> dict[tuple[str, ...], FieldInfo]:
    return dict(all_keys(Scenario))
