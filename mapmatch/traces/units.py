"""The units of a log's sensors, checked against the movement that its positions show."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from roadnets.arrays import Floats, Ints

KNOT = 1852 / 3600
METRES_PER_DEGREE = 111_195.0
_SPEEDS = {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704, "knots": KNOT, "cm/s": 0.01, "mm/s": 0.001}
_RADIAN = 180 / math.pi
FACTORS = {
    "speed": _SPEEDS,
    "wheel_speed": _SPEEDS,
    "heading": {"deg": 1.0, "rad": _RADIAN},
    "yaw_rate": {"deg/s": 1.0, "rad/s": _RADIAN, "deg/s-left": -1.0, "rad/s-left": -_RADIAN},
}
_STRETCH_S = 10.0  # long enough for the distance covered to outweigh the noise
_DENSE_S = 20.0  # a longer stretch winds so much that miles and knots look alike
_SPARSE_S = 90.0  # and beyond this, any unit may look like the next


class Verdict(NamedTuple):
    """Units that the positions allow, best first. Empty if the column disagrees with them in any unit."""

    units: list[str]
    is_clear: bool


@dataclass
class Movement:
    """A sample of a log, in order of trace and time. `trace` numbers the traces."""

    values: dict[str, Floats]
    trace: Ints

    @classmethod
    def of(cls, values: dict[str, Floats], trace: Ints) -> "Movement":
        values = {"time": np.full(len(trace), np.nan)} | values
        order = np.lexsort((values["time"], trace))
        return cls({name: column[order] for name, column in values.items()}, trace[order])

    @cached_property
    def placed(self) -> Ints:
        return np.flatnonzero((np.abs(self.values["lat"]) <= 90) & np.isfinite(self.values["lon"]))

    def steps(self, rows: Ints) -> tuple[Ints, Ints, Floats, Floats]:
        """First and last row, metres and bearing of each step between successive `rows` of a trace."""
        same = self.trace[rows[1:]] == self.trace[rows[:-1]]
        first, last = rows[:-1][same], rows[1:][same]
        lat, lon = self.values["lat"], self.values["lon"]
        east = _wrapped(lon[last] - lon[first]) * np.cos(np.radians(lat[first]))
        north = lat[last] - lat[first]
        return first, last, np.hypot(east, north) * METRES_PER_DEGREE, np.degrees(np.arctan2(east, north))

    def speeds(self) -> tuple[Floats, Floats]:
        """The duration and speed of each step from fix to fix."""
        first, last, metres, _ = self.steps(self.placed)
        seconds = self.values["time"][last] - self.values["time"][first]
        return seconds, metres / np.maximum(seconds, 1.0)

    def stretches(self, seconds: float) -> tuple[Ints, Ints, Floats, Floats]:
        """Steps of about so many seconds (longer in a sparse log) on which the vehicle moved."""
        rows = self.placed
        slot = np.floor(self.values["time"][rows] / seconds)
        starts = (np.diff(slot, prepend=np.nan) != 0) | (np.diff(self.trace[rows], prepend=-1) != 0)
        first, last, metres, bearing = self.steps(rows[starts])
        moved = metres > 2.0 * seconds
        return first[moved], last[moved], metres[moved], bearing[moved]

    def running_sums(self, name: str) -> tuple[Floats, Floats]:
        """The sum of a column's values before each row, and their number. Blank rows do not count."""
        known = np.isfinite(self.values[name])
        return np.append(0, np.cumsum(np.where(known, self.values[name], 0))), np.append(0, np.cumsum(known))

    def judge(self, name: str) -> Verdict | None:
        """None if the vehicle moves too little to tell."""
        if name == "heading":
            return self._judge_heading()
        return self._judge_yaw_rate() if name == "yaw_rate" else self._judge_speed(name)

    def zero_means_no_heading(self) -> bool:
        first, _, _, bearing = self.stretches(3.0)
        away = np.abs(bearing[self.values["heading"][first] == 0]) > 45
        return bool(away.sum() >= 2 and away.mean() > 0.5)

    def _judge_speed(self, name: str) -> Verdict | None:
        first, last, metres, _ = self.stretches(_STRETCH_S)
        total, count = self.running_sums(name)
        seconds = self.values["time"][last] - self.values["time"][first]
        readings = count[last + 1] - count[first]
        usable = (readings >= 2) & (metres > 2.0 * seconds)
        if not usable.any():
            return None
        reported = np.abs(total[last + 1] - total[first])[usable] / readings[usable]
        metres, seconds = metres[usable], seconds[usable]
        if not _can_tell(seconds):
            return Verdict([], False)
        seen = metres / seconds
        brisk = seen * reported >= np.median(seen * reported)
        ratio = max(float(np.median(reported[brisk] / seen[brisk])), 1e-9)
        dense = np.median(seconds) <= _DENSE_S
        winding, tolerance = (1.02, 0.3) if dense else (1.25, 0.45)
        misfit = {unit: abs(math.log(ratio * factor / winding)) for unit, factor in _SPEEDS.items()}
        units = sorted((unit for unit in misfit if misfit[unit] < tolerance), key=misfit.__getitem__)
        margin = 0.06 if dense else 0.25
        is_clear = len(units) < 2 or misfit[units[1]] - misfit[units[0]] > margin
        return Verdict(units, is_clear and (len(seconds) >= 3 or units in (["m/s"], ["km/h"])))

    def _judge_heading(self) -> Verdict | None:
        first, last, _, bearing = self.stretches(3.0)
        start, end = self.values["heading"][first], self.values["heading"][last]
        usable = np.isfinite(start + end) & ((start != 0) | (end != 0))
        if usable.sum() < 5:
            all_zero = len(first) >= 2 and np.all(start == 0) and np.abs(bearing).max() > 45
            return Verdict([], True) if all_zero else None
        misfit = {}
        for unit, factor in FACTORS["heading"].items():
            errors = [np.abs(_wrapped(ends[usable] * factor - bearing[usable])) for ends in (start, end)]
            misfit[unit] = np.median(np.minimum(*errors))
        seconds = (self.values["time"][last] - self.values["time"][first])[usable]
        if np.isfinite(seconds).any() and not _can_tell(seconds):
            return None
        tolerance = 25 if np.median(seconds) <= _DENSE_S else 45
        allowed = [unit for unit in misfit if misfit[unit] < tolerance]
        if np.abs(start[usable]).max() > 7:
            allowed = [unit for unit in allowed if unit != "rad"]
        return Verdict(sorted(allowed, key=misfit.__getitem__), True)

    def _judge_yaw_rate(self) -> Verdict | None:
        first, last, _, bearing = self.stretches(_STRETCH_S / 2)
        turns = np.diff(self.values["time"], prepend=np.nan) * self.values["yaw_rate"]
        running = np.cumsum(np.cumsum(np.nan_to_num(turns)))
        gyro_bearing = (running[last] - running[first]) / (last - first)
        seconds = self.values["time"][last] - self.values["time"][first]
        adjoining = (first[1:] == last[:-1]) & (np.maximum(seconds[1:], seconds[:-1]) <= _DENSE_S)
        seen, reported = _wrapped(np.diff(bearing))[adjoining], np.diff(gyro_bearing)[adjoining]
        turning = np.abs(seen) > 15
        if turning.sum() < 4 or not reported.any():
            return None
        seen, reported = seen[turning], reported[turning]
        misfit = {
            unit: np.abs(reported * factor - seen).mean() / np.abs(seen).mean()
            for unit, factor in FACTORS["yaw_rate"].items()
        }
        best = min(misfit, key=misfit.__getitem__)
        return Verdict([best], True) if misfit[best] < 0.8 else None


def _can_tell(seconds: Floats) -> bool:
    """Whether straight lines over stretches of these durations say enough about the driving between."""
    usual = np.median(seconds)
    return bool(usual <= _DENSE_S or (usual <= _SPARSE_S and len(seconds) >= 30))


def _wrapped(degrees: Floats) -> Floats:
    return (degrees + 180) % 360 - 180
