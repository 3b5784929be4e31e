"""Why a trace does not fit the map."""

import numpy as np

from mapmatch.traces.datums import in_china, to_wgs84
from mapmatch.traces.trace import Trace
from roadnets.arrays import Floats
from roadnets.frame import EQUATOR_RADIUS_M
from roadnets.network import Network

_SAMPLE_FIXES = 100
_SAMPLE_POINTS = 20_000
_NEAR_M = 100.0


def why_unmatched(network: Network, trace: Trace) -> str:
    lon, lat = _sample(trace.lon, trace.lat)
    if not len(lon):
        return "it has no usable position"
    as_given, swapped, mirrored = _road_distances(network, [(lon, lat), (lat, lon), (-lon, lat)])
    if np.median(swapped) < _NEAR_M:
        advice = "it would fit with latitude and longitude swapped: exchange --lat-column and --lon-column"
    elif np.median(mirrored) < _NEAR_M:
        advice = "it would fit with the sign of its longitudes changed"
    else:
        advice = "swapping latitude and longitude would not help; check --network and --profile"
    lat = lat.clip(-90, 90)
    nearest = min(as_given.min(), _rough_distance(network, lon[::10], lat[::10]))
    distance = f"{nearest / 1000:,.1f} km" if nearest >= 1000 else f"{nearest:.0f} m"
    return f"no fix was placed. It lies {distance} from the map's roads, and {advice}"


def likely_datum(network: Network, lon: Floats, lat: Floats) -> str | None:
    """A Chinese datum under which the fixes lie far nearer to the roads. On a grid they match either way."""
    if not in_china(np.array(network.frame.lon), np.array(network.frame.lat)):
        return None
    lon, lat = _sample(lon, lat)
    if len(lon) < 10:
        return None
    datums = ["gcj02", "bd09"]
    distances = _road_distances(network, [(lon, lat), *(to_wgs84(lon, lat, crs) for crs in datums)])
    as_given, *shifted = np.quantile(distances.clip(1.0, _NEAR_M), 0.75, axis=1)
    return datums[np.argmin(shifted)] if 2 * min(shifted) < as_given else None


def _sample(lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
    rows = np.flatnonzero((np.abs(lon) <= 180) & (np.abs(lat) <= 180))
    rows = rows[:: len(rows) // _SAMPLE_FIXES + 1]
    return lon[rows], lat[rows]


def _road_distances(network: Network, readings: list[tuple[Floats, Floats]]) -> Floats:
    """A row of distances for each reading of the fixes as longitudes and latitudes."""
    from roadnets import nearest_edges

    lon, lat = np.hstack(readings)
    edges, _, distances = nearest_edges(network, lon, lat, 5 * _NEAR_M)
    return np.where(edges >= 0, distances, np.inf).reshape(len(readings), -1)


def _rough_distance(network: Network, lon: Floats, lat: Floats) -> float:
    def on_sphere(lon: Floats, lat: Floats) -> Floats:
        lon, lat = np.radians(lon), np.radians(lat)
        return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])

    points = network.point_lonlat[:: len(network.point_lonlat) // _SAMPLE_POINTS + 1]
    return float(np.arccos(min((on_sphere(*points.T) @ on_sphere(lon, lat).T).max(), 1.0)) * EQUATOR_RADIUS_M)
