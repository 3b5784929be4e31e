"""Positions that share one column: Porto's POLYLINE, WKT, WKB, and "lat, lon" pairs."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.traces import names
from mapmatch.traces.arrow import Column, as_column, as_text, flat, is_text
from mapmatch.traces.formats.source import LINE, PLACE_IN_LINE, PROBLEM, Source
from mapmatch.traces.numbers import is_blank
from roadnets.arrays import Ints
from roadnets.errors import InputError

PORTO_INTERVAL_S = 15.0


def with_positions(source: Source, sample: pa.Table) -> Source:
    """The same source, with a row for each point and the columns `lat` and `lon`."""
    settings = source.settings | {"lat_column": "lat", "lon_column": "lon"}
    if pairs := names.candidates("pair", sample.column_names):
        return replace(
            source,
            parts=lambda: (_split_pairs(p, pairs[0].column) for p in source.parts()),
            settings=settings,
        )
    column = names.candidates("geometry", sample.column_names)[0].column
    counts, lon, _ = _points(sample[column])
    if not len(lon) and not is_blank(sample[column]).all():
        raise InputError(
            f"`{names.shortened(sample[column].drop_null()[0])}` in the column `{column}` is neither WKT nor "
            "a list of [longitude, latitude] pairs. Decode it, or give --lat-column and --lon-column."
        )
    has_lines = counts.max(initial=0) > 1
    lists = [name for name in sample.column_names if name != column and _runs_beside(sample[name], counts)]
    if has_lines and (times := names.candidates("time", lists)):
        settings |= {"time_column": times[0].column}
    is_porto = {"tripid", "timestamp", "polyline"} <= set(map(names.plain, sample.column_names))
    if is_porto:
        settings |= {"interval_s": PORTO_INTERVAL_S, "stop_s": 0.0}  # each row is a trip already
    if source.geometry_crs:
        settings["crs"] = source.geometry_crs

    def parts() -> Iterator[pa.Table]:
        lines = 0
        for part in source.parts():
            yield _exploded(part, column, lists, lines if has_lines or is_porto else None)
            lines += len(part)

    return replace(source, kind="Porto taxi CSV" if is_porto else source.kind, parts=parts, settings=settings)


def _split_pairs(table: pa.Table, column: str) -> pa.Table:
    pattern = r"^[\s(\[]*(?P<lat>[^\s,;]+)[\s,;]+(?P<lon>[^\s,;)\]]+)"
    lat, lon = pc.extract_regex(as_text(table[column]), pattern).flatten()
    return _with_columns(table, {"lat": lat, "lon": lon})


def _exploded(table: pa.Table, column: str, lists: list[str], first_line: int | None) -> pa.Table:
    """A row whose shape is empty or unreadable stays, as one row with no position."""
    counts, lon, lat = _points(table[column])
    row = np.repeat(np.arange(len(table)), np.maximum(counts, 1))
    place = np.arange(len(row)) - np.searchsorted(row, row)

    def spread(values: Column, lengths: Ints) -> Column:
        return values.take(pa.array((np.cumsum(lengths) - lengths)[row] + place, mask=place >= lengths[row]))

    added = {"lat": spread(lat, counts), "lon": spread(lon, counts)}
    added |= {name: spread(*_items(table[name])) for name in lists}
    if first_line is not None:
        added |= {LINE: pa.array(row + first_line), PLACE_IN_LINE: pa.array(place)}
    problem = pc.if_else(counts[row] == 0, f"{column} is empty or unreadable", pa.scalar(None, pa.string()))
    added[PROBLEM] = (
        pc.coalesce(table[PROBLEM].take(row), problem) if PROBLEM in table.column_names else problem
    )
    rest = table.drop_columns([column, *lists])
    return _with_columns(rest.take(row) if rest.num_columns else rest, added)


def _with_columns(table: pa.Table, added: dict[str, Column]) -> pa.Table:
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | added)


def _points(column: Column) -> tuple[Ints, Column, Column]:
    """The number of points in each cell, and their longitudes and latitudes."""
    if _is_list(column):
        items, counts = _items(column)
        pattern = r"^[\[(\s]*(?P<lon>[^\s,]+)\s*,\s*(?P<lat>[^\s,\])]+)"
        lon, lat = pc.extract_regex(as_text(items), pattern).flatten()
        return counts, lon, lat
    if pa.types.is_struct(column.type) and {"x", "y"} <= {field.name for field in column.type}:
        return np.ones(len(column), int), pc.struct_field(column, "x"), pc.struct_field(column, "y")
    import shapely

    cells = flat(column if "binary" in str(column.type) else as_text(column)).to_numpy(zero_copy_only=False)
    with warnings.catch_warnings(action="ignore"):
        shapes = (shapely.from_wkb if "binary" in str(column.type) else shapely.from_wkt)(
            cells, on_invalid="ignore"
        )
    points, row = shapely.get_coordinates(shapes, return_index=True)
    return (
        np.bincount(row, minlength=len(cells)),
        as_column(points[:, 0].copy()),
        as_column(points[:, 1].copy()),
    )


def _is_list(column: Column) -> bool:
    if is_text(column):
        return bool(pc.any(pc.match_substring_regex(column.drop_null()[:20], r"^\s*\[")).as_py())
    return pa.types.is_list(column.type) or pa.types.is_large_list(column.type)


def _items(column: Column) -> tuple[pa.Array, Ints]:
    """The items of a column of lists, end to end, and how many each cell has."""
    lists = flat(column)
    if is_text(lists):
        inner = pc.replace_substring_regex(lists, r"^\s*\[\s*|\s*\]\s*$", "")
        inner = pc.if_else(pc.equal(inner, ""), None, inner)
        if pc.any(pc.match_substring_regex(inner, r"^[\[(]")).as_py():
            lists = pc.split_pattern(pc.replace_substring_regex(inner, r"([\])])\s*,\s*", "\\1\n"), "\n")
        else:
            lists = pc.split_pattern_regex(pc.replace_substring_regex(inner, "['\"]", ""), r"\s*,\s*")
    return lists.flatten(), pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)


def _runs_beside(column: Column, counts: Ints) -> bool:
    return _is_list(column) and bool(np.mean(_items(column[:100])[1] == counts[:100]) > 0.5)
