"""Faults of a stream that no single reading shows."""

import math

import numpy as np

from mapmatch.fusion.logs import fuse
from mapmatch.traces.trace import Trace

RESET_S, RESET_TIMES = 10.0, 5
CHECK_S, MOST_ROWS, SUSPECT_SHARE = 180.0, 40_000, 0.1


class ClockWatch:
    """Notices a clock that was set back, or one time far ahead, after which all others would count as late."""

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
    """Keeps a few minutes of readings. If many fixes were refused, `fuse` checks their units and signs."""

    def __init__(self) -> None:
        self._rows: list[list[float]] = []  # time, lat, lon, wheel_speed, yaw_rate
        self._fixes = self._refused = 0

    def add_readings(self, time: float, wheel_speed: float, yaw_rate: float) -> None:
        """Raises `fuse`'s InputError."""
        rows, suspect = self._rows, self._refused > SUSPECT_SHARE * self._fixes
        rows.append([time, math.nan, math.nan, wheel_speed, yaw_rate])
        if not 0 <= time - rows[0][0] < CHECK_S or len(rows) >= MOST_ROWS:
            self._rows, self._fixes, self._refused = rows[-1:], 0, 0
            if suspect:
                times, lat, lon, wheel_speeds, yaw_rates = np.transpose(rows)
                fuse(Trace(times, lat, lon, wheel_speed=wheel_speeds, yaw_rate=yaw_rates, trace_id="live"))

    def add_fix(self, lat: float, lon: float, believed: bool) -> None:
        self._rows[-1][1:3] = lat, lon
        self._fixes, self._refused = self._fixes + 1, self._refused + (not believed)
