"""How a driver finds the way: the quickest legal path, seen through tastes of their own."""

import numpy as np

from roadnets.arrays import Floats, Ints
from roadnets.jit import inline, kernel
from roadnets.network import Network, RoadClass
from roadnets.routing import (
    NO_EDGE,
    Graph,
    Router,
    count_path,
    offer_turns,
    open_search,
    settle_next,
    write_path,
)

RIGHT_ANGLE_TURN_S = 6.0
DEAD_END_TURN_S = 60.0
BACK_ROAD_SLOWNESS = 2.0


def back_roads(network: Network) -> np.ndarray:
    """Roads that are not for passing through."""
    return (network.road_class == RoadClass.SERVICE) | (network.road_class == RoadClass.TRACK)


class Wayfinder:
    """Paths that keep off private roads. It holds a search's working memory: make one per thread."""

    def __init__(self, network: Network, route_spread: float, turn_at_dead_ends: bool) -> None:
        seconds = network.road_length / network.road_speed
        seconds = np.where(back_roads(network), BACK_ROAD_SLOWNESS * seconds, seconds)
        seconds[network.road_restricted] = np.inf
        turn_cost = RIGHT_ANGLE_TURN_S * (network.turn_angle / 90.0) ** 2
        turn_cost[network.turn_angle == 180] = np.inf
        edge_cost = np.where(network.edge_allowed, seconds.repeat(2), np.inf)
        if turn_at_dead_ends:
            from_edge = np.arange(network.edge_count).repeat(np.diff(network.edge_first_turn))
            is_exit = np.isfinite(turn_cost + edge_cost[network.turn_to_edge]) & ~network.turn_banned
            exits = np.bincount(from_edge[is_exit], minlength=network.edge_count)
            turn_cost[(network.turn_angle == 180) & (exits[from_edge] == 0)] = DEAD_END_TURN_S
        self.edge_cost: Floats = edge_cost
        self._graph = Router(network, edge_cost, turn_cost).graph
        self._way_ids, self._spread = network.road_way_id, route_spread

    def hurry(self, speed_mps: float) -> None:
        """Search as if no road were faster than this: far quicker, and the path is only nearly the best."""
        search = self._graph.search
        search["least_cost_per_m"] = max(search["least_cost_per_m"][0], 1 / speed_mps)

    def onward(self, edge: int, goal: int, taste: int, limit_s: float = np.inf) -> tuple[Ints, float]:
        """The edges after `edge` up to and with `goal`, and the cost between the two. Empty if none."""
        return _favourite_path(self._graph, self._way_ids, edge, goal, taste, self._spread, limit_s)


def draw_taste(random: np.random.Generator) -> int:
    """A number that stands for one driver's liking for every way."""
    return int(random.random() * 2**53)


@inline
def _dislike(way_id: int, taste: int) -> float:
    """A fixed random number from 0 to 1. Hashing spares drawing one for every way of a large map."""
    bits = np.uint64(way_id ^ taste) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return float(bits >> np.uint64(40)) / 2.0**24


@kernel
def _favourite_path(
    graph: Graph, way_ids: Ints, start: int, goal: int, taste: int, spread: float, limit: float
) -> tuple[Ints, float]:
    open_search(graph, graph.edges[goal].x, graph.edges[goal].y, 0.0, limit)
    offer_turns(graph, start, NO_EDGE, 0.0)
    edge = settle_next(graph)
    while edge not in (goal, NO_EDGE):
        # A hurried search may queue an edge more often than the queue allows for.
        if graph.search[0].queued + graph.edges[edge].end_turn - graph.edges[edge].first_turn >= len(
            graph.queue
        ):
            edge = NO_EDGE
            break
        cost = graph.edges[edge].cost * (1.0 + spread * _dislike(way_ids[edge >> 1], taste))
        offer_turns(graph, edge, edge, graph.edges[edge].cost_so_far + cost)
        edge = settle_next(graph)
    path = np.empty(count_path(graph, edge), np.int32)
    write_path(graph, edge, path, len(path))
    return path, np.inf if edge == NO_EDGE else float(graph.edges[edge].cost_so_far)
