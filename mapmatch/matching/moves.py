"""How the car may have driven from one state to the next key's candidates, and what each way costs.

A move costs what its route costs beyond a straight drive between the keys, plus how badly it fits them.
"""

import math
from typing import NamedTuple

from mapmatch.matching.fixes import distance_between
from mapmatch.matching.lattice import Lattice, add_link
from mapmatch.matching.roads import Roads
from roadnets.arrays import Record
from roadnets.jit import inline, step
from roadnets.routing import NO_EDGE, offer_turns, open_search, settle_next, write_path

TURNED_ROUND = -2  # in place of NO_EDGE, at the start of a path that began with a U-turn in mid-road


class Move(NamedTuple):
    """What all the ways from one source to one key share."""

    source: int
    start_x: float  # the two keys
    start_y: float
    x: float
    y: float
    noise: float
    driven: float  # by the odometer
    seconds: float
    chord: float
    cost_per_m: float
    open_sky_cost_per_m: float
    straight_cost: float
    scale: float
    beam: float
    ceiling: float  # no total above this is of use


class Way(NamedTuple):
    cost: float  # of its edges and turns
    length: float
    seconds: float  # at the roads' speeds


@step
def link_source(
    roads: Roads, model: Record, lattice: Lattice, move: Move, first_target: int, end_target: int
) -> None:
    """Link the source to each target that it reaches within the beam."""
    graph, source = roads.graph, lattice.states[move.source]
    wanted, least_own_cost, radius = 0, math.inf, 0.0
    for number in range(first_target, end_target):
        target = lattice.states[number]
        if _cost_limit(lattice, move, target.own_cost) < 0:
            continue
        if target.edge >> 1 == source.edge >> 1:
            _link_on_same_road(roads, model, lattice, move, number)
            if target.edge == source.edge and target.offset >= source.offset:
                continue
        wanted |= _road_bit(target.edge)
        least_own_cost = min(least_own_cost, target.own_cost)
        radius = max(radius, distance_between(target, move))
    if not wanted:
        return
    open_search(graph, move.x, move.y, radius, _cost_limit(lattice, move, least_own_cost))
    graph.search[0].extra_cost_per_m = move.cost_per_m
    rest = roads.traits[source.edge].length - source.offset
    offer_turns(graph, source.edge, NO_EDGE, _part(roads, move, source.edge, rest).cost)
    back = _part(roads, move, source.edge ^ 1, source.offset).cost + _turn_round(roads, model, source.edge)
    if back < graph.search[0].limit:
        offer_turns(graph, source.edge ^ 1, TURNED_ROUND, back)
    edge = settle_next(graph)
    while edge != NO_EDGE:
        if wanted & _road_bit(edge):
            for number in range(first_target, end_target):
                if lattice.states[number].edge >> 1 == edge >> 1:
                    _link_by_search(roads, model, lattice, move, number, edge)
            graph.search[0].limit = _cost_limit(lattice, move, least_own_cost)
        offer_turns(graph, edge, edge, graph.edges[edge].cost_so_far + _edge_cost(roads, move, edge))
        edge = settle_next(graph)


@inline
def plan_move(model: Record, source: int, start: Record, end: Record, beam: float, ceiling: float) -> Move:
    seconds, chord = end.time - start.time, distance_between(start, end)
    detour = model.detour_m + model.detour_m_per_noise * end.noise + model.detour_m_per_s * seconds
    open_sky = model.open_sky_cost_per_m if end.after_silence else 0.0
    straight_cost = chord * (1 / detour + model.cost_per_s / model.usual_speed + open_sky / 2)
    scale = 1 / (1 + chord / model.long_move_m)
    driven = end.odometer - start.odometer
    return Move(
        source,
        start.x,
        start.y,
        end.x,
        end.y,
        end.noise,
        driven,
        seconds,
        chord,
        1 / detour,
        open_sky,
        straight_cost,
        scale,
        beam,
        ceiling,
    )


@inline
def _cost_limit(lattice: Lattice, move: Move, own_cost: float) -> float:
    """The dearest route that could still bring a target with this cost of its own within the beam."""
    worst_total = min(lattice.used[0].best + move.beam, move.ceiling)
    return (worst_total - lattice.states[move.source].total - own_cost) / move.scale + move.straight_cost


@inline
def _road_bit(edge: int) -> int:
    return 1 << ((edge >> 1) & 63)


@inline
def _edge_cost(roads: Roads, move: Move, edge: int) -> float:
    cost_per_m = move.cost_per_m
    if move.open_sky_cost_per_m > 0 and not roads.traits[edge].tunnel:
        cost_per_m += move.open_sky_cost_per_m
    return roads.graph.edges[edge].cost + cost_per_m * roads.graph.edges[edge].length


@inline
def _part(roads: Roads, move: Move, edge: int, length: float) -> Way:
    share = length / roads.traits[edge].length
    return Way(share * _edge_cost(roads, move, edge), length, share * roads.traits[edge].seconds)


@inline
def _turn_round(roads: Roads, model: Record, edge: int) -> float:
    dearer_way_back = max(0.0, roads.traits[edge ^ 1].start_cost - roads.traits[edge].start_cost)
    return model.mid_road_turn_cost + dearer_way_back


@inline
def _link_on_same_road(roads: Roads, model: Record, lattice: Lattice, move: Move, number: int) -> None:
    source, target = lattice.states[move.source], lattice.states[number]
    turned = target.edge != source.edge
    advance = (roads.traits[source.edge].length - target.offset if turned else target.offset) - source.offset
    way = _part(roads, move, target.edge, abs(advance))
    if turned:
        way = Way(way.cost + _turn_round(roads, model, source.edge), way.length, way.seconds)
    elif advance < 0:  # noise, not driving: a standing car seems to slip backwards
        way = Way(way.cost + model.backward_cost * way.length / move.noise, 0.0, 0.0)
    if _link(model, lattice, move, number, way):
        _reserve_path(lattice, target, turned)
        if turned:
            lattice.path_edges[target.path_start] = target.edge


@step
def _link_by_search(
    roads: Roads, model: Record, lattice: Lattice, move: Move, number: int, edge: int
) -> None:
    """`edge` was just settled: the target is on it, or the car turns round on it to face the target's way."""
    graph, source, target = roads.graph, lattice.states[move.source], lattice.states[number]
    turned = target.edge != edge
    last = _part(roads, move, edge, roads.traits[edge].length - target.offset if turned else target.offset)
    cost = graph.edges[edge].cost_so_far + last.cost + (_turn_round(roads, model, edge) if turned else 0.0)
    if not cost < _cost_limit(lattice, move, target.own_cost):
        return
    length, seconds, count, earlier = last.length, last.seconds, 1, graph.edges[edge].previous
    while earlier >= 0:
        length, seconds = length + roads.traits[earlier].length, seconds + roads.traits[earlier].seconds
        count, earlier = count + 1, graph.edges[earlier].previous
    turned_first = earlier == TURNED_ROUND
    first = _part(
        roads,
        move,
        source.edge,
        source.offset if turned_first else roads.traits[source.edge].length - source.offset,
    )
    way = Way(cost, length + first.length, seconds + first.seconds)
    if _has_room(lattice, count) and _link(model, lattice, move, number, way):
        _reserve_path(lattice, target, turned_first + count + turned)
        lattice.path_edges[target.path_start] = source.edge ^ 1
        lattice.path_edges[target.path_start + target.path_count - 1] = target.edge
        write_path(graph, edge, lattice.path_edges, target.path_start + turned_first + count)


@inline
def _has_room(lattice: Lattice, count: int) -> bool:
    """If not, the decoder makes more and builds the layer again."""
    if lattice.used[0].path_edges + count + 1024 < len(lattice.path_edges):
        return True
    lattice.used[0].starved = True
    return False


@inline
def _reserve_path(lattice: Lattice, target: Record, count: int) -> None:
    target.path_start, target.path_count, target.joined = lattice.used[0].path_edges, count, True
    lattice.used[0].path_edges += count


@inline
def _link(model: Record, lattice: Lattice, move: Move, number: int, way: Way) -> bool:
    source, target = lattice.states[move.source], lattice.states[number]
    if not way.cost < _cost_limit(lattice, move, target.own_cost):
        return False
    cost = move.scale * (way.cost - move.straight_cost) + _misfit(model, move, source, target, way)
    return add_link(lattice, move.source, number, cost)


@inline
def _misfit(model: Record, move: Move, source: Record, target: Record, way: Way) -> float:
    shortfall = model.shortfall_cost * move.cost_per_m * max(0.0, move.chord - way.length)
    return shortfall + _drift(model, move, source, target) + _pace(model, move, way)


@inline
def _drift(model: Record, move: Move, source: Record, target: Record) -> float:
    """Position error changes slowly, so the right road keeps its offset from the fixes."""
    east = (move.x - target.x) - (move.start_x - source.x)
    north = (move.y - target.y) - (move.start_y - source.y)
    renewed = move.seconds / (move.seconds + model.drift_s)
    spread = (east**2 + north**2) / (move.noise**2 * (model.drift_floor + renewed))
    return model.drift_cost * (1 - renewed) * 3 * spread / (spread + 6)


@inline
def _pace(model: Record, move: Move, way: Way) -> float:
    """Whether the way fits the time taken, and the distance that the measured speeds add up to."""
    slack = 3 * move.noise
    road_speed = way.length / max(way.seconds, 1e-6)
    # Maps can be wrong about speeds, so the speed that the fixes themselves show is always believed.
    reach = max(road_speed * (move.seconds + 1), min(move.chord, 55 * (move.seconds + 1)))
    cost = model.speeding_cost * max(0.0, (way.length - slack) / (model.speeding_ratio * reach + 1) - 1)
    cost += (
        model.idle_cost
        * max(0.0, 1 - way.seconds / (model.idle_share * move.seconds + 1e-6))
        * (move.seconds / (move.seconds + 20))
    )
    driven = move.driven
    if not math.isnan(driven):
        error = abs(way.length - driven) / (move.noise + 0.1 * move.seconds**1.5 + 0.03 * driven)
        cost += model.odometer_cost * 4 * error**2 / (error**2 + 8)
    return cost
