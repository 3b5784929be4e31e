"""Cheapest paths over edges and the turns between them: one A* search for every caller.

A caller opens a search towards a goal, offers it starting edges, and settles edges one at a time until
it has what it wants. Costs are counted up to the *start* of an edge. Paths may start from several
origins at once; each edge then also remembers the runner-up among them.
"""

import math
from typing import NamedTuple

import numpy as np

from roadnets.arrays import Floats, Ints, Records
from roadnets.jit import inline, kernel
from roadnets.network import Network

NO_EDGE = -1  # a path starts where the previous edge is this, or any other negative number

# All that a search reads and writes about an edge sits together in memory.
EDGE = np.dtype(
    [
        ("x", "f4"),  # where the edge starts
        ("y", "f4"),
        ("end_x", "f4"),
        ("end_y", "f4"),
        ("cost", "f4"),
        ("length", "f4"),
        ("seconds", "f4"),  # to drive it at the road's speed
        ("first_turn", "i4"),
        ("end_turn", "i4"),
        ("cost_so_far", "f4"),
        ("reached_in", "i8"),  # the search that these fields belong to, so that none is ever cleared
        ("previous", "i4"),
        ("origin", "i4"),  # the negative number that its path starts from
        ("rival_cost", "f4"),  # of the cheapest way here from another origin
        ("rival_previous", "i4"),
    ],
    align=True,
)
TURN = np.dtype([("to_edge", "i4"), ("cost", "f4")], align=True)
QUEUED = np.dtype([("priority", "f4"), ("cost_so_far", "f4"), ("edge", "i4")], align=True)
SEARCH = np.dtype(
    [
        ("number", "i8"),
        ("queued", "i8"),
        ("goal_x", "f8"),
        ("goal_y", "f8"),
        ("goal_radius", "f8"),
        ("limit", "f8"),  # paths that must cost more than this are dropped
        ("least_cost_per_m", "f8"),  # of any edge
        ("goal_cost_per_m", "f8"),  # assumed for the rest of the way; a caller may raise it
        ("extra_cost_per_m", "f8"),  # the least that the caller adds to each edge's own cost
        ("wanted", "i8"),  # the `road_bit` of each road on which a path may end; all, unless the caller says
        ("rivals", "?"),  # whether paths from different origins have met
    ],
    align=True,
)


class Graph(NamedTuple):
    """A network's costs and the working memory of one search at a time: one per thread."""

    edges: Records
    turns: Records
    queue: Records
    search: Records  # one record

    def fresh_copy(self) -> "Graph":
        edges = self.edges.copy()
        edges["reached_in"] = 0
        return Graph(edges, self.turns, np.empty_like(self.queue), self.search.copy())


def build_graph(network: Network, edge_cost: Floats, turn_cost: Floats) -> Graph:
    """An infinite cost closes an edge or a turn."""
    edges, turns = np.zeros(network.edge_count, EDGE), np.empty(len(turn_cost), TURN)
    ends = network.edge_start_point()
    edges["x"], edges["y"] = network.point_xy[ends].T
    edges["end_x"], edges["end_y"] = network.point_xy[ends.reshape(-1, 2)[:, ::-1].ravel()].T
    edges["cost"], edges["length"] = edge_cost, network.road_length.repeat(2)
    edges["seconds"] = (network.road_length / network.road_speed).repeat(2)
    edges["first_turn"], edges["end_turn"] = network.edge_first_turn[:-1], network.edge_first_turn[1:]
    turns["to_edge"], turns["cost"] = network.turn_to_edge, turn_cost
    turns["cost"][np.isinf(edge_cost)[network.turn_to_edge]] = np.inf
    search = np.zeros(1, SEARCH)
    search["least_cost_per_m"] = np.min(edge_cost / edges["length"], initial=1e9)
    # An edge is queued once for each turn onto it, and a few more times as a start.
    return Graph(edges, turns, np.empty(len(turns) + 1024, QUEUED), search)


class Router:
    """Cheapest legal paths. By default the cost is seconds at each road's speed, with no U-turns."""

    def __init__(
        self, network: Network, edge_cost: Floats | None = None, turn_cost: Floats | None = None
    ) -> None:
        if edge_cost is None:
            edge_cost = (network.road_length / network.road_speed).repeat(2)
        if turn_cost is None:
            turn_cost = np.where(network.turn_angle == 180, np.inf, 0.0)
        self.graph = build_graph(
            network,
            np.where(network.edge_allowed, edge_cost, np.inf),
            np.where(network.turn_banned, np.inf, turn_cost),
        )

    def path(self, from_edge: int, to_edge: int) -> Ints:
        """The edges driven, both ends included. Empty if there is no way."""
        if not (0 <= from_edge < len(self.graph.edges) and 0 <= to_edge < len(self.graph.edges)):
            raise IndexError(f"edges are numbered 0 to {len(self.graph.edges) - 1}")
        return cheapest_path(self.graph, int(from_edge), int(to_edge))


@kernel
def cheapest_path(graph: Graph, from_edge: int, to_edge: int) -> Ints:
    open_search(graph, graph.edges[to_edge].x, graph.edges[to_edge].y, 0.0, math.inf)
    offer(graph, from_edge, NO_EDGE, 0.0)
    edge = settle_next(graph)
    while edge not in (to_edge, NO_EDGE):
        offer_turns(graph, edge, edge, graph.edges[edge].cost_so_far + graph.edges[edge].cost)
        edge = settle_next(graph)
    path = np.empty(count_path(graph, edge), np.int32)
    write_path(graph, edge, path, len(path))
    return path


@inline
def open_search(graph: Graph, goal_x: float, goal_y: float, goal_radius: float, limit: float) -> None:
    search = graph.search[0]
    search.number += 1
    search.queued, search.rivals, search.goal_cost_per_m = 0, False, search.least_cost_per_m
    search.goal_x, search.goal_y, search.goal_radius, search.limit = goal_x, goal_y, goal_radius, limit
    search.extra_cost_per_m, search.wanted = 0.0, -1


@inline
def road_bit(edge: int) -> int:
    return 1 << ((edge >> 1) & 63)


@inline
def cost_to_goal(graph: Graph, x: float, y: float) -> float:
    search = graph.search[0]
    distance = math.sqrt((x - search.goal_x) ** 2 + (y - search.goal_y) ** 2)
    return search.goal_cost_per_m * max(0.0, distance - search.goal_radius)


@inline
def offer(graph: Graph, edge: int, previous: int, cost: float) -> None:
    """Start a path at `edge`. `previous` is negative, and names its origin."""
    priority = cost + cost_to_goal(graph, graph.edges[edge].x, graph.edges[edge].y)
    if priority < graph.search[0].limit:
        _relax(graph, edge, previous, previous, cost, priority)


@inline
def offer_turns(graph: Graph, edge: int, previous: int, cost_at_end: float) -> None:
    """Go on from the end of `edge`. `previous` is that edge, or an origin if the path starts there."""
    record, limit = graph.edges[edge], graph.search[0].limit
    ahead = cost_to_goal(graph, record.end_x, record.end_y)
    if not cost_at_end + ahead < limit:
        return
    origin = previous if previous < 0 else record.origin
    for turn in range(record.first_turn, record.end_turn):
        cost, following = cost_at_end + graph.turns[turn].cost, graph.turns[turn].to_edge
        if cost + ahead < limit:
            priority = cost + (
                ahead if graph.search[0].wanted & road_bit(following) else _through(graph, following)
            )
            if priority < limit:
                _relax(graph, following, previous, origin, cost, priority)


@inline
def _through(graph: Graph, edge: int) -> float:
    """The cost to the goal by way of the edge's end, so that edges which lead away are never queued."""
    record = graph.edges[edge]
    own_cost = record.cost + graph.search[0].extra_cost_per_m * record.length
    return own_cost + cost_to_goal(graph, record.end_x, record.end_y)


@inline
def settle_next(graph: Graph) -> int:
    """The most promising edge, whose cheapest path is now known; NO_EDGE when none is within the limit."""
    search, top = graph.search[0], graph.queue[0]
    while search.queued > 0 and top.priority < search.limit:
        edge, cost_so_far = top.edge, top.cost_so_far
        _pop(graph)
        if cost_so_far == graph.edges[edge].cost_so_far:
            return edge
    return NO_EDGE


@inline
def count_path(graph: Graph, edge: int) -> int:
    count = 0
    while edge >= 0:
        count, edge = count + 1, graph.edges[edge].previous
    return count


@inline
def write_path(graph: Graph, edge: int, path: Ints, end: int) -> None:
    """Write the path to `edge` so that it finishes just before `path[end]`."""
    while edge >= 0:
        end -= 1
        path[end], edge = edge, graph.edges[edge].previous


@inline
def _relax(graph: Graph, edge: int, previous: int, origin: int, cost: float, priority: float) -> None:
    search, record, cost_so_far = graph.search[0], graph.edges[edge], np.float32(cost)
    if record.reached_in != search.number:
        record.reached_in, record.rival_cost = search.number, math.inf
    elif cost_so_far >= record.cost_so_far:
        if origin != record.origin and cost_so_far < record.rival_cost:
            record.rival_cost, record.rival_previous, search.rivals = cost_so_far, previous, True
        return
    elif origin != record.origin:
        record.rival_cost, record.rival_previous, search.rivals = record.cost_so_far, record.previous, True
    record.cost_so_far, record.previous, record.origin = cost_so_far, previous, origin
    _push(graph, priority, cost, edge)


@inline
def _push(graph: Graph, priority: float, cost_so_far: float, edge: int) -> None:
    queue, slot = graph.queue, graph.search[0].queued
    if slot == len(queue):
        return
    graph.search[0].queued += 1
    while slot > 0 and queue[(slot - 1) >> 1].priority > priority:
        queue[slot] = queue[(slot - 1) >> 1]
        slot = (slot - 1) >> 1
    queue[slot].priority, queue[slot].cost_so_far, queue[slot].edge = priority, cost_so_far, edge


@inline
def _pop(graph: Graph) -> None:
    queue, last = graph.queue, graph.search[0].queued - 1
    graph.search[0].queued = last
    slot, child = 0, 1
    while child < last:
        child += queue[child + 1].priority < queue[child].priority
        if queue[child].priority >= queue[last].priority:
            break
        queue[slot] = queue[child]
        slot, child = child, 2 * child + 1
    queue[slot] = queue[last]
