"""The attributes of graphs and line layers, read as the OpenStreetMap tags that they stand for."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from roadnets.arrays import Floats
from roadnets.errors import InputError
from roadnets.tags import CLASS_OF_HIGHWAY, WAY_KEYS, way_traits
from roadnets.ways import Traits

ID_KEYS = (
    "edge_id",
    "edgeid",
    "link_id",
    "linkid",
    "way_id",
    "osmid",
    "osm_id",
    "id",
    "gid",
    "fid",
    "objectid",
)
NAME_KEYS = ("name", "road_name", "street", "ref")
CLASS_KEYS = ("highway", "fclass", "road_class")
SPEED_UNITS = {"speed_kph": "", "speed_kmh": "", "speed_mph": " mph"}
TRAIT_KEYS = tuple(dict.fromkeys([*WAY_KEYS, *CLASS_KEYS, *SPEED_UNITS]))
NOT_ROADS = {"abandoned", "construction", "elevator", "planned", "platform", "proposed", "raceway", "razed"}


def texts_of(value: Any) -> list[str]:
    """Nothing for a blank; several for osmnx's list of merged ways' values, even one saved as text."""
    if isinstance(value, list | tuple | set | np.ndarray):
        return sorted(text for one in value for text in texts_of(one))
    if value is None or value != value:
        return []
    text = str(value).strip()
    if listed := re.fullmatch(r"\[(['\"].*['\"]|[-0-9., ]+)\]", text):
        return sorted("".join(one) for one in re.findall(r"'([^']*)'|\"([^\"]*)\"|([-0-9.]+)", listed[1]))
    return [text.removesuffix(".0") if isinstance(value, float) else text] if text else []


def name_of(attributes: Mapping[str, Any]) -> str:
    return next((" / ".join(texts) for key in NAME_KEYS if (texts := texts_of(attributes.get(key)))), "")


def traits_of(attributes: Mapping[str, Any], profile: str) -> Traits | None:
    """A line of no known class is an unclassified road."""
    tags = {key: ";".join(texts).lower() for key in TRAIT_KEYS if (texts := texts_of(attributes.get(key)))}
    kinds = next((tags[key] for key in CLASS_KEYS if key in tags), "").split(";")
    if set(kinds) <= NOT_ROADS:
        return None
    known = [plain for kind in kinds if (plain := kind.partition("_grade")[0]) in CLASS_OF_HIGHWAY]
    tags["highway"] = min(known, key=CLASS_OF_HIGHWAY.__getitem__, default="unclassified")
    for key, unit in SPEED_UNITS.items():
        if key in tags:
            tags.setdefault("maxspeed", tags[key] + unit)
    return way_traits(tags, profile)


def to_lonlat(points: Floats, crs: Any) -> Floats:
    """With no `crs`, the points must already be degrees."""
    if crs is None:
        if (np.abs(points) > (360, 90)).any():
            raise InputError(
                'it states no CRS, and is not in degrees. Name the CRS, such as crs = "EPSG:3067".'
            )
        return points
    import pyproj

    try:
        transformer = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(
            f'the CRS {str(crs)[:60]!r} is unknown. Name one such as crs = "EPSG:3067".'
        ) from None
    lonlat = np.column_stack(transformer.transform(*points.T.copy()))
    if (np.isfinite(points) & ~np.isfinite(lonlat)).any():
        raise InputError("its coordinates lie outside its CRS. Name the right one with crs.")
    return lonlat
