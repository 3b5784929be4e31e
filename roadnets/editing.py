"""Changed copies of a network, such as a map with errors."""

from dataclasses import replace

import numpy as np

from roadnets.arrays import Bools, Floats, Ints
from roadnets.building import build_with_origins
from roadnets.errors import InputError
from roadnets.network import Network
from roadnets.ways import TRAITS, Ways, ranges


def edited(
    network: Network,
    *,
    point_xy: Floats | None = None,
    keep_roads: Bools | None = None,
    edge_allowed: Bools | None = None,
) -> tuple[Network, Ints]:
    """A changed copy in the same frame, and for each of its roads the original's road.

    The arguments are indexed like the original. Roads keep their order and direction, so the copy's edge
    `e` was `2 * origins[e >> 1] + (e & 1)`. A node moves to the mean of the road ends that meet there.
    """
    xy = _or_default("point_xy", point_xy, network.point_xy).copy()
    keep = _or_default("keep_roads", keep_roads, np.ones(network.road_count, bool))
    allowed = _or_default("edge_allowed", edge_allowed, network.edge_allowed)

    # Ends take their node's number, and every other point a number of its own.
    ends = network.edge_start_point()
    point_node = len(network.node_id) + np.arange(len(xy))
    point_node[ends] = node = network.edge_start_node
    for axis in range(2):
        shift = xy[ends, axis] - network.point_xy[ends, axis]
        xy[ends, axis] = network.point_xy[ends, axis] + (np.bincount(node, shift) / np.bincount(node))[node]

    roads = np.flatnonzero(keep)
    counts = np.diff(network.road_first_point)[roads]
    points = ranges(network.road_first_point[roads], counts)
    ways = Ways(
        way_id=network.road_way_id[roads],
        back_way_id=network.road_back_way_id[roads],
        way_labels=network.way_labels,
        name=[""] * len(roads),
        traits=_traits_of(network, allowed)[roads],
        point_count=counts,
        point_node=point_node[points],
        points=xy[points],
        credit=network.credit,
        signal_nodes=point_node[network.point_signal],
    )
    copy, way = build_with_origins(ways, network.profile, metres_in=network.frame, tiled=False)
    origins = roads[way]
    banned = _turn_keys(network, np.arange(network.road_count))[network.turn_banned]
    copy = replace(
        copy,
        names=network.names,
        road_name=network.road_name[origins],
        node_id=network.node_id[copy.node_id],
        turn_banned=np.isin(_turn_keys(copy, origins), banned),
    )
    return copy, origins


def _or_default(name: str, given: np.ndarray | None, default: np.ndarray) -> np.ndarray:
    if given is None:
        return default
    if np.shape(given) != default.shape or not np.isfinite(given).all():
        raise InputError(f"{name} must be a finite array of the shape {default.shape}.")
    return np.asarray(given, default.dtype)


def _traits_of(network: Network, edge_allowed: Bools) -> np.ndarray:
    traits = np.empty(network.road_count, TRAITS)
    traits["road_class"] = network.road_class
    traits["forward"], traits["backward"] = edge_allowed.reshape(-1, 2).T
    for name in "link", "speed", "tunnel", "bridge", "layer", "restricted":
        traits[name] = getattr(network, f"road_{name}")
    return traits


def _turn_keys(network: Network, origins: Ints) -> Ints:
    """One number for each turn, made of the original's two edges."""
    original_edge = np.column_stack([2 * origins, 2 * origins + 1]).ravel().astype(np.int64)
    return (original_edge << 32).repeat(np.diff(network.edge_first_turn)) + original_edge[
        network.turn_to_edge
    ]
