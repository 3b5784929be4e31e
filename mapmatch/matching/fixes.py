"""The usable fixes of a trace: in metres, in order of time, and each with a time of its own."""

import math
from typing import NamedTuple

import numpy as np

from mapmatch.matching.status import Status
from roadnets.arrays import Floats, Ints, Record, Records
from roadnets.frame import MAX_REACH_M, Frame, north_at, project
from roadnets.jit import inline, step

TIMELESS_SPEED = 10.0  # m/s assumed for a trace that has no times
LATEST_TIME = 1e11  # the year 5138
TOP_SPEED = 55.0  # m/s
STANDING_SPEED = 1.0  # m/s; a receiver's course means nothing below it

FIX = np.dtype(
    [
        ("time", "f8"),
        ("x", "f8"),
        ("y", "f8"),
        ("along", "f8"),  # its place on its piece of the route
        ("heading", "f4"),  # in the plane; NaN if not measured
        ("speed", "f4"),
        ("accuracy", "f4"),
        ("extra_variance", "f4"),  # above the trace's usual noise
        ("agility", "f4"),  # how much more than usual the speed may change before it
        ("leap", "f4"),  # how far multipath had thrown it
        ("row", "i4"),
        ("key", "i4"),
        ("dead_reckoned", "?"),
    ],
    align=True,
)
# What is returned for each row of the trace.
PLACED = np.dtype(
    [
        ("lon", "f8"),
        ("lat", "f8"),
        ("offset", "f8"),
        ("along", "f8"),  # metres of route, from an arbitrary zero
        ("confidence", "f4"),
        ("distance", "f4"),  # D and Δθ' as the scorer gets them
        ("angle", "f4"),
        ("edge", "i4"),
        ("piece", "i4"),
        ("status", "u1"),
    ],
    align=True,
)


class Columns(NamedTuple):
    """A column that the trace lacks is empty."""

    time: Floats
    lat: Floats
    lon: Floats
    heading: Floats
    speed: Floats
    accuracy: Floats
    dead_reckoned: Floats
    order: Ints  # the rows by time; empty if they are in order


@step
def read_fixes(frame: Frame, columns: Columns, fixes: Records, placed: Records) -> int:
    """Fill `fixes` and return their number, or -1 if the rows need an order. Every row starts unplaced."""
    count = 0
    for i in range(len(columns.lat)):
        row = columns.order[i] if len(columns.order) else i
        lon, lat, fix = columns.lon[row], columns.lat[row], fixes[count]
        fix.time = columns.time[row] if len(columns.time) else 0.0
        fix.x, fix.y = project(frame, lon, lat)
        status = _first_status(fix, lon, lat)
        _clear(placed[row], status)
        if status != Status.MATCHED:
            continue
        if count and fix.time < fixes[count - 1].time:
            return -1
        heading, speed = _optional(columns.heading, row, -360.0), _optional(columns.speed, row, 0.0)
        fix.row, fix.heading, fix.speed = row, heading + north_at(frame, lon), speed
        fix.accuracy, fix.leap = _optional(columns.accuracy, row, 0.0), 0.0
        fix.dead_reckoned = _optional(columns.dead_reckoned, row, 0.0) > 0
        count += 1
    if count and fixes[0].time == fixes[count - 1].time:
        _time_by_distance(fixes, count)
    else:
        _spread_equal_times(fixes, count)
    return count


@inline
def distance_between(a: Record, b: Record) -> float:
    return math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2)


@inline
def _first_status(fix: Record, lon: float, lat: float) -> Status:
    if not (abs(lat) <= 90 and abs(lon) <= 360) or (
        lat == 0 and lon == 0 and not abs(fix.x) + abs(fix.y) < 1e4
    ):
        return Status.NO_FIX  # receivers write 0, 0 when they have none
    if not abs(fix.time) < LATEST_TIME:
        return Status.NO_TIME
    if math.isnan(fix.x):
        fix.x = fix.y = 10 * MAX_REACH_M  # the far side of the Earth is off the map like any other place
    return Status.MATCHED


@inline
def _clear(row: Record, status: Status) -> None:
    row.lon = row.lat = row.offset = row.along = row.distance = row.angle = math.nan
    row.confidence, row.edge, row.piece, row.status = 0.0, -1, -1, status.value


@inline
def _optional(column: Floats, row: int, least: float) -> float:
    """Loggers write -1, or something impossible, for a value that they lack."""
    return column[row] if len(column) and least <= column[row] < 1e4 and column[row] != -1 else math.nan


@inline
def _time_by_distance(fixes: Records, count: int) -> None:
    for i in range(1, count):
        fixes[i].time = fixes[i - 1].time + distance_between(fixes[i - 1], fixes[i]) / TIMELESS_SPEED
        fixes[i].speed = math.nan


@inline
def _spread_equal_times(fixes: Records, count: int) -> None:
    """Where the clock is coarser than the sampling, fixes that moved share out the tick."""
    first, tick = 0, math.inf
    while first < count:
        end, moves = first + 1, 0
        while end < count and fixes[end].time == fixes[first].time:
            moves += distance_between(fixes[end - 1], fixes[end]) > 0
            end += 1
        if end < count:
            tick = min(tick, fixes[end].time - fixes[first].time)
        for i in range(first + 1, end):
            moved = distance_between(fixes[i - 1], fixes[i]) > 0
            fixes[i].time = fixes[i - 1].time + moved * tick / (moves + 1)
        first = end
