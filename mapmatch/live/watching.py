"""Faults of a stream that no single reading shows."""

import math

import numpy as np

from mapmatch.fusion.logs import fuse
from mapmatch.traces.trace import Trace

RESET_S, RESET_TIMES = 10.0, 5
CHECK_S, MOST_ROWS = 180.0, 40_000


class ClockWatch:
    """Notices a clock that was set back, or one time far ahead, after which all others would be late."""

    def __init__(self) -> None:
        self._late: list[float] = []

    def was_set_back(self, time: float, latest: float) -> bool:
        """True once several rising times in a row are all well before the latest."""
        late = self._late
        if time > latest - RESET_S:
            late.clear()
        elif late and time < late[-1]:
            late[:] = [time]
        elif math.isfinite(time) and (not late or time > late[-1]):
            late.append(time)
        return len(late) >= RESET_TIMES


class SensorWatch:
    """Hands each few minutes of readings to `fuse`, which refuses sensors in the wrong unit or sign."""

    def __init__(self) -> None:
        self._rows: list[list[float]] = []  # time, lat, lon, wheel_speed, yaw_rate

    def add_readings(self, time: float, wheel_speed: float, yaw_rate: float) -> None:
        rows = self._rows
        rows.append([time, math.nan, math.nan, wheel_speed, yaw_rate])
        if not 0 <= time - rows[0][0] < CHECK_S or len(rows) >= MOST_ROWS:
            self._rows = rows[-1:]
            times, lat, lon, wheel_speeds, yaw_rates = np.transpose(rows)
            fuse(Trace(times, lat, lon, wheel_speed=wheel_speeds, yaw_rate=yaw_rates, trace_id="live"))

    def add_fix(self, lat: float, lon: float) -> None:
        self._rows[-1][1:3] = lat, lon
