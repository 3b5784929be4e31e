"""The centre line of a piece of route, as vertices that a cursor walks along."""

import numpy as np

from mapmatch.matching.legs import leg_end
from mapmatch.matching.roads import Shapes
from roadnets.arrays import Floats, Ints, Record, Records
from roadnets.frame import wrap_degrees
from roadnets.jit import inline, pinned, step

# A vertex describes the straight stretch that starts at it.
VERTEX = np.dtype(
    [
        ("along", "f8"),
        ("x", "f8"),
        ("y", "f8"),
        ("east", "f8"),  # the unit direction
        ("north", "f8"),
        ("road_along", "f8"),  # metres from its road's first point
        ("point", "i4"),  # the first point of the road's segment that it lies on
        ("leg", "i4"),
        ("two_way", "?"),
    ],
    align=True,
)


@inline
def most_vertices(shapes: Shapes, legs: Records) -> int:
    count = 0
    for leg in legs:
        count += shapes.road_first_point[(leg.edge >> 1) + 1] - shapes.road_first_point[leg.edge >> 1]
    return count


@step
def trace_line(shapes: Shapes, legs: Records, first: int, end: int, line: Records) -> int:
    """Fill `line` for the legs of one piece, and return its number of vertices. The last marks its end."""
    count = 0
    for number in range(first, end):
        count = _trace_leg(shapes, legs[number], number, line, count)
    last, finish = line[count - 1], line[count]
    line[count] = last
    ahead = leg_end(legs[end - 1]) - last.along
    finish.along, finish.x, finish.y = (
        last.along + ahead,
        last.x + ahead * last.east,
        last.y + ahead * last.north,
    )
    finish.road_along += -ahead if legs[end - 1].edge & 1 else ahead
    return count + 1


@inline
def seek(line: Records, cursor: int, along: float) -> int:
    """The vertex whose stretch holds `along`, or the nearest end's."""
    while cursor + 2 < len(line) and line[cursor + 1].along <= along:
        cursor += 1
    while cursor > 0 and line[cursor].along > along:
        cursor -= 1
    return cursor


@inline
def point_at(vertex: Record, along: float) -> tuple[float, float]:
    return vertex.x + (along - vertex.along) * vertex.east, vertex.y + (along - vertex.along) * vertex.north


@inline
def degrees_at(shapes: Shapes, point: int, road_along: float) -> tuple[float, float]:
    """Longitude and latitude between two of a road's points, so exactly on the map's own line."""
    lonlat, point_along = shapes.point_lonlat, shapes.point_along
    share = (road_along - point_along[point]) / (point_along[point + 1] - point_along[point])
    lon = lonlat[point, 0] + share * wrap_degrees(lonlat[point + 1, 0] - lonlat[point, 0])
    return wrap_degrees(lon), lonlat[point, 1] + share * (lonlat[point + 1, 1] - lonlat[point, 1])


@pinned
def route_in_degrees(shapes: Shapes, legs: Records) -> tuple[Floats, Ints]:
    """Every piece's vertices as longitude and latitude, and where each piece ends."""
    line = np.empty(most_vertices(shapes, legs), VERTEX)
    lonlat = np.empty((len(line), 2))
    piece_ends = np.empty(legs[len(legs) - 1].piece - legs[0].piece + 1 if len(legs) else 0, np.int64)
    first, count = 0, 0
    for end in range(1, len(legs) + 1):
        if end == len(legs) or legs[end].piece != legs[first].piece:
            for i in range(trace_line(shapes, legs, first, end, line)):
                lonlat[count, 0], lonlat[count, 1] = degrees_at(shapes, line[i].point, line[i].road_along)
                count += 1
            piece_ends[legs[first].piece - legs[0].piece], first = count, end
    return lonlat, piece_ends


@inline
def _trace_leg(shapes: Shapes, leg: Record, number: int, line: Records, count: int) -> int:
    first, last = shapes.road_first_point[leg.edge >> 1], shapes.road_first_point[(leg.edge >> 1) + 1] - 1
    backward, xy, along = leg.edge & 1, shapes.point_xy, shapes.point_along
    sign, origin, count_before = 1 - 2 * backward, along[last] * backward, count
    for i in range(last - first):
        near = last - i if backward else first + i
        far = near + sign
        near_offset, far_offset = sign * (along[near] - origin), sign * (along[far] - origin)
        if far_offset <= leg.from_offset and i + 1 < last - first:
            continue
        if near_offset >= leg.to_offset and count > count_before:
            break
        vertex, count, offset = line[count], count + 1, max(near_offset, leg.from_offset)
        vertex.east = (xy[far, 0] - xy[near, 0]) / (far_offset - near_offset)
        vertex.north = (xy[far, 1] - xy[near, 1]) / (far_offset - near_offset)
        vertex.x = xy[near, 0] + (offset - near_offset) * vertex.east
        vertex.y = xy[near, 1] + (offset - near_offset) * vertex.north
        vertex.along, vertex.road_along = leg.along + offset - leg.from_offset, origin + sign * offset
        vertex.point, vertex.leg, vertex.two_way = min(near, far), number, leg.two_way
    return count
