"""The box of roads that some logs need."""

from collections.abc import Iterable

import numpy as np

from mapmatch.traces.trace import Trace
from mapmatch.traces.units import METRES_PER_DEGREE
from roadnets.errors import InputError

MARGIN_M = 1000.0
_CELL_DEGREES = 0.005
_STRAY_M = 20_000.0


def bounding_box(traces: Iterable[Trace]) -> tuple[float, float, float, float]:
    """West, south, east, north. A lone fix that is far from both of its neighbours does not count."""
    cells = [np.empty((0, 2))]
    for trace in traces:
        points = np.column_stack([trace.lon, trace.lat])[
            (np.abs(trace.lat) <= 90) & (np.abs(trace.lon) <= 180)
        ]
        leaps = np.hypot(*((np.diff(points, axis=0) + 180) % 360 - 180).T) * METRES_PER_DEGREE > _STRAY_M
        is_stray = np.append(True, leaps) & np.append(leaps, True)
        cells.append(
            np.unique(np.rint((points if is_stray.all() else points[~is_stray]) / _CELL_DEGREES), axis=0)
        )
    lon, lat = np.concatenate(cells).T * _CELL_DEGREES
    if not len(lon):
        raise InputError("--download: the logs have no usable position.")
    if np.ptp(lon % 360) < np.ptp(lon) - 1:  # across longitude 180
        lon = lon % 360
    margin = MARGIN_M / METRES_PER_DEGREE + _CELL_DEGREES / 2
    sideways = margin / max(np.cos(np.radians(np.abs(lat).max())), 0.05)
    west, east = ((edge + 180) % 360 - 180 for edge in (lon.min() - sideways, lon.max() + sideways))
    south, north = max(lat.min() - margin, -90), min(lat.max() + margin, 90)
    return round(float(west), 4), round(float(south), 4), round(float(east), 4), round(float(north), 4)
