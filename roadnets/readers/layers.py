"""Line layers: GeoPackage, shapefile, GeoJSON, FlatGeobuf, GeoParquet, or a GeoDataFrame."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely

from roadnets.errors import InputError
from roadnets.readers.attributes import (
    ID_KEYS,
    NAME_KEYS,
    TRAIT_KEYS,
    name_of,
    texts_of,
    to_lonlat,
    traits_of,
)
from roadnets.readers.joining import join_lines
from roadnets.readers.tidying import find_opposites, merge_opposites
from roadnets.tags import NO, REVERSED, YES
from roadnets.ways import OSM_CREDIT, TRAITS, Ways, number_ids

LINE_TYPES = (shapely.GeometryType.LINESTRING, shapely.GeometryType.LINEARRING)
ONEWAY_KEYS = ("oneway", "one_way", "dir_travel")
ONEWAY_TAGS = (
    dict.fromkeys([*YES, "ft", "forward"], "yes")
    | dict.fromkeys([*REVERSED, "tf", "backward"], "-1")
    | dict.fromkeys([*NO, "b", "both", "reversible", "alternating"], "no")
)
NODE_COLUMNS = ({"source", "target"}, {"u", "v"}, {"from_node_id", "to_node_id"})
DIRECTED_SHARE = 0.1  # with this many lines drawn once for each direction, the rest are one-way


def read_layer_file(path: Path, layer: str | None) -> gpd.GeoDataFrame:
    suffix = path.suffix.lower()
    try:
        if suffix in (".parquet", ".geoparquet"):
            return gpd.read_parquet(path)
        # Unadjusted, a shapefile's numbers of 19 digits come back as floats.
        options = {"ADJUST_TYPE": "YES"} if suffix in (".shp", ".zip") else {}
        layer = _choose_layer(path, layer)
        table = pyogrio.read_dataframe(path, layer, fid_as_index=True, on_invalid="ignore", **options)
        return table.rename_axis(pyogrio.read_info(path, layer)["fid_column"] or "fid")
    except InputError:
        raise
    except (RuntimeError, ValueError) as error:
        raise InputError(f"not a readable layer of lines ({str(error).splitlines()[0]})") from None


def _choose_layer(path: Path, wanted: str | None) -> str:
    layers = dict(pyogrio.list_layers(path).tolist())
    with_lines = [
        name for name, shape in layers.items() if re.search("Line|Curve|Unknown|Collection", shape or "")
    ]
    if wanted in layers or (wanted is None and len(with_lines) == 1):
        return wanted or with_lines[0]
    if not with_lines:
        raise InputError("it has no layer of lines. Is it the right file?")
    raise InputError(f"set layer to the one that holds the roads: {', '.join(with_lines)}.")


def read_layer(table: gpd.GeoDataFrame, profile: str, id_column: str | None, crs: Any) -> Ways:
    columns = _columns_of(table)
    ids = _ids(columns, id_column, table.index)
    shapes, rows = shapely.get_parts(np.asarray(table.geometry.values), return_index=True)
    is_line = np.isin(shapely.get_type_id(shapes), LINE_TYPES) & (shapely.get_num_coordinates(shapes) > 1)
    if not is_line.any():
        raise InputError("it holds no lines. Is it the right file and layer?")

    if oneway_key := next((key for key in ONEWAY_KEYS if key in columns), None):
        columns["oneway"] = _oneway_tags(columns[oneway_key], oneway_key, lettered="fclass" in columns)
    row_traits = _per_row(columns, TRAIT_KEYS, lambda values: traits_of(values, profile), len(table))
    usable = is_line & np.array([row_traits[row] is not None for row in rows])
    shapes, rows = shapes[usable], rows[usable].tolist()
    names = _per_row(columns, NAME_KEYS, name_of, len(table))
    way_id, labels = number_ids([ids[row] for row in rows])
    points = shapely.get_coordinates(shapes)
    if not np.isfinite(points).all():
        raise InputError("some of its coordinates are blank or infinite. Remove those lines.")
    ways = Ways(
        way_id=way_id,
        way_labels=labels,
        name=[names[row] for row in rows],
        traits=np.array([row_traits[row] for row in rows], TRAITS),
        point_count=shapely.get_num_coordinates(shapes),
        point_node=np.arange(len(points)),
        points=to_lonlat(points, crs or table.crs),
        credit=OSM_CREDIT if columns.keys() & {"osmid", "osm_id"} else "",
    )
    if not rows:
        return ways
    ways = join_lines(ways, only_at_ends=any(pair <= columns.keys() for pair in NODE_COLUMNS))
    opposites = find_opposites(ways)
    if oneway_key is None and profile != "foot" and opposites.size >= DIRECTED_SHARE * len(rows):
        traits = ways.traits.copy()
        traits["backward"] = False
        ways = replace(ways, traits=traits)
    return merge_opposites(ways, opposites)


def _columns_of(table: gpd.GeoDataFrame) -> dict[str, pd.Series]:
    """By lower-case name, with the index's named levels and the tags that GDAL packs into one column."""
    levels = {name: table.index.get_level_values(name).to_series() for name in table.index.names if name}
    if table.index.name == "fid":  # a row number, which must not hide the user's own id column
        levels = {}
    columns = {str(name).lower(): column for name, column in [*levels.items(), *table.items()]}
    if "other_tags" in columns and "highway" in columns:
        columns["highway"] = columns["highway"].fillna("abandoned")  # rivers, fences and the like
        packed = columns["other_tags"].astype("string")
        for key in set(TRAIT_KEYS) - columns.keys():
            columns[key] = packed.str.extract(f'"{key}"=>"([^"]*)"', expand=False)
    return columns


def _ids(columns: dict[str, pd.Series], wanted: str | None, index: pd.Index) -> list[Any]:
    key = wanted.lower() if wanted else next((key for key in ID_KEYS if key in columns), None)
    if key is None or (key == "fid" and key not in columns):
        return index.tolist() if index.nlevels == 1 else list(range(len(index)))
    if key not in columns:
        raise InputError(f"id_column is {wanted!r}, but the columns are {', '.join(columns)}.")
    ids = columns[key]
    if blanks := ids.isna().sum():
        raise InputError(
            f"{blanks:,} of its lines have no {key}. Fill those in, or set id_column to another."
        )
    if ids.dtype.kind == "f" and ids.abs().max() >= 2**53:
        raise InputError(f"its {key} is a decimal number, too long to be exact. Store the ids as text.")
    return (ids.astype(np.int64) if ids.dtype.kind == "f" and (ids % 1 == 0).all() else ids).tolist()


def _plain(column: pd.Series) -> list[Any]:
    """Values that can be hashed, with None for a blank."""
    values = column.astype(object).where(column.notna(), None).tolist()
    return [tuple(value) if isinstance(value, list | np.ndarray) else value for value in values]


def _per_row(columns: dict[str, pd.Series], keys: tuple[str, ...], meaning: Any, count: int) -> list[Any]:
    """`meaning` of each row's values under these keys, worked out once for rows that are alike."""
    present = [key for key in keys if key in columns]
    once = cache(lambda *values: meaning(dict(zip(present, values, strict=True))))
    return list(map(once, *(_plain(columns[key]) for key in present))) if present else [once()] * count


def _oneway_tags(column: pd.Series, key: str, lettered: bool) -> pd.Series:
    values = _plain(column)
    words = {value: ";".join(texts_of(value)).lower() for value in set(values)}
    used, tags = set(words.values()) - {""}, ONEWAY_TAGS | {"": ""}
    if lettered or key == "dir_travel" or "b" in used:  # from, to and both, as Geofabrik and HERE write it
        tags |= {"f": "yes", "t": "-1"}
    elif used & {"f", "t"}:
        raise InputError(f"F and T in its {key} may be false and true, or directions. Write yes, no or -1.")
    if unknown := sorted(word for word in used - tags.keys() if ";" not in word):
        raise InputError(f"its {key} holds {unknown[0]!r}. Write yes, no, or -1 for against the line.")
    return pd.Series([tags.get(words[value], "no") for value in values], dtype=object)
