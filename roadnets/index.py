"""Find the places on roads that are near a point.

Straight segments are filed under every square cell that they touch. The grid of cells wraps round, so its
memory follows the number of segments and not the extent of the map.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roadnets.arrays import Floats, Ints, Record, Records
from roadnets.jit import inline, kernel
from roadnets.network import Network

CELL_M = 64.0
MAX_RADIUS_M = 1000.0  # a search must not go all the way round the smallest grid
_LEAST_SIDE = 32
_MARGIN_M = 0.25  # covers rounding to 32 bits

SEGMENT = np.dtype(
    [
        ("x", "f4"),
        ("y", "f4"),
        ("east", "f4"),  # the unit direction
        ("north", "f4"),
        ("length", "f4"),
        ("east_before", "f4"),  # the direction of the road's previous segment; 0 for its first
        ("north_before", "f4"),
        ("along", "f4"),
        ("bearing", "f4"),
        ("road", "i4"),
        ("is_last", "?"),
    ],
    align=True,
)
# A place where a road comes nearer to the point than it does just before and after.
FOOT = np.dtype(
    [
        ("distance", "f8"),
        ("aside", "f8"),  # the part of it across the road; positive if the point is on the right
        ("along", "f8"),
        ("east", "f4"),
        ("north", "f4"),
        ("bearing", "f4"),
        ("road", "i4"),
        ("segment", "i4"),
    ],
    align=True,
)


class Index(NamedTuple):
    cell_first_segment: Ints
    segments: Records
    side: int  # cells along each side of the grid: a power of two


def build_index(network: Network) -> Index:
    across = np.ptp(network.point_xy, axis=0).max() / CELL_M + 1
    wanted = max(_LEAST_SIDE, min(across, 2 * math.sqrt(len(network.point_xy))))
    side = 1 << math.ceil(math.log2(wanted))
    return Index(*_file_segments(network.road_first_point, network.point_xy, network.point_along, side), side)


def nearest_edges(
    network: Network, lon: ArrayLike, lat: ArrayLike, radius_m: float = 200.0
) -> tuple[Ints, Floats, Floats]:
    """For each place: an allowed edge of the nearest road, the offset on it, and the distance to it.

    Where no road is within the radius (at most MAX_RADIUS_M), the edge is -1 and the others are NaN.
    """
    xy = network.frame.to_xy(lon, lat)
    feet = _nearest_feet(build_index(network), xy, min(float(radius_m), MAX_RADIUS_M))
    found, road = feet["road"] >= 0, feet["road"]
    backward = ~network.edge_allowed[2 * road]
    offset = np.where(backward, network.road_length[road] - feet["along"], feet["along"])
    offset = offset.clip(0, network.road_length[road])
    return (
        np.where(found, 2 * road + backward, -1),
        np.where(found, offset, np.nan),
        np.where(found, feet["distance"], np.nan),
    )


@inline
def find_feet(index: Index, x: float, y: float, radius: float, feet: Records) -> int:
    """Fill `feet`, less one to spare, with the nearest that fit, in no order. Return their number."""
    count = 0
    for row in range(_cell(y - radius), _cell(y + radius) + 1):
        for column in range(_cell(x - radius), _cell(x + radius) + 1):
            cell = _wrapped(index.side, column, row)
            for i in range(index.cell_first_segment[cell], index.cell_first_segment[cell + 1]):
                # Every segment is written down and few are kept: a branch here would often be mispredicted.
                squared, is_foot = _try_segment(index.segments[i], x, y, column * CELL_M, row * CELL_M)
                feet[count].segment, feet[count].distance = i, squared
                count += is_foot & (squared <= radius * radius)
                if count == len(feet):
                    count -= 1
                    feet[_farthest(feet)] = feet[count]
    for i in range(count):
        _describe_foot(index.segments[feet[i].segment], x, y, feet[i])
    return count


@inline
def _ahead(segment: Record, x: float, y: float) -> tuple[float, float]:
    """How far along the segment's line the point is, and how far along the segment its foot."""
    ahead = (x - segment.x) * segment.east + (y - segment.y) * segment.north
    return ahead, min(max(ahead, 0.0), segment.length)


@inline
def _try_segment(segment: Record, x: float, y: float, left: float, bottom: float) -> tuple[float, bool]:
    """The squared distance, and whether the road is nearest here. A foot counts only in its own cell."""
    ahead, along = _ahead(segment, x, y)
    foot_x, foot_y = segment.x + along * segment.east, segment.y + along * segment.north
    ahead_before = (x - segment.x) * segment.east_before + (y - segment.y) * segment.north_before
    nearest = ((ahead < segment.length) | segment.is_last) & ((ahead >= 0) | (ahead_before >= -_MARGIN_M))
    in_cell = (foot_x >= left) & (foot_x < left + CELL_M) & (foot_y >= bottom) & (foot_y < bottom + CELL_M)
    return (x - foot_x) ** 2 + (y - foot_y) ** 2, nearest & in_cell


@inline
def _describe_foot(segment: Record, x: float, y: float, foot: Record) -> None:
    foot.distance, foot.along = math.sqrt(foot.distance), segment.along + _ahead(segment, x, y)[1]
    foot.aside = (x - segment.x) * segment.north - (y - segment.y) * segment.east
    foot.east, foot.north, foot.bearing, foot.road = (
        segment.east,
        segment.north,
        segment.bearing,
        segment.road,
    )


@inline
def _farthest(feet: Records) -> int:
    farthest = 0
    for i in range(len(feet)):
        if feet[i].distance > feet[farthest].distance:
            farthest = i
    return farthest


@inline
def _cell(metres: float) -> int:
    return math.floor(metres / CELL_M)


@inline
def _wrapped(side: int, column: int, row: int) -> int:
    return (row & (side - 1)) * side + (column & (side - 1))


@kernel
def _nearest_feet(index: Index, xy: Floats, radius: float) -> Records:
    feet = np.zeros(len(xy) + 1, FOOT)
    for i in range(len(xy)):
        if np.isnan(xy[i, 0]) or not find_feet(index, xy[i, 0], xy[i, 1], radius, feet[i : i + 2]):
            feet[i].road = -1
    return feet[: len(xy)]


@kernel
def _file_segments(road_first_point: Ints, xy: Floats, along: Floats, side: int) -> tuple[Ints, Records]:
    """A counting sort: one sweep sizes the cells and the next fills each from its end."""
    cell_end = np.zeros(side * side + 1, np.int32)
    segments, described = np.empty(0, SEGMENT), np.zeros(1, SEGMENT)
    for filling in (False, True):
        for road in range(len(road_first_point) - 1):
            first, last = road_first_point[road], road_first_point[road + 1] - 1
            for point in range(first, last):
                if filling:
                    _describe(described[0], xy, point, point == first)
                    described[0].road, described[0].along = road, along[point]
                    described[0].is_last = point + 1 == last
                _file(xy, point, side, cell_end, segments, described[0], filling)
        if not filling:
            for cell in range(side * side):
                cell_end[cell + 1] += cell_end[cell]
            segments = np.empty(cell_end[-1], SEGMENT)
    return cell_end, segments


@inline
def _describe(segment: Record, xy: Floats, point: int, is_first: bool) -> None:
    """`segment` still holds the one before."""
    segment.east_before = 0.0 if is_first else segment.east
    segment.north_before = 0.0 if is_first else segment.north
    east, north = xy[point + 1, 0] - xy[point, 0], xy[point + 1, 1] - xy[point, 1]
    length = math.sqrt(east * east + north * north)
    segment.x, segment.y, segment.length = xy[point, 0], xy[point, 1], length
    segment.east, segment.north = east / length, north / length
    segment.bearing = math.degrees(math.atan2(east, north))


@inline
def _file(
    xy: Floats, point: int, side: int, cell_end: Ints, segments: Records, segment: Record, filling: bool
) -> None:
    x, y = xy[point, 0], xy[point, 1]
    east, north = xy[point + 1, 0] - x, xy[point + 1, 1] - y
    for row in range(_cell(min(y, y + north) - _MARGIN_M), _cell(max(y, y + north) + _MARGIN_M) + 1):
        enter, leave = 0.0, 1.0
        if north != 0:
            enter = min(max((row * CELL_M - _MARGIN_M - y) / north, 0.0), 1.0)
            leave = min(max(((row + 1) * CELL_M + _MARGIN_M - y) / north, 0.0), 1.0)
        left, right = x + min(enter * east, leave * east), x + max(enter * east, leave * east)
        for column in range(_cell(left - _MARGIN_M), _cell(right + _MARGIN_M) + 1):
            cell = _wrapped(side, column, row)
            cell_end[cell] += -1 if filling else 1
            if filling:
                segments[cell_end[cell]] = segment
