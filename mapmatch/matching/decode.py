"""The `route` decoder: the most likely sequence of states, one for each key.

A key's layer holds an off-road state, a state that skips the key as an outlier, and its candidates on roads.
The first two are never pruned, so the search cannot lose a trace. The beam is narrow; when the best path
meets a surprise, the search goes back a few keys and comes through again with a wide one.
"""

import math

import numpy as np

from mapmatch.matching.calibration import look_up_cost
from mapmatch.matching.keys import angle_between, distance_scale
from mapmatch.matching.lattice import (
    LINK,
    START,
    STATE,
    USED,
    Lattice,
    add_link,
    add_state,
    cheapest_state,
    find_regrets,
    prune,
)
from mapmatch.matching.moves import link_source, plan_move
from mapmatch.matching.roads import Roads
from roadnets.arrays import Floats, Ints, Record, Records
from roadnets.index import find_feet
from roadnets.jit import allocating, doubled, inline, step
from roadnets.routing import NO_EDGE

MAX_FEET = 48
MAX_RADIUS_M = 500.0
OFF_ROAD, SKIPPED, FIRST_CANDIDATE = 0, 1, 2  # a layer's order
_LAYER = FIRST_CANDIDATE + 2 * MAX_FEET
_MAX_SOURCES = 24
_LAYER_LINKS = (3 * _MAX_SOURCES + 5) * _LAYER
_REWIND_KEYS, _WIDE_KEYS_AFTER = 8, 2


@allocating
def decode(roads: Roads, model: Record, table: Floats, keys: Records, feet: Records) -> Lattice:
    """Set each key's `chosen` state. `keys` has one record to spare at its end."""
    size = 8 * len(keys) + 4 * _LAYER
    lattice = Lattice(
        np.empty(size, STATE),
        np.empty(size + _LAYER_LINKS, LINK),
        np.empty(4 * size + 2048, np.int32),
        np.zeros(1, USED),
    )
    scratch = np.empty(_LAYER, np.int64)
    keys[0].first_state = keys[0].first_link = keys[0].first_path_edge = 0
    done, wide_until = 0, -1
    while True:
        done, wide_until = _advance(roads, model, table, keys, lattice, feet, scratch, done, wide_until)
        if done == len(keys) - 1:
            break
        lattice = Lattice(
            doubled(lattice.states), doubled(lattice.links), doubled(lattice.path_edges), lattice.used
        )
    state = find_regrets(lattice, keys[done - 1].first_state)
    for i in range(done - 1, -1, -1):
        keys[i].chosen, state = state, lattice.states[state].previous
    return lattice


@inline
def search_radius(model: Record, noise: float, wide: bool) -> float:
    if not math.isnan(model.given_radius_m):
        return model.given_radius_m
    return min((model.radius_m + model.radius_per_noise * noise) * (1.7 if wide else 1.0), MAX_RADIUS_M)


@step
def _advance(
    roads: Roads,
    model: Record,
    table: Floats,
    keys: Records,
    lattice: Lattice,
    feet: Records,
    scratch: Ints,
    done: int,
    wide_until: int,
) -> tuple[int, int]:
    """Build layers until all are done or the lattice is full."""
    used = lattice.used[0]
    while done < len(keys) - 1:
        key, wide = keys[done], done <= wide_until
        used.states, used.links, used.path_edges = key.first_state, key.first_link, key.first_path_edge
        used.best, used.starved = math.inf, False
        if used.states + _LAYER > len(lattice.states) or used.links + _LAYER_LINKS > len(lattice.links):
            break
        surprise = _build_layer(roads, model, table, keys, done, wide, lattice, feet, scratch)
        if used.starved or used.path_edges + 1024 > len(lattice.path_edges):
            break
        following = keys[done + 1]
        following.first_state, following.first_link = used.states, used.links
        following.first_path_edge = used.path_edges
        if surprise > model.surprise and not wide:
            done, wide_until = max(done - _REWIND_KEYS, wide_until + 1), done + _WIDE_KEYS_AFTER
        else:
            if surprise > model.surprise:
                wide_until = max(wide_until, done + _WIDE_KEYS_AFTER)
            done += 1
    return done, wide_until


@step
def _build_layer(
    roads: Roads,
    model: Record,
    table: Floats,
    keys: Records,
    number: int,
    wide: bool,
    lattice: Lattice,
    feet: Records,
    scratch: Ints,
) -> float:
    """Return how much the cheapest path rose in cost: infinitely, if it is no longer on a road."""
    key, states, used = keys[number], lattice.states, lattice.used[0]
    first, beam = key.first_state, model.wide_beam if wide else model.beam
    off_road = add_state(lattice, model.off_road_cost * key.weight)
    skipped = add_state(lattice, model.outlier_cost * key.weight)
    for state in states[off_road : skipped + 1]:
        state.edge, state.seen_at, state.joined = NO_EDGE, number, False
    before = keys[max(number - 1, 0)].first_state
    wrong_ways = wide or _any_wrong_way(roads, lattice, before, first)
    _add_candidates(roads, model, table, key, number, wide, wrong_ways, beam, lattice, feet)
    if number == 0:
        add_link(lattice, START, off_road, 0.0)
        _link_afresh(roads, lattice, START, 0.0, first, beam)
        total_before = 0.0
    else:
        total_before = states[cheapest_state(lattice, before, first)].total
        on_road = cheapest_state(lattice, before + SKIPPED, first)
        leave = states[on_road].total + model.leave_road_cost
        ceiling = min(leave, states[before + OFF_ROAD].total) + model.leave_road_cost + beam
        _link_by_road(roads, model, keys, number, beam, ceiling, lattice, scratch)
        _link_skip(model, lattice, on_road, skipped, on_road == before + SKIPPED)
        if leave < states[before + OFF_ROAD].total:
            add_link(lattice, on_road, off_road, model.leave_road_cost)
            _link_afresh(roads, lattice, on_road, 2 * model.leave_road_cost, first, beam)
        else:
            add_link(lattice, before + OFF_ROAD, off_road, 0.0)
            _link_afresh(roads, lattice, before + OFF_ROAD, model.leave_road_cost, first, beam)
    prune(lattice, first, key.first_link, FIRST_CANDIDATE, beam, scratch)
    if cheapest_state(lattice, first, used.states) < first + FIRST_CANDIDATE:
        return math.inf
    return used.best - total_before


@inline
def _any_wrong_way(roads: Roads, lattice: Lattice, first: int, end: int) -> bool:
    found = False
    for i in range(first + FIRST_CANDIDATE, end):
        found |= roads.traits[lattice.states[i].edge].wrong_way
    return found


@inline
def _add_candidates(
    roads: Roads,
    model: Record,
    table: Floats,
    key: Record,
    number: int,
    wide: bool,
    wrong_ways: bool,
    beam: float,
    lattice: Lattice,
    feet: Records,
) -> None:
    for i in range(find_feet(roads.cells, key.x, key.y, search_radius(model, key.noise, wide), feet)):
        foot = feet[i]
        forward_angle = angle_between(key.heading, foot.bearing)
        for backward in range(2):
            edge = 2 * foot.road + backward
            traits = roads.traits[edge]
            if (traits.wrong_way and not wrong_ways) or traits.start_cost == math.inf:
                continue
            angle = (180 - forward_angle if backward else forward_angle) * key.heading_scale
            cost = look_up_cost(table, foot.distance * distance_scale(key.noise), angle)
            if traits.tunnel and not key.dead_reckoned:
                cost += model.tunnel_cost
            state = lattice.states[add_state(lattice, cost * key.weight)]
            along = min(foot.along, traits.length)
            state.edge, state.offset = edge, traits.length - along if backward else along
            state.x, state.y, state.seen_at = foot.x, foot.y, number


@inline
def _link_by_road(
    roads: Roads,
    model: Record,
    keys: Records,
    number: int,
    beam: float,
    ceiling: float,
    lattice: Lattice,
    sources: Ints,
) -> None:
    """The cheapest sources go first, so that what they find cuts the others' searches short."""
    states, key, before = lattice.states, keys[number], keys[number - 1].first_state
    count = 0
    for source in range(before + SKIPPED, key.first_state):
        if states[source].total < ceiling:
            slot, count = count, count + 1
            while slot > 0 and states[sources[slot - 1]].total > states[source].total:
                sources[slot], slot = sources[slot - 1], slot - 1
            sources[slot] = source
    first_target, end_target = key.first_state + FIRST_CANDIDATE, lattice.used[0].states
    for i in range(min(count, _MAX_SOURCES)):
        source = sources[i]
        own_beam = model.outlier_beam if source == before + SKIPPED and beam < model.wide_beam else beam
        move = plan_move(model, source, keys[states[source].seen_at], key, own_beam, ceiling)
        link_source(roads, model, lattice, move, first_target, end_target)


@inline
def _link_skip(model: Record, lattice: Lattice, source: int, skipped: int, skipping: bool) -> None:
    """The car stays where the best state last saw it."""
    seen, state = lattice.states[source], lattice.states[skipped]
    if seen.total < math.inf:
        add_link(lattice, source, skipped, 0.0 if skipping else model.outlier_start_cost)
        state.edge, state.offset, state.x, state.y = seen.edge, seen.offset, seen.x, seen.y
        state.seen_at, state.joined, state.path_count = seen.seen_at, True, 0


@inline
def _link_afresh(roads: Roads, lattice: Lattice, source: int, cost: float, first: int, beam: float) -> None:
    """Start a new piece of route at any candidate."""
    total = cost + (0.0 if source == START else lattice.states[source].total)
    for number in range(first + FIRST_CANDIDATE, lattice.used[0].states):
        state = lattice.states[number]
        start_cost = roads.traits[state.edge].start_cost
        if total + start_cost + state.own_cost < min(state.total, lattice.used[0].best + beam):
            add_link(lattice, source, number, cost + start_cost)
            state.joined = False
