"""The turns between edges: which there are, their angles, and which ones restrictions forbid."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from roadnets.arrays import Bools, Floats, Ints
from roadnets.errors import InputError
from roadnets.network import Network, bearing_of
from roadnets.ways import Restriction, boundaries, ranges

MAX_ROADS_AT_NODE = 1000  # a node's turns grow with the square of its roads


def list_turns(edge_start_node: Ints, point_xy: Floats, road_first_point: Ints) -> tuple[Ints, Ints, Ints]:
    """A network's `edge_first_turn`, `turn_to_edge` and `turn_angle`."""
    opposite = np.arange(len(edge_start_node), dtype=np.int32) ^ 1
    degree = np.bincount(edge_start_node)
    if degree.max() > MAX_ROADS_AT_NODE:
        raise InputError(
            f"{degree.max():,} roads meet at one point, and the limit is {MAX_ROADS_AT_NODE:,}. "
            "Are these lines tracks rather than roads?"
        )
    end_node = edge_start_node[opposite]
    counts = degree[end_node]
    edges_by_node = np.argsort(edge_start_node, kind="stable").astype(np.int32)
    to_edge = edges_by_node[ranges(boundaries(degree)[end_node], counts)]

    leaving = _leaving_bearings(point_xy, road_first_point)
    angle = leaving[to_edge]
    angle -= leaving[opposite].repeat(counts)
    angle %= 360.0
    angle -= 180.0  # an edge arrives against the bearing at which its opposite leaves
    turn_angle = np.rint(angle, out=angle).clip(-179, 179, out=angle).astype(np.int16)
    turn_angle[to_edge == opposite.repeat(counts)] = 180
    return boundaries(counts), to_edge, turn_angle


def _leaving_bearings(point_xy: Floats, road_first_point: Ints) -> np.ndarray:
    first, last = road_first_point[:-1], road_first_point[1:] - 1
    bearings = np.empty((len(first), 2), np.float32)
    bearings[:, 0] = bearing_of(point_xy[first + 1] - point_xy[first])
    bearings[:, 1] = bearing_of(point_xy[last - 1] - point_xy[last])
    return bearings.ravel()


def banned_turns(network: Network, restrictions: Sequence[Restriction]) -> Bools:
    """`turn_banned`, from the restrictions that name exactly one legal turn. The others are skipped."""
    leaving = _edges_leaving(network, [one.via_node for one in restrictions])
    forbidden: dict[int, set[int]] = defaultdict(set)
    compulsory: dict[int, set[int]] = defaultdict(set)
    for one in restrictions:
        entries = [edge ^ 1 for edge in leaving[one.via_node, one.from_way] if network.edge_allowed[edge ^ 1]]
        exits = [edge for edge in leaving[one.via_node, one.to_way] if network.edge_allowed[edge]]
        if len(entries) == len(exits) == 1 and (one.u_turn or exits[0] != entries[0] ^ 1):
            (compulsory if one.only else forbidden)[entries[0]].add(exits[0])

    banned = np.zeros(len(network.turn_to_edge), bool)
    for edge in forbidden.keys() | compulsory.keys():
        no, only = forbidden[edge], compulsory[edge]
        turns = slice(network.edge_first_turn[edge], network.edge_first_turn[edge + 1])
        exits = network.turn_to_edge[turns].tolist()
        banned[turns] = [to in no or (bool(only) and to not in only) for to in exits]
    return banned


def _edges_leaving(network: Network, node_ids: list[int]) -> dict[tuple[int, int], list[int]]:
    """The edges that start at these nodes, by node id and way id."""
    edges = np.flatnonzero(np.isin(network.node_id, node_ids)[network.edge_start_node])
    nodes, ways = network.node_id[network.edge_start_node[edges]], network.road_way_id[edges >> 1]
    leaving = defaultdict(list)
    for edge, node, way in zip(edges.tolist(), nodes.tolist(), ways.tolist(), strict=True):
        leaving[node, way].append(edge)
    return leaving
