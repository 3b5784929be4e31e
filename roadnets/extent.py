"""Where a map lies, and the limit on how far it may reach."""

import numpy as np

from roadnets.arrays import Floats
from roadnets.errors import InputError
from roadnets.frame import MAX_REACH_M, Frame


def frame_around(lonlat: Floats) -> Frame:
    """The frame in the middle of the points' box, which may lie across longitude 180."""
    lon, lat = lonlat[np.isfinite(lonlat).all(axis=1)].T
    if len(lon) == 0:
        return Frame.at(0.0, 0.0)
    if np.abs(lat).max() > 90 or np.abs(lon).max() > 360:
        raise InputError(
            "the coordinates are not longitude and latitude. Are they swapped, or is the map's CRS wrong?"
        )
    east = (lon - lon[0] + 180.0) % 360.0 - 180.0
    middle = (lon[0] + (east.min() + east.max()) / 2 + 180.0) % 360.0 - 180.0
    return Frame.at(round(middle, 6), round((lat.min() + lat.max()) / 2, 6))


def project_within_reach(frame: Frame, lonlat: Floats) -> Floats:
    xy = frame.to_xy(*lonlat.T)
    check_reach(xy[np.isfinite(lonlat).all(axis=1)])
    return xy


def check_reach(xy: Floats) -> None:
    if not np.all(np.hypot(*xy.T) <= MAX_REACH_M):  # NaN is the far side of the Earth
        raise InputError(
            f"the roads reach more than {MAX_REACH_M / 1000:,.0f} km from the map's centre, the limit. "
            "Cut out the region that you need (`osmium extract` does), or remove stray points."
        )
