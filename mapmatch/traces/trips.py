"""Split a vehicle's log into trips where it stands for long."""

import math

import numpy as np

from roadnets.arrays import Bools, Floats, Ints
from roadnets.jit import kernel, step

STOP_RADIUS_M = 150.0
CREEP_M_S = 2.0  # a silence that this speed would fill may be a tunnel
SPARSE_FACTOR = 3.0  # a silence of fewer usual intervals is just the log's rate


def number_trips(values: dict[str, Floats], bounds: Ints, stop_s: float) -> Ints:
    """Each row's trip within its trace, from 0. `bounds` delimit the traces; their rows are in any order."""
    time = values.get("time")
    trips = np.zeros(bounds[-1], np.int64)
    if time is None or not stop_s:
        return trips
    is_long = np.fmax.reduceat(time, bounds[:-1]) - np.fmin.reduceat(time, bounds[:-1]) > stop_s
    if is_long.any():
        order = np.arange(len(time))
        backwards = np.flatnonzero(~(time[1:] >= time[:-1])) + 1
        for trace in np.unique(np.searchsorted(bounds, np.setdiff1d(backwards, bounds)) - 1):
            first, end = bounds[trace], bounds[trace + 1]
            order[first:end] = first + np.argsort(time[first:end], kind="stable")
        rolling = (
            np.abs(values["wheel_speed"]) > 0.5 if "wheel_speed" in values else np.zeros(len(time), bool)
        )
        fixes = np.column_stack((time, values["lat"], values["lon"]))[order]
        trips[order] = _number_all(fixes, rolling[order], bounds, is_long, stop_s)
        # A row with no time stays with the row above it.
        above = np.where(np.isnan(time), 0, np.arange(len(time)))
        above[bounds[:-1]] = bounds[:-1]
        trips[bounds[:-1][np.isnan(time[bounds[:-1]])]] = 0
        trips = trips[np.maximum.accumulate(above)]
    return trips


@kernel
def _number_all(fixes: Floats, rolling: Bools, bounds: Ints, is_long: Bools, stop_s: float) -> Ints:
    trips = np.zeros(len(fixes), np.int64)
    placed = np.empty(len(fixes), np.int64)
    rolled_s = np.zeros(len(fixes))
    for trace in range(len(is_long)):
        if not is_long[trace]:
            continue
        count = 0
        for row in range(bounds[trace], bounds[trace + 1]):
            if row > bounds[trace]:
                rolls = rolling[row] and rolling[row - 1]
                rolled_s[row] = rolled_s[row - 1] + (fixes[row, 0] - fixes[row - 1, 0] if rolls else 0.0)
            if math.isfinite(fixes[row, 0] + fixes[row, 2]) and abs(fixes[row, 1]) <= 90.0:
                placed[count] = row
                count += 1
        _mark_stops(fixes, rolled_s, placed[:count], stop_s, trips)
        for row in range(bounds[trace] + 1, bounds[trace + 1]):
            trips[row] += trips[row - 1]
    return trips


@step
def _mark_stops(fixes: Floats, rolled_s: Floats, rows: Ints, stop_s: float, starts: Ints) -> None:
    """Set `starts` at the first row of every trip but the first."""
    if len(rows) < 2:
        return
    silence_s = max(stop_s, SPARSE_FACTOR * _usual_interval(fixes, rows))
    first = 0
    while first < len(rows):
        last = _end_of_stay(fixes, rows, first)
        stood_s = _idle_s(fixes, rolled_s, rows[first], rows[last])
        pause = _longest_pause(fixes, rows, first, last)
        is_inside = first > 0 and last < len(rows) - 1
        if last > first and _idle_s(fixes, rolled_s, rows[pause - 1], rows[pause]) >= silence_s:
            starts[rows[pause]] = 1
        elif is_inside and stood_s >= stop_s and last - first >= 2:
            starts[rows[(first + last + 1) // 2]] = 1
        if last + 1 < len(rows):
            before, after = rows[last], rows[last + 1]
            if (
                _idle_s(fixes, rolled_s, before, after) - _metres(fixes, before, after) / CREEP_M_S
                >= silence_s
            ):
                starts[after] = 1
        first = last + 1


@step
def _end_of_stay(fixes: Floats, rows: Ints, first: int) -> int:
    """The last fix near the first. One stray fix does not end a stay."""
    last = first
    for later in range(first + 1, len(rows)):
        if _metres(fixes, rows[first], rows[later]) <= STOP_RADIUS_M:
            last = later
        elif later > last + 1 or last == first:
            break
    return last


@step
def _longest_pause(fixes: Floats, rows: Ints, first: int, last: int) -> int:
    best, longest_s = last, -1.0
    for later in range(first + 1, last + 1):
        seconds = fixes[rows[later], 0] - fixes[rows[later - 1], 0]
        if seconds > longest_s:
            best, longest_s = later, seconds
    return best


@step
def _usual_interval(fixes: Floats, rows: Ints) -> float:
    """A geometric mean, which nights and weekends barely move."""
    total = 0.0
    for later in range(1, len(rows)):
        total += math.log(1.0 + fixes[rows[later], 0] - fixes[rows[later - 1], 0])
    return math.exp(total / (len(rows) - 1))


@step
def _idle_s(fixes: Floats, rolled_s: Floats, first: int, last: int) -> float:
    return fixes[last, 0] - fixes[first, 0] - (rolled_s[last] - rolled_s[first])


@step
def _metres(fixes: Floats, first: int, last: int) -> float:
    east = ((fixes[last, 2] - fixes[first, 2] + 180.0) % 360.0 - 180.0) * math.cos(
        math.radians(fixes[first, 1])
    )
    return 111_195.0 * math.sqrt(east**2 + (fixes[last, 1] - fixes[first, 1]) ** 2)
