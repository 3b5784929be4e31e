"""Undo multipath: a run of fixes that leaps aside faster than a car can, and later leaps back."""

import math

from roadnets.arrays import Record, Records
from roadnets.jit import inline, step

LONGEST_RUN_S = 35.0
LEAST_LEAP_M = 8.0
LEAP_PER_JITTER = 5.0
CHANCE_PER_JITTER = 8.0  # white noise alone hardly ever leaps so far
BACK_SHARE = 0.75  # of the least leap, for the one that undoes it
ACCELERATION = 2.5  # m/s²: what a change of velocity from one step to the next may be put down to


@step
def undo_leaps(fixes: Records, jitter: float) -> None:
    """Shift each such run back, and note on its fixes how far. `jitter` is their white noise."""
    least, first = max(LEAST_LEAP_M + LEAP_PER_JITTER * jitter, CHANCE_PER_JITTER * jitter), 1
    while first < len(fixes) - 1:
        east, north = _leap(fixes, first, least)
        end = _leap_back(fixes, first, east, north, least) if east or north else 0
        if end:
            back_east, back_north = _leap(fixes, end, BACK_SHARE * least)
            for i in range(first, end):
                share = (i - first + 0.5) / (end - first)
                fix = fixes[i]
                fix.x -= (1 - share) * east - share * back_east
                fix.y -= (1 - share) * north - share * back_north
                fix.leap = math.sqrt(east**2 + north**2)
                fix.extra_variance += 1 + 2 * jitter**2
        first += 1


@inline
def _leap_back(fixes: Records, first: int, east: float, north: float, least: float) -> int:
    """The first fix after the run, or 0 if the leap is not undone in time."""
    allowed = least / 2 + 0.15 * math.sqrt(east**2 + north**2)
    for end in range(first + 1, len(fixes)):
        if fixes[end - 1].time - fixes[first].time > LONGEST_RUN_S:
            break
        back_east, back_north = _leap(fixes, end, BACK_SHARE * least)
        if (back_east or back_north) and (east + back_east) ** 2 + (north + back_north) ** 2 < allowed**2:
            return end
    return 0


@inline
def _leap(fixes: Records, i: int, least: float) -> tuple[float, float]:
    """The part of the step into fix i that the steps around it do not explain, if it is large."""
    seconds = fixes[i].time - fixes[i - 1].time
    east, north = fixes[i].x - fixes[i - 1].x, fixes[i].y - fixes[i - 1].y
    least += ACCELERATION * seconds**2 / 2
    if not 0 < seconds <= 3 or len(fixes) < 6:
        return 0.0, 0.0
    first = min(max(i - 2, 1), len(fixes) - 5)
    # Nearly every step is like the one before, and the medians cost far more than this test.
    near_east, near_north = _velocity(fixes[first - 1], fixes[first]) if first != i else (math.inf, math.inf)
    if (east - seconds * near_east) ** 2 + (north - seconds * near_north) ** 2 < (least / 2) ** 2:
        return 0.0, 0.0
    a, b = _velocity(fixes[first - 1], fixes[first]), _velocity(fixes[first], fixes[first + 1])
    c, d = _velocity(fixes[first + 1], fixes[first + 2]), _velocity(fixes[first + 2], fixes[first + 3])
    e = _velocity(fixes[first + 3], fixes[first + 4])
    east -= seconds * _median(a[0], b[0], c[0], d[0], e[0])
    north -= seconds * _median(a[1], b[1], c[1], d[1], e[1])
    return (east, north) if east**2 + north**2 > least**2 else (0.0, 0.0)


@inline
def _velocity(before: Record, fix: Record) -> tuple[float, float]:
    rate = 1 / max(fix.time - before.time, 1e-3)
    return (fix.x - before.x) * rate, (fix.y - before.y) * rate


@inline
def _median(a: float, b: float, c: float, d: float, e: float) -> float:
    low, high = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
    return max(min(low, high), min(max(low, high), e))
