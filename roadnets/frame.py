"""The plane in which a network is measured: the ellipsoid seen from straight above its centre.

This is PROJ's `ortho`. It has kernels of its own because a pyproj call costs more than matching a fix.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roadnets.arrays import Floats
from roadnets.jit import inline, kernel

EQUATOR_RADIUS_M = 6378137.0
ECCENTRICITY_SQUARED = 6.69437999014e-3
MAX_REACH_M = 1_000_000.0  # lengths are 1.2% short this far from the centre, and 0.01% at 100 km


class Frame(NamedTuple):
    """Metres east (x) and north (y) of a centre. Make one with `Frame.at`."""

    lon: float
    lat: float
    sin_lat: float
    cos_lat: float
    normal_radius: float

    @classmethod
    def at(cls, lon: float, lat: float) -> "Frame":
        sin_lat, cos_lat = math.sin(math.radians(lat)), math.cos(math.radians(lat))
        radius = EQUATOR_RADIUS_M / math.sqrt(1 - ECCENTRICITY_SQUARED * sin_lat**2)
        return cls(float(lon), float(lat), sin_lat, cos_lat, radius)

    @property
    def crs(self) -> str:
        return f"+proj=ortho +lon_0={self.lon} +lat_0={self.lat} +datum=WGS84 +units=m"

    def to_xy(self, lon: ArrayLike, lat: ArrayLike) -> Floats:
        """An (n, 2) array of metres. NaN for a missing point, or one on the far side of the Earth."""
        return _project_all(self, _flat(lon), _flat(lat))

    def to_lonlat(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """An (n, 2) array of degrees."""
        return _unproject_all(self, _flat(x), _flat(y))

    def north(self, lon: ArrayLike) -> Floats:
        """Degrees to add to a true heading at `lon` to get a bearing in the plane."""
        return _north_all(self, _flat(lon))


def _flat(values: ArrayLike) -> Floats:
    return np.array(values, dtype=np.float64).ravel()


@inline
def wrap_degrees(angle: float) -> float:
    """The same angle within ±180."""
    return angle - 360.0 * np.rint(angle / 360.0)


@inline
def north_at(frame: Frame, lon: float) -> float:
    return -wrap_degrees(lon - frame.lon) * frame.sin_lat


@inline
def _sin_cos(angle: float) -> tuple[float, float]:
    """Near the centre, four terms of each series are right to 0.01 mm, and far quicker."""
    if not abs(angle) < 0.05:
        return math.sin(angle), math.cos(angle)
    squared = angle * angle
    sine = angle * (1 - squared / 6 * (1 - squared / 20 * (1 - squared / 42)))
    return sine, 1 - squared / 2 * (1 - squared / 12 * (1 - squared / 30))


@inline
def project(frame: Frame, lon: float, lat: float) -> tuple[float, float]:
    sin_east, cos_east = _sin_cos(math.radians(lon - frame.lon))
    sin_north, cos_north = _sin_cos(math.radians(lat - frame.lat))
    sin_lat = frame.sin_lat * cos_north + frame.cos_lat * sin_north
    cos_lat = frame.cos_lat * cos_north - frame.sin_lat * sin_north
    if not sin_lat * frame.sin_lat + cos_lat * frame.cos_lat * cos_east > 0.0:
        return math.nan, math.nan
    radius = EQUATOR_RADIUS_M / math.sqrt(1.0 - ECCENTRICITY_SQUARED * sin_lat * sin_lat)
    flattening = ECCENTRICITY_SQUARED * (frame.normal_radius * frame.sin_lat - radius * sin_lat)
    y = radius * (sin_lat * frame.cos_lat - cos_lat * frame.sin_lat * cos_east) + flattening * frame.cos_lat
    return radius * cos_lat * sin_east, y


@inline
def unproject(frame: Frame, x: float, y: float) -> tuple[float, float]:
    """Drop the point from the plane onto the ellipsoid, along the centre's vertical."""
    polar_stretch = 1.0 / (1.0 - ECCENTRICITY_SQUARED)
    outward = frame.normal_radius * frame.cos_lat - y * frame.sin_lat
    polar = frame.normal_radius * frame.sin_lat / polar_stretch + y * frame.cos_lat
    a = frame.cos_lat**2 + polar_stretch * frame.sin_lat**2
    half_b = outward * frame.cos_lat + polar_stretch * polar * frame.sin_lat
    c = outward**2 + x**2 + polar_stretch * polar**2 - EQUATOR_RADIUS_M**2
    drop = c / (half_b + np.sqrt(half_b**2 - a * c))
    outward, polar = outward - drop * frame.cos_lat, polar - drop * frame.sin_lat
    lon = wrap_degrees(frame.lon + math.degrees(math.atan2(x, outward)))
    return lon, math.degrees(math.atan(polar * polar_stretch / math.sqrt(outward**2 + x**2)))


@kernel
def _project_all(frame: Frame, lon: Floats, lat: Floats) -> Floats:
    xy = np.empty((len(lon), 2))
    for i in range(len(lon)):
        xy[i, 0], xy[i, 1] = project(frame, lon[i], lat[i])
    return xy


@kernel
def _unproject_all(frame: Frame, x: Floats, y: Floats) -> Floats:
    lonlat = np.empty((len(x), 2))
    for i in range(len(x)):
        lonlat[i, 0], lonlat[i, 1] = unproject(frame, x[i], y[i])
    return lonlat


@kernel
def _north_all(frame: Frame, lon: Floats) -> Floats:
    north = np.empty(len(lon))
    for i in range(len(lon)):
        north[i] = north_at(frame, lon[i])
    return north
