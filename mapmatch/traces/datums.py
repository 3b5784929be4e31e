"""From the coordinates that a log holds to WGS 84 degrees."""

from functools import lru_cache
from typing import Any

import numpy as np

from roadnets.arrays import Floats
from roadnets.errors import InputError

_PER_DEGREE = {"deg": 1.0, "e5": 1e5, "e6": 1e6, "e7": 1e7, "semicircles": 2**31 / 180}
_KRASOVSKY_RADIUS_M = 6378245.0
_KRASOVSKY_ECCENTRICITY_SQUARED = 0.00669342162296594323
_BAIDU_WAVE = np.pi * 3000 / 180


def in_degrees(values: Floats, unit: str) -> Floats:
    if unit == "ddmm":
        return np.trunc(values / 100) + np.fmod(values, 100) / 60
    return values if unit == "deg" else values / _PER_DEGREE[unit]


def to_wgs84(lon: Floats, lat: Floats, crs: str) -> tuple[Floats, Floats]:
    shift = {"gcj02": wgs84_to_gcj02, "bd09": wgs84_to_bd09}.get(crs.lower().replace("-", ""))
    if shift is None:
        east, north = _transformer(crs).transform(lon.tolist(), lat.tolist())
        return np.where(np.isinf(east), np.nan, east), np.where(np.isinf(north), np.nan, north)
    true_lon, true_lat = lon, lat
    for _ in range(4):  # the shift changes slowly, so each round gains two or three digits
        shifted_lon, shifted_lat = shift(true_lon, true_lat)
        true_lon, true_lat = true_lon + lon - shifted_lon, true_lat + lat - shifted_lat
    return true_lon, true_lat


def is_wgs84(crs: str) -> bool:
    return crs.upper().endswith(("CRS84", "EPSG:4326", "EPSG::4326", "WGS84", "WGS 84"))


def in_china(lon: Floats, lat: Floats) -> Any:
    """The box within which the Chinese datums are shifted."""
    return (lon > 72.004) & (lon < 137.8347) & (lat > 0.8293) & (lat < 55.8271)


def wgs84_to_gcj02(lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
    x, y = lon - 105, lat - 35

    def waves(value: Floats, *terms: tuple[float, float]) -> Floats:
        return np.sum([height * np.sin(value * np.pi * rate) for height, rate in terms], axis=0) * 2 / 3

    shared = waves(x, (20, 6), (20, 2)) + 0.1 * x * y
    north = -100 + 2 * x + 3 * y + 0.2 * y**2 + 0.2 * np.sqrt(np.abs(x)) + shared
    north += waves(y, (20, 1), (40, 1 / 3), (160, 1 / 12), (320, 1 / 30))
    east = 300 + x + 2 * y + 0.1 * x**2 + 0.1 * np.sqrt(np.abs(x)) + shared
    east += waves(x, (20, 1), (40, 1 / 3), (150, 1 / 12), (300, 1 / 30))
    flattened = 1 - _KRASOVSKY_ECCENTRICITY_SQUARED * np.sin(np.radians(lat)) ** 2
    meridian_radius = _KRASOVSKY_RADIUS_M * (1 - _KRASOVSKY_ECCENTRICITY_SQUARED) / flattened**1.5
    parallel_radius = _KRASOVSKY_RADIUS_M / np.sqrt(flattened) * np.cos(np.radians(lat))
    inside = in_china(lon, lat)
    return lon + inside * np.degrees(east / parallel_radius), lat + inside * np.degrees(
        north / meridian_radius
    )


def wgs84_to_bd09(lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
    x, y = wgs84_to_gcj02(lon, lat)
    radius = np.hypot(x, y) + 0.00002 * np.sin(y * _BAIDU_WAVE)
    angle = np.arctan2(y, x) + 0.000003 * np.cos(x * _BAIDU_WAVE)
    return radius * np.cos(angle) + 0.0065, radius * np.sin(angle) + 0.006


@lru_cache
def _transformer(crs: str) -> Any:
    import pyproj

    try:
        return pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(
            f"`{crs[:60]}` is no known coordinate system. Give --crs gcj02, bd09 or a code such as EPSG:3857."
        ) from None
