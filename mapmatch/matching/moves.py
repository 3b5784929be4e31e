"""Find how the car may have driven from earlier states to a key's candidates, and link them.

One search serves all the sources that were seen at the same key. It finds the cheapest way into each
target, and wherever that way met one from another source, the runner-up too.
"""

import math
from typing import NamedTuple

from mapmatch.matching.lattice import Lattice, add_link, has_room
from mapmatch.matching.misfit import Move, Way, follow_drift, keep_drift, longest_way, plan_move, way_cost
from mapmatch.matching.roads import Roads
from roadnets.arrays import Record
from roadnets.jit import inline, step
from roadnets.routing import NO_EDGE, offer_turns, open_search, road_bit, settle_next


class Task(NamedTuple):
    """The states to link, and how far to look."""

    first_source: int
    end_source: int
    first_target: int
    end_target: int
    slack: float  # above the layer's best total
    ceiling: float  # no total above this is of use
    base: float  # a total near the sources', taken off so that the search's 32 bits suffice


@step
def link_sources(
    roads: Roads, model: Record, lattice: Lattice, task: Task, start: Record, key: Record
) -> None:
    move = plan_move(model, start, key)
    if move.chord > longest_way(move) + 4 * (model.radius_m + model.radius_per_noise * key.noise):
        return  # the search would cover the map to learn that no car is so fast
    _link_on_same_roads(roads, model, lattice, task, move)
    wanted, least_own_cost = _aim_search(roads, model, lattice, task, move, key)
    if not wanted:
        return
    graph = roads.graph
    for source in range(task.first_source, task.end_source):
        _offer_source(roads, lattice, task, move, source)
    edge = settle_next(graph)
    while edge != NO_EDGE:
        if wanted & road_bit(edge):
            for target in range(task.first_target, task.end_target):
                if lattice.states[target].edge >> 1 == edge >> 1:
                    _link_by_path(roads, model, lattice, task, move, target, edge, NO_EDGE)
            graph.search[0].limit = _cost_limit(lattice, task, move, least_own_cost)
        _go_on(roads, move, edge, edge, graph.edges[edge].cost_so_far + _edge_cost(roads, move, edge))
        edge = settle_next(graph)
    if graph.search[0].rivals:
        _link_runners_up(roads, model, lattice, task, move)


@inline
def _cost_limit(lattice: Lattice, task: Task, move: Move, own_cost: float) -> float:
    """The dearest head start and route that could still be of use to a target with this cost of its own."""
    # Over many kilometres, the full slack would buy a search of the whole map.
    worst_total = min(lattice.used[0].best + task.slack * min(4 * move.scale, 1.0), task.ceiling)
    return (worst_total - task.base - own_cost) / move.scale + move.straight_cost


@inline
def _head_start(lattice: Lattice, task: Task, move: Move, source: int) -> float:
    return (lattice.states[source].total - task.base) / move.scale


@inline
def _edge_cost(roads: Roads, move: Move, edge: int) -> float:
    cost_per_m = move.cost_per_m
    if move.open_sky_cost_per_m > 0 and not roads.traits[edge].tunnel:
        cost_per_m += move.open_sky_cost_per_m
    return roads.graph.edges[edge].cost + cost_per_m * roads.graph.edges[edge].length


@inline
def _go_on(roads: Roads, move: Move, edge: int, previous: int, cost_at_end: float) -> None:
    is_junction = roads.graph.edges[edge].end_turn - roads.graph.edges[edge].first_turn > 2
    offer_turns(roads.graph, edge, previous, cost_at_end + is_junction * move.junction_cost)


@inline
def _part(roads: Roads, move: Move, edge: int, length: float) -> Way:
    share = length / roads.graph.edges[edge].length
    return Way(share * _edge_cost(roads, move, edge), length, share * roads.graph.edges[edge].seconds)


@inline
def _rest(roads: Roads, state: Record) -> float:
    return max(0.0, roads.graph.edges[state.edge].length - state.offset)


@inline
def _turn_round(roads: Roads, move: Move, edge: int) -> float:
    dearer_way_back = max(0.0, roads.traits[edge ^ 1].start_cost - roads.traits[edge].start_cost)
    return move.turn_round_cost + dearer_way_back


@inline
def _link_on_same_roads(roads: Roads, model: Record, lattice: Lattice, task: Task, move: Move) -> None:
    for source_number in range(task.first_source, task.end_source):
        for number in range(task.first_target, task.end_target):
            source, target = lattice.states[source_number], lattice.states[number]
            if source.edge >> 1 != target.edge >> 1:
                continue
            turned = target.edge != source.edge
            advance = (_rest(roads, target) if turned else target.offset) - source.offset
            way = _part(roads, move, target.edge, abs(advance))
            if turned:
                way = Way(way.cost + _turn_round(roads, move, source.edge), way.length, way.seconds)
            elif advance < 0:  # noise, not driving: a standing car seems to slip backwards
                way = Way(way.cost + model.backward_cost * way.length / move.noise, 0.0, 0.0)
            if has_room(lattice, 1) and _link(model, lattice, task, move, source_number, number, way):
                _reserve_path(lattice, target, int(turned))
                lattice.path_edges[target.path_start] = target.edge


@inline
def _aim_search(
    roads: Roads, model: Record, lattice: Lattice, task: Task, move: Move, key: Record
) -> tuple[int, float]:
    """Open a search towards the targets. Return a bit for each one's road, and their least cost."""
    wanted, least_own_cost, head_start = 0, math.inf, -math.inf
    # Assuming the speed that the keys show, and not the map's highest, keeps a long search narrow.
    speed = max(model.search_speed, model.search_haste * move.chord / (move.seconds + 1))
    per_m = max(model.cost_per_s / speed, roads.graph.search[0].least_cost_per_m) + move.cost_per_m
    per_m *= model.search_greed
    for number in range(task.first_target, task.end_target):
        target = lattice.states[number]
        if _cost_limit(lattice, task, move, target.own_cost) > 0:
            wanted, least_own_cost = wanted | road_bit(target.edge), min(least_own_cost, target.own_cost)
            head_start = max(head_start, target.distance * per_m - target.own_cost / move.scale)
    radius = (head_start + least_own_cost / move.scale) / per_m
    open_search(roads.graph, key.x, key.y, radius, _cost_limit(lattice, task, move, least_own_cost))
    search = roads.graph.search[0]
    search.goal_cost_per_m, search.extra_cost_per_m, search.wanted = per_m, move.cost_per_m, wanted
    return wanted, least_own_cost


@inline
def _offer_source(roads: Roads, lattice: Lattice, task: Task, move: Move, number: int) -> None:
    """An origin tells the source, and whether the car first turned round in mid-road."""
    source, origin = lattice.states[number], -1 - 2 * (number - task.first_source)
    head_start = _head_start(lattice, task, move, number)
    onward = _part(roads, move, source.edge, _rest(roads, source)).cost
    _go_on(roads, move, source.edge, origin, head_start + onward)
    if head_start + move.turn_round_cost + 0.5 * move.straight_cost < roads.graph.search[0].limit:
        back = _part(roads, move, source.edge ^ 1, source.offset).cost + _turn_round(roads, move, source.edge)
        _go_on(roads, move, source.edge ^ 1, origin - 1, head_start + back)


@inline
def _link_runners_up(roads: Roads, model: Record, lattice: Lattice, task: Task, move: Move) -> None:
    edges = roads.graph.edges
    for target in range(task.first_target, task.end_target):
        fork = last = lattice.states[target].edge
        if edges[last].reached_in == roads.graph.search[0].number:
            while fork >= 0:
                if edges[fork].rival_cost < math.inf:
                    _link_by_path(roads, model, lattice, task, move, target, last, fork)
                fork = edges[fork].previous


@inline
def _step_back(roads: Roads, edge: int, fork: int) -> tuple[int, int]:
    """The edge before, taking the runner-up's way once, at the fork."""
    record = roads.graph.edges[edge]
    return (record.rival_previous, NO_EDGE) if edge == fork else (record.previous, fork)


@step
def _link_by_path(
    roads: Roads, model: Record, lattice: Lattice, task: Task, move: Move, number: int, edge: int, fork: int
) -> None:
    """The search reached `edge`: the target is on it, or on its opposite after a U-turn."""
    edges, target = roads.graph.edges, lattice.states[number]
    turned = target.edge != edge
    last = _part(roads, move, edge, _rest(roads, target) if turned else target.offset)
    cost = edges[edge].cost_so_far + last.cost + (_turn_round(roads, move, edge) if turned else 0.0)
    if fork != NO_EDGE:
        cost += edges[fork].rival_cost - edges[fork].cost_so_far
    if not cost < _cost_limit(lattice, task, move, target.own_cost):
        return
    length, seconds, count = last.length, last.seconds, 1
    earlier, unused_fork = _step_back(roads, edge, fork)
    while earlier >= 0:
        length, seconds, count = length + edges[earlier].length, seconds + edges[earlier].seconds, count + 1
        earlier, unused_fork = _step_back(roads, earlier, unused_fork)
    source_number, turned_first = task.first_source + ((-1 - earlier) >> 1), (-1 - earlier) & 1
    source = lattice.states[source_number]
    first = _part(roads, move, source.edge, source.offset if turned_first else _rest(roads, source))
    cost -= _head_start(lattice, task, move, source_number)
    way = Way(cost, length + first.length, seconds + first.seconds)
    if has_room(lattice, count + 2) and _link(model, lattice, task, move, source_number, number, way):
        _reserve_path(lattice, target, turned_first + count + turned)
        path, start = lattice.path_edges, target.path_start
        path[start], path[start + target.path_count - 1] = source.edge ^ 1, target.edge
        for i in range(start + turned_first + count - 1, start + turned_first - 1, -1):
            path[i] = edge
            edge, fork = _step_back(roads, edge, fork)


@inline
def _reserve_path(lattice: Lattice, target: Record, count: int) -> None:
    target.path_start, target.path_count, target.joined = lattice.used[0].path_edges, count, True
    lattice.used[0].path_edges += count


@inline
def _link(
    model: Record, lattice: Lattice, task: Task, move: Move, source: int, target: int, way: Way
) -> bool:
    limit = _cost_limit(lattice, task, move, lattice.states[target].own_cost)
    if not _head_start(lattice, task, move, source) + way.cost < limit:
        return False
    drift = follow_drift(model, move, lattice.states[source], lattice.states[target])
    cheapest = add_link(lattice, source, target, way_cost(model, move, way) + drift.cost)
    if cheapest:
        keep_drift(lattice.states[target], drift)
    return cheapest
