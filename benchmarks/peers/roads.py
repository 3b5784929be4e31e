"""One set of roads for every matcher, and those roads as a PBF file."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import osmium
from osmium.osm.mutable import Node, Relation, Way

import roadnets
from roadnets import Network, RoadClass
from roadnets.arrays import Ints


class SharedRoads(NamedTuple):
    network: Network
    pbf: Path


def shared_roads(source: str, folder: Path) -> SharedRoads:
    """The map's public streets. Matchers disagree about who may use service roads, tracks and gates.

    The file is written from the network, so it holds no rule that the simulated drivers do not know.
    """
    whole = roadnets.load(source)
    public = ~whole.road_restricted & (whole.road_class < RoadClass.SERVICE)
    network, _ = roadnets.edited(whole, keep_roads=public)
    pbf = folder / "roads.osm.pbf"
    point_node = point_nodes(network)
    with osmium.SimpleWriter(pbf) as writer:
        for item in (*_nodes(network, point_node), *_ways(network, point_node), *_restrictions(network)):
            writer.add(item)
    return SharedRoads(network, pbf)


def point_nodes(network: Network) -> Ints:
    """An id from 1 for each point. Points at one junction share theirs."""
    nodes = len(network.node_id) + np.arange(len(network.point_xy))
    nodes[network.edge_start_point()] = network.edge_start_node
    return nodes + 1


def _nodes(network: Network, point_node: Ints) -> Iterator[Node]:
    for node, point in zip(*np.unique(point_node, return_index=True), strict=True):
        tags = {"highway": "traffic_signals"} if network.point_signal[point] else {}
        yield Node(id=int(node), location=tuple(network.point_lonlat[point].tolist()), tags=tags)


def _ways(network: Network, point_node: Ints) -> Iterator[Way]:
    for road, nodes in enumerate(np.split(point_node, network.road_first_point[1:-1])):
        forward, backward = network.edge_allowed[2 * road : 2 * road + 2]
        highway = RoadClass(network.road_class[road]).name.lower()
        has_links = network.road_class[road] <= RoadClass.TERTIARY
        tags = {
            "highway": f"{highway}_link" if network.road_link[road] and has_links else highway,
            "name": network.names[network.road_name[road]],
            "oneway": "no" if forward and backward else "yes" if forward else "-1",
            "maxspeed": f"{network.road_speed[road] * 3.6:.0f}",
            "tunnel": "yes" if network.road_tunnel[road] else "",
            "bridge": "yes" if network.road_bridge[road] else "",
        }
        yield Way(id=road + 1, nodes=nodes.tolist(), tags={key: text for key, text in tags.items() if text})


def _restrictions(network: Network) -> Iterator[Relation]:
    from_edge = np.arange(network.edge_count).repeat(np.diff(network.edge_first_turn))
    drivable = network.edge_allowed[from_edge] & network.edge_allowed[network.turn_to_edge]
    for number, turn in enumerate(np.flatnonzero(network.turn_banned & drivable), 1):
        entered, left_by = int(from_edge[turn]), int(network.turn_to_edge[turn])
        members = [
            ("w", (entered >> 1) + 1, "from"),
            ("n", int(network.edge_start_node[left_by]) + 1, "via"),
            ("w", (left_by >> 1) + 1, "to"),
        ]
        kind = _turn_name(network.turn_angle[turn])
        yield Relation(id=number, members=members, tags={"type": "restriction", "restriction": f"no_{kind}"})


def _turn_name(angle: int) -> str:
    if angle == 180:
        return "u_turn"
    return "straight_on" if abs(angle) < 45 else "right_turn" if angle > 0 else "left_turn"
