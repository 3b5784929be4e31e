"""A network as the matcher sees it: indexed, and with a cost for every edge and turn."""

from typing import NamedTuple

import numpy as np

from mapmatch.matching.model import Model
from roadnets.arrays import Bools, Floats, Ints, Records
from roadnets.frame import Frame
from roadnets.index import Index, build_index
from roadnets.network import Network, RoadClass
from roadnets.routing import Graph, build_graph

# Kernels compile this layout in (see roadnets.jit).
TRAITS = np.dtype(
    [
        ("length", "f8"),
        ("start_cost", "f4"),  # for a route that begins on it
        ("tunnel", "?"),
        ("wrong_way", "?"),
        ("two_way", "?"),
    ],
    align=True,
)


class Shapes(NamedTuple):
    road_first_point: Ints
    point_xy: Floats
    point_lonlat: Floats
    point_along: Floats

    @classmethod
    def of(cls, network: Network) -> "Shapes":
        return cls(*(np.asarray(getattr(network, name)) for name in cls._fields))


class Roads(NamedTuple):
    frame: Frame
    cells: Index
    graph: Graph
    traits: Records  # of each edge
    shapes: Shapes


def prepare_roads(network: Network, model: Model, rules: str) -> Roads:
    traits = np.zeros(network.edge_count, TRAITS)
    traits["length"] = network.road_length.repeat(2)
    traits["tunnel"] = network.road_tunnel.repeat(2)
    traits["wrong_way"] = ~network.edge_allowed & (rules != "off")

    traits["two_way"] = network.edge_allowed.reshape(-1, 2).all(axis=1).repeat(2)

    def penalty(cost: float) -> float:
        return {"soft": cost, "strict": np.inf, "off": 0.0}[rules]

    # On foot or by bike, the best roads must be as cheap as a car's usual one, or leaving the map is cheaper.
    slowness = min(model.usual_speed, network.road_speed.max()) / network.road_speed
    cost_per_m = model.cost_per_s / model.usual_speed * slowness**model.speed_power
    edge_cost = (cost_per_m * network.road_length).repeat(2)
    wrong_way = traits["wrong_way"]
    edge_cost[wrong_way] += penalty(model.wrong_way_cost_per_m) * traits["length"][wrong_way]
    from_edge = np.arange(network.edge_count, dtype=np.int32).repeat(np.diff(network.edge_first_turn))
    turn_cost = _turning_costs(network, model, from_edge)
    turn_cost[network.turn_banned] += penalty(model.banned_turn_cost)
    for kind, cost in [
        (wrong_way, penalty(model.wrong_way_cost)),
        (network.road_restricted.repeat(2), penalty(model.restricted_cost)),
        (network.road_link.repeat(2), model.slip_road_cost),
        (_is_minor(network).repeat(2), model.minor_road_cost),
    ]:
        traits["start_cost"][kind] += cost
        turn_cost[kind[network.turn_to_edge] & ~kind[from_edge]] += cost
    edge_cost[np.isinf(traits["start_cost"])] = np.inf
    graph = build_graph(network, edge_cost, turn_cost)
    return Roads(network.frame, build_index(network), graph, traits, Shapes.of(network))


def _is_minor(network: Network) -> Bools:
    return (network.road_class >= RoadClass.SERVICE) & (network.profile == "car")


def _turning_costs(network: Network, model: Model, from_edge: Ints) -> Floats:
    """A bend with no other way to go is free: only choices cost."""
    ways_on = (np.diff(network.edge_first_turn) - 1).astype(np.int16)[from_edge]
    sharpness = np.abs(network.turn_angle).astype(np.float32) / 90
    cost = model.junction_cost + model.right_angle_cost * sharpness**model.turn_power
    # At a fork or a merge, the straightest way through is the main road.
    legal = network.edge_allowed[from_edge] & network.edge_allowed[network.turn_to_edge]
    for edge in (from_edge, network.turn_to_edge):
        straightest = np.full(network.edge_count, np.inf, np.float32)
        np.minimum.at(straightest, edge[legal], sharpness[legal])
        cost += model.branch_cost * np.clip((sharpness - straightest[edge]) * (90 / model.branch_deg), 0, 1)
    cost[ways_on < 2] = 0
    turns_round = network.turn_to_edge == from_edge ^ 1
    cost[turns_round] = np.where(ways_on[turns_round] == 0, model.dead_end_turn_cost, model.u_turn_cost)
    return cost
