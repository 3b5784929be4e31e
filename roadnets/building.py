"""From ways to a Network: cut them into roads where they meet, measure those, and list the turns."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roadnets.arrays import Bools, Floats, Ints
from roadnets.errors import InputError
from roadnets.extent import check_reach, frame_around, project_within_reach
from roadnets.frame import Frame
from roadnets.network import Network, end_points
from roadnets.turns import banned_turns, list_turns
from roadnets.ways import SAME_PLACE_M, Ways, boundaries, number_texts, ranges

TILE_M = 64.0


class Vertices(NamedTuple):
    """The distinct points of the ways."""

    id: Ints
    xy: Floats
    lonlat: Floats
    signal: Bools


class Roads(NamedTuple):
    way: Ints
    first_point: Ints
    point_vertex: Ints


def build(ways: Ways, profile: str, *, metres_in: Frame | None = None) -> Network:
    """The points of `ways` are degrees, unless `metres_in` names their frame."""
    return build_with_origins(ways, profile, metres_in=metres_in, tiled=True)[0]


def build_with_origins(
    ways: Ways, profile: str, *, metres_in: Frame | None, tiled: bool
) -> tuple[Network, Ints]:
    """A network, and the way that each road came from. Roads keep the ways' order unless `tiled`."""
    frame = metres_in or frame_around(ways.points)
    point_way, opens, present = _unbroken_runs(ways)
    vertices, vertex = _find_vertices(ways, present, frame, in_metres=metres_in is not None)
    vertex, merged = _merge_coincident(vertices, vertex, opens)
    roads = _cut_at_junctions(point_way, opens, vertex)
    if len(roads.way) == 0:
        raise InputError(f"there are no roads for the profile {profile!r}. Is it the right map and profile?")
    if tiled:
        roads = _in_tile_order(roads, vertices.xy)
    network = _assemble(ways, roads, vertices, frame, profile)
    # Two junctions made one have turns that the restriction's author never meant.
    doubtful = set(vertices.id[merged].tolist())
    if restrictions := [one for one in ways.restrictions if one.via_node not in doubtful]:
        network = replace(network, turn_banned=banned_turns(network, restrictions))
    return network, roads.way


def _unbroken_runs(ways: Ways) -> tuple[Ints, Bools, Bools]:
    """Of the points that are there: their way and whether they open a run. And which those are."""
    point_way = np.arange(len(ways.way_id), dtype=np.int32).repeat(ways.point_count)
    present = np.isfinite(ways.points[:, 0] + ways.points[:, 1])
    opens = np.ones(len(present), bool)
    opens[1:] = (point_way[1:] != point_way[:-1]) | ~present[:-1]
    return point_way[present], opens[present], present


def _find_vertices(ways: Ways, present: Bools, frame: Frame, in_metres: bool) -> tuple[Vertices, Ints]:
    ids, first, vertex = np.unique(ways.point_node[present], return_index=True, return_inverse=True)
    given = ways.points[present][first]
    if in_metres:
        check_reach(given)
        xy, lonlat = given, frame.to_lonlat(*given.T)
    else:
        xy, lonlat = project_within_reach(frame, given), given
        lonlat[:, 0] -= 360.0 * np.rint(lonlat[:, 0] / 360.0)
    return Vertices(ids, xy, lonlat, np.isin(ids, ways.signal_nodes)), vertex.astype(np.int32)


def _merge_coincident(vertices: Vertices, vertex: Ints, opens: Bools) -> tuple[Ints, Bools]:
    """Make one vertex of neighbours that lie in the same place, so that the ways on both still meet."""
    merged = np.zeros(len(vertices.id), bool)
    while True:
        step = np.hypot(*np.diff(vertices.xy[vertex], axis=0).T)
        close = np.flatnonzero((step < SAME_PLACE_M) & ~opens[1:] & (vertex[1:] != vertex[:-1]))
        if len(close) == 0:
            return vertex, merged
        pairs = np.sort([vertex[close], vertex[close + 1]], axis=0)
        merged[pairs.ravel()] = True
        np.logical_or.at(vertices.signal, pairs[0], vertices.signal[pairs[1]])
        survivor = np.arange(len(merged), dtype=np.int32)
        survivor[pairs[1]] = pairs[0]
        while not np.array_equal(survivor, further := survivor[survivor]):
            survivor = further
        vertex = survivor[vertex]


def _cut_at_junctions(point_way: Ints, opens: Bools, vertex: Ints) -> Roads:
    moved = opens | (vertex != np.roll(vertex, 1))
    point_way, opens, vertex = point_way[moved], opens[moved], vertex[moved]
    closes = np.roll(opens, -1)
    uses = np.bincount(vertex, weights=~(opens & closes))  # a run of one point is no road
    cut = opens | closes | (uses[vertex] > 1)
    first, last = np.flatnonzero(cut & ~closes), np.flatnonzero(cut & ~opens)
    counts = last - first + 1
    return Roads(point_way[first], boundaries(counts), vertex[ranges(first, counts)])


def _in_tile_order(roads: Roads, vertex_xy: Floats) -> Roads:
    """Along a Z-order curve, so that roads which are close on the ground are close in memory."""
    starts = vertex_xy[roads.point_vertex[roads.first_point[:-1]]]
    tiles = ((starts - starts.min(axis=0)) / TILE_M).astype(np.uint32)
    for shift, mask in (8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555):
        tiles = (tiles | tiles << shift) & mask
    order = np.argsort(tiles[:, 0] | tiles[:, 1] << 1, kind="stable")
    counts = np.diff(roads.first_point)[order]
    points = ranges(roads.first_point[order], counts)
    return Roads(roads.way[order], boundaries(counts), roads.point_vertex[points])


def _distances_along(point_xy: Floats, first_point: Ints) -> Floats:
    steps = np.concatenate([[0.0], np.hypot(*np.diff(point_xy, axis=0).T)])
    # Stepping back by each road's length keeps the running sum, and so its rounding, small.
    steps[first_point[:-1]] = 0.0
    steps[first_point[1:-1]] = -np.add.reduceat(steps, first_point[:-1])[:-1]
    running = np.cumsum(steps)
    return running - running[first_point[:-1]].repeat(np.diff(first_point))


def _assemble(ways: Ways, roads: Roads, vertices: Vertices, frame: Frame, profile: str) -> Network:
    edge_vertex = roads.point_vertex[end_points(roads.first_point)]
    is_node = np.zeros(len(vertices.id), bool)
    is_node[edge_vertex] = True
    edge_start_node = (np.cumsum(is_node, dtype=np.int32) - 1)[edge_vertex]
    point_xy = vertices.xy[roads.point_vertex]
    point_along = _distances_along(point_xy, roads.first_point)
    edge_first_turn, turn_to_edge, turn_angle = list_turns(edge_start_node, point_xy, roads.first_point)
    way_name, names = number_texts(ways.name, first=[""])
    trait = {name: ways.traits[name][roads.way] for name in ways.traits.dtype.names or ()}
    road_way_id = ways.way_id[roads.way]
    return Network(
        frame=frame,
        credit=ways.credit,
        profile=profile,
        names=names,
        way_labels=ways.way_labels,
        node_id=vertices.id[is_node].astype(np.int64),
        road_first_point=roads.first_point,
        road_length=point_along[roads.first_point[1:] - 1],
        road_speed=trait["speed"],
        road_class=trait["road_class"],
        road_link=trait["link"],
        road_way_id=road_way_id,
        road_back_way_id=road_way_id if ways.back_way_id is None else ways.back_way_id[roads.way],
        road_name=way_name[roads.way].astype(np.int32),
        road_tunnel=trait["tunnel"],
        road_bridge=trait["bridge"],
        road_layer=trait["layer"],
        road_restricted=trait["restricted"],
        edge_start_node=edge_start_node,
        edge_allowed=np.column_stack([trait["forward"], trait["backward"]]).ravel(),
        edge_first_turn=edge_first_turn,
        turn_to_edge=turn_to_edge,
        turn_angle=turn_angle,
        turn_banned=np.zeros(len(turn_to_edge), bool),
        point_xy=point_xy,
        point_lonlat=vertices.lonlat[roads.point_vertex],
        point_along=point_along,
        point_signal=vertices.signal[roads.point_vertex],
    )
