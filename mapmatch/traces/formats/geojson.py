"""GeoJSON: points with their properties, or lines with their times beside them."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from mapmatch.traces import names
from mapmatch.traces.arrow import as_table
from mapmatch.traces.formats.source import LINE, PLACE_IN_LINE, PROBLEM, Source, whole
from mapmatch.traces.formats.text import TextFile
from roadnets.errors import InputError

_DEPTHS = {"Point": 0, "MultiPoint": 1, "LineString": 1, "MultiLineString": 2}


def read_geojson(text: TextFile, label: str) -> Source:
    """Plain JSON records, in a list or one to a line, are read as the rows of a table."""
    documents = _documents(text.read())
    items = [item for document in documents for item in _items(document)]
    if not items:
        raise InputError("it has no features.")
    if not any("geometry" in item or "coordinates" in item for item in items):
        return Source("JSON", whole(_table([(item, 1) for item in items])))
    shapes = [item.get("geometry") if "geometry" in item else item for item in items]
    kinds = [str(shape.get("type")) if isinstance(shape, dict) else "" for shape in shapes]
    has_lines = any(_DEPTHS.get(kind) for kind in kinds)
    rows = [_rows(item, shape, kind) for item, shape, kind in zip(items, shapes, kinds, strict=True)]
    source = Source("GeoJSON", whole(pa.table({})), {"lat_column": "lat", "lon_column": "lon"})
    if has_lines:
        rows = [row for row, kind in zip(rows, kinds, strict=True) if kind != "Point"]
        if "Point" in kinds:
            source.notes.append(f"{kinds.count('Point'):,} lone points left out")
        for number, (columns, count) in enumerate(rows):
            columns |= {LINE: number, PLACE_IN_LINE: _PerFix(range(count))}
        keys = list(dict.fromkeys(key for columns, _ in rows for key in columns))
        if not names.candidates("trip", keys) and not names.candidates("vehicle", keys):
            source.has_labels = True
            titles = names.distinct(str(columns.get("name") or label) for columns, _ in rows)
            for (columns, _), title in zip(rows, titles, strict=True):
                columns["trace_id"] = title
        timed = [key for key in keys if any(isinstance(columns.get(key), _PerFix) for columns, _ in rows)]
        for named in names.candidates("time", timed)[:1]:
            source.settings |= {"time_column": named.column}
    if isinstance(documents[0], dict) and (crs := _get(documents[0], "crs", "properties", "name")):
        source.settings["crs"] = str(crs)
    source.parts = whole(_table(rows))
    return source


class _PerFix(list):
    """A value for each fix, as opposed to one list that is the value of them all."""


def _documents(content: str) -> list[Any]:
    try:
        return [json.loads(content)]
    except json.JSONDecodeError as error:
        try:
            if error.msg == "Extra data":
                return [json.loads(line) for line in content.split("\n") if line.strip()]
        except json.JSONDecodeError:
            pass
        raise InputError(
            f"the JSON is broken at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except (RecursionError, ValueError):
        raise InputError("the JSON is nested too deeply, or holds a number that is too long.") from None


def _items(document: Any) -> Iterator[dict[str, Any]]:
    if isinstance(document, dict):
        document = document.get("features", document.get("locations", [document]))
    return (item for item in (document if isinstance(document, list) else []) if isinstance(item, dict))


def _get(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _rows(feature: dict[str, Any], shape: Any, kind: str) -> tuple[dict[str, Any], int]:
    properties = feature.get("properties")
    columns = dict(properties) if isinstance(properties, dict) else {}
    for name in ("lat", "lon"):
        if name in columns:
            columns[f"{name}_property"] = columns.pop(name)
    if "id" in feature and kind != "Point":
        columns.setdefault("id", feature["id"])
    depth = _DEPTHS.get(kind, 0)
    points = _flattened([_get(shape, "coordinates")], depth) if kind in _DEPTHS else []
    points = [point if isinstance(point, list) and len(point) >= 2 else [None, None] for point in points]
    if not points:
        return columns | {"lat": None, "lon": None, PROBLEM: "the feature has no point or line"}, 1
    if depth:
        if isinstance(columns.get("coordinateProperties"), dict):
            columns |= columns.pop("coordinateProperties")
        for name, value in columns.items():
            if isinstance(value, list):
                values = value if len(value) == len(points) else _flattened([value], depth)
                columns[name] = _PerFix(values) if len(values) == len(points) else value
    for position, name in enumerate(["lon", "lat", "elevation", "timestamps"][: max(map(len, points))]):
        if position < 2 or name not in columns:
            columns[name] = _PerFix(point[position] if len(point) > position else None for point in points)
    return columns, len(points)


def _flattened(values: list[Any], depth: int) -> list[Any]:
    for _ in range(depth):
        values = [inner for outer in values if isinstance(outer, list) for inner in outer]
    return values


def _table(rows: list[tuple[dict[str, Any], int]]) -> pa.Table:
    table: dict[str, list[Any]] = {}
    total = 0
    for columns, count in rows:
        for name, value in columns.items():
            cells = table.setdefault(name, [])
            if len(cells) < total:
                cells += [None] * (total - len(cells))
            if isinstance(value, _PerFix):
                cells += value
            else:
                cells += [json.dumps(value) if isinstance(value, dict | list) else value] * count
        total += count
        if len(table) > 1000:
            raise InputError("it has over 1,000 different properties, which is the limit.")
    filled = (cells + [None] * (total - len(cells)) for cells in table.values())
    return as_table(dict(zip(names.distinct(table), filled, strict=True)))
