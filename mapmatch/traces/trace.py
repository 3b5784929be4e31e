"""One vehicle's fixes: the table that a user's log and a simulated drive both become."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from roadnets.arrays import Bools, Floats
from roadnets.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class Trace:
    """Columns of equal length, in any order of time. NaN marks a missing value.

    time: seconds since 1970 UTC; None if the fixes are in order but have no times.
    lat, lon: WGS 84 degrees; NaN during an outage.
    heading: degrees clockwise from north.
    speed, wheel_speed: m/s, from the receiver and from the odometer.
    accuracy: metres; the standard deviation of the position error along each axis.
    yaw_rate: degrees a second, clockwise positive.
    dead_reckoned: true where the position did not come from satellites.
    extra: the user's own columns, which results carry through.
    """

    def __init__(
        self,
        time: ArrayLike | None = None,
        lat: ArrayLike = (),
        lon: ArrayLike = (),
        heading: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        *,
        accuracy: ArrayLike | None = None,
        wheel_speed: ArrayLike | None = None,
        yaw_rate: ArrayLike | None = None,
        dead_reckoned: ArrayLike | None = None,
        trace_id: str = "0",
        extra: pd.DataFrame | None = None,
    ) -> None:
        self.lat = _column("lat", lat, np.size(lat))
        count = len(self.lat)
        self.lon = _column("lon", lon, count)
        self.time = None if time is None else _column("time", time, count)
        self.heading = None if heading is None else _column("heading", heading, count)
        self.speed = None if speed is None else _column("speed", speed, count)
        self.accuracy = None if accuracy is None else _column("accuracy", accuracy, count)
        self.wheel_speed = None if wheel_speed is None else _column("wheel_speed", wheel_speed, count)
        self.yaw_rate = None if yaw_rate is None else _column("yaw_rate", yaw_rate, count)
        self.dead_reckoned: Bools | None = (
            None if dead_reckoned is None else _column("dead_reckoned", dead_reckoned, count) > 0
        )
        self.trace_id = trace_id
        self.extra = extra

    def __len__(self) -> int:
        return len(self.lat)

    def __repr__(self) -> str:
        return f"<Trace {self.trace_id!r} of {len(self):,} fixes>"


def _column(name: str, values: ArrayLike, count: int) -> Floats:
    try:
        column = np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Trace: `{name}` must hold numbers ({error}).") from None
    if column.shape != (count,):
        raise InputError(
            f"Trace: `{name}` has shape {column.shape}; give one value for each of {count} fixes."
        )
    return column
