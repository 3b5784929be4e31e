"""A log as the filter reads it: in order of time, with a reading of each DR sensor for every step."""

import math

import numpy as np

from mapmatch.traces.trace import Trace
from roadnets.arrays import Floats, Ints
from roadnets.errors import InputError
from roadnets.jit import allocating, inline, kernel

# The rows of a table, which has one column for each timed row of the log.
COLUMNS = "time", "lon", "lat", "accuracy", "heading", "speed", "wheel_speed", "yaw_rate"
TIME, LON, LAT, ACCURACY, COURSE, SPEED, WHEEL_SPEED, YAW_RATE = range(len(COLUMNS))

READING_COVERS = 2.5  # a reading stands for at most this many of its sensor's usual intervals
FASTEST_WHEELS_MPS, FASTEST_TURN_DEG_PER_S = 300.0, 360.0  # beyond these a reading is a "no value" code
INTERVALS_SAMPLED = 101


def as_table(trace: Trace) -> tuple[Floats, Ints | slice]:
    """The table, and the rows of the trace that its columns came from."""
    if trace.time is None or trace.wheel_speed is None or trace.yaw_rate is None:
        missing = [name for name in ("time", "wheel_speed", "yaw_rate") if getattr(trace, name) is None]
        raise InputError(f"Trace {trace.trace_id!r}: dead reckoning needs `{'` and `'.join(missing)}`.")
    rows: Ints | slice = slice(None)
    count = len(trace)
    if not _in_order(trace.time):
        timed = np.flatnonzero(np.isfinite(trace.time))
        rows, count = timed[np.argsort(trace.time[timed], kind="stable")], len(timed)
    table = np.empty((len(COLUMNS), count))
    for row, name in enumerate(COLUMNS):
        column = getattr(trace, name)
        table[row] = np.nan if column is None else column[rows]
    if trace.dead_reckoned is not None:  # such positions hold nothing that the sensors do not
        table[LON : LAT + 1, trace.dead_reckoned[rows]] = np.nan
    _spread_readings(table[TIME], table[WHEEL_SPEED], FASTEST_WHEELS_MPS)
    _spread_readings(table[TIME], table[YAW_RATE], FASTEST_TURN_DEG_PER_S)
    return table, rows


def _in_order(time: Floats) -> bool:
    return not len(time) or bool((time[1:] >= time[:-1]).all() and -math.inf < time[0] <= time[-1] < math.inf)


@allocating
def usual_interval(time: Floats, values: Floats) -> float:
    """The median time between the values that are there; infinite if there are not two."""
    intervals, count, previous = np.empty(len(time)), 0, math.inf
    for i in range(len(time)):
        if math.isfinite(values[i]):
            if time[i] > previous:
                intervals[count] = time[i] - previous
                count += 1
            previous = time[i]
    return median_of_sample(intervals[:count]) if count else math.inf


@kernel
def fix_interval(table: Floats) -> float:
    return usual_interval(table[TIME], table[LAT])


@inline
def median_of_sample(values: Floats) -> float:
    """The lower median of an even sample of the values, found by counting, which compiles at once."""
    stride, median = len(values) // INTERVALS_SAMPLED + 1, values[0]
    half = ((len(values) - 1) // stride) // 2
    for i in range(0, len(values), stride):
        below, same = 0, 0
        for j in range(0, len(values), stride):
            below, same = below + (values[j] < values[i]), same + (values[j] == values[i])
        if below <= half < below + same:
            return values[i]
    return median


@kernel
def _spread_readings(time: Floats, readings: Floats, largest: float) -> None:
    """Give each row the reading that covers the step leading to it, or NaN if the sensor was silent."""
    for i in range(len(time)):
        if not abs(readings[i]) <= largest:
            readings[i] = math.nan
    reach_s, reading, read_at = READING_COVERS * usual_interval(time, readings), math.nan, math.inf
    for i in range(len(time) - 1, 0, -1):
        if math.isfinite(readings[i]):
            reading, read_at = readings[i], time[i]
        readings[i] = reading if read_at - time[i - 1] <= reach_s else math.nan
