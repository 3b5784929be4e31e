"""The `route` decoder: the most likely sequence of states, one for each key.

A key's layer holds an off-road state, its candidates on roads, and states that skip the key as an outlier.
The off-road state and the best skip are never pruned, so the search cannot lose a trace. The beam is narrow:
when the best path meets a surprise, the search goes back a few keys and comes through again with a wide one.
"""

import math
from typing import NamedTuple

import numpy as np

from mapmatch.matching.calibration import look_up_cost
from mapmatch.matching.fixes import distance_between
from mapmatch.matching.keys import angle_between, distance_scale
from mapmatch.matching.lattice import (
    LINK,
    SPARE,
    START,
    STATE,
    USED,
    Lattice,
    add_link,
    add_state,
    cheapest_state,
    find_regrets,
    has_room,
    prune,
)
from mapmatch.matching.misfit import forget_drift
from mapmatch.matching.moves import Task, link_sources
from mapmatch.matching.roads import Roads
from roadnets.arrays import Floats, Ints, Record, Records
from roadnets.index import MAX_RADIUS_M, find_feet
from roadnets.jit import allocating, doubled, inline, step
from roadnets.routing import NO_EDGE

MAX_FEET = 48  # the nearest places on roads that a key considers
_MAX_NEW_SKIPS, _MAX_SKIPS = 3, 16
_USUAL_OUTLIER_RUN = 8  # keys; a longer run is ever more likely to be off the map
_REWIND_KEYS, _REWIND_S = 8, 30.0
_FAR_KEYS, _FAR_S = 100, 300.0  # when the wide beam is lost too
_AS_EXPECTED, _SURPRISED, _LOST = 0, 1, 2


_PROGRESS = np.dtype([("done", "i8"), ("wide_until", "i8"), ("far_until", "i8")], align=True)


class Decoding(NamedTuple):
    keys: Records  # with one to spare at the end
    table: Floats
    feet: Records
    scratch: Ints


@allocating
def decode(roads: Roads, model: Record, table: Floats, keys: Records, feet: Records) -> Lattice:
    """Set each key's `chosen` state."""
    size = 5 * len(keys) + 2 * SPARE
    states, links, path_edges = np.empty(size, STATE), np.empty(2 * size, LINK), np.empty(4 * size, np.int32)
    used, progress = np.empty(1, USED), np.empty(1, _PROGRESS)
    job = Decoding(keys, table, feet, np.empty(SPARE, np.int64))
    keys[0].first_state = keys[0].first_link = keys[0].first_path_edge = 0
    progress[0].done, progress[0].wide_until, progress[0].far_until = 0, -1, -1
    while not _advance(roads, model, job, Lattice(states, links, path_edges, used), progress[0]):
        states, links, path_edges = doubled(states), doubled(links), doubled(path_edges)
    lattice = Lattice(states, links, path_edges, used)
    state = find_regrets(lattice, keys[len(keys) - 2].first_state)
    for i in range(len(keys) - 2, -1, -1):
        keys[i].chosen, state = state, states[state].previous
    return lattice


@step
def _advance(roads: Roads, model: Record, job: Decoding, lattice: Lattice, progress: Record) -> bool:
    """Build layers until all are done, which is true, or the lattice is full."""
    keys, used = job.keys, lattice.used[0]
    while progress.done < len(keys) - 1:
        key, following = keys[progress.done], keys[progress.done + 1]
        used.states, used.links, used.path_edges = key.first_state, key.first_link, key.first_path_edge
        used.best, used.starved = math.inf, False
        if used.states + SPARE > len(lattice.states) or not has_room(lattice, 0):
            return False
        outcome = _build_layer(
            roads, model, job, lattice, progress.done, progress.done <= progress.wide_until
        )
        if used.starved:
            return False
        following.first_state, following.first_link = used.states, used.links
        following.first_path_edge = used.path_edges
        _move_on(keys, progress, outcome)
    return True


@inline
def _move_on(keys: Records, progress: Record, outcome: int) -> None:
    """To the next key, or back. No key is built more than three times."""
    done = progress.done
    progress.done += 1
    if outcome == _AS_EXPECTED:
        return
    if done > progress.wide_until:
        progress.done = _rewind(keys, done, max(progress.wide_until + 1, done - _REWIND_KEYS), _REWIND_S)
    elif outcome == _LOST and done > progress.far_until:
        progress.done = _rewind(keys, done, max(progress.far_until + 1, done - _FAR_KEYS), _FAR_S)
        progress.far_until = done
    progress.wide_until = max(progress.wide_until, done + 1)


@inline
def _rewind(keys: Records, surprise: int, earliest: int, seconds: float) -> int:
    back = surprise - 1
    while back > earliest and keys[surprise].time - keys[back].time < seconds:
        back -= 1
    return max(back, earliest)


@inline
def _build_layer(
    roads: Roads, model: Record, job: Decoding, lattice: Lattice, number: int, wide: bool
) -> int:
    """Lost if the best path breaks here; surprised if it skips the key, or its cost rises too much."""
    key, earlier, states, used = (
        job.keys[number],
        job.keys[max(number - 1, 0)],
        lattice.states,
        lattice.used[0],
    )
    first, before, beam = key.first_state, earlier.first_state, model.wide_beam if wide else model.beam
    off_road = states[add_state(lattice, model.off_road_cost * key.weight)]
    off_road.edge, off_road.seen_at, off_road.joined = NO_EDGE, number, False
    _add_candidates(
        roads, model, job, lattice, number, wide, wide or _any_wrong_way(roads, lattice, before, first)
    )
    source, cost, expected, was_on_road = START, 0.0, model.surprise, False
    if number > 0:
        best = cheapest_state(lattice, before, first)
        expected += states[best].total + model.surprise_per_m * distance_between(earlier, key)
        was_on_road = best != before
        leaves = states[best].total + model.leave_road_cost < states[before].total
        source, cost = (best, model.leave_road_cost) if leaves else (before, 0.0)
        ceiling = (
            states[source].total + cost + model.leave_road_cost + model.beam
            if wide
            else expected + model.beam / 2
        )
        _link_by_road(roads, model, job.keys, lattice, number, wide, ceiling, states[best].total)
    add_link(lattice, source, first, cost if number else model.leave_road_cost / 2 + model.start_margin)
    if number > 1 or source not in (START, before):
        cost += model.leave_road_cost
    if number == 1:  # a first key that leads nowhere is an outlier, with no road behind it to skip from
        source, cost = before, cost + states[source].total - states[before].total
    _link_afresh(roads, model, lattice, key, source, cost, beam)
    prune(lattice, first, key.first_link, 1, beam, job.scratch)
    _add_skips(model, lattice, key, before, number, beam if wide else -math.inf)
    best_state = states[cheapest_state(lattice, first, used.states)]
    if not best_state.joined and number > 0:
        return _LOST if was_on_road else _SURPRISED
    return _SURPRISED if best_state.seen_at != number or used.best > expected else _AS_EXPECTED


@inline
def _any_wrong_way(roads: Roads, lattice: Lattice, first: int, end: int) -> bool:
    found = False
    for i in range(first + 1, end):
        found |= roads.traits[lattice.states[i].edge].wrong_way
    return found


@inline
def _add_candidates(
    roads: Roads, model: Record, job: Decoding, lattice: Lattice, number: int, wide: bool, wrong_ways: bool
) -> None:
    key, radius = job.keys[number], model.given_radius_m
    if math.isnan(radius):
        radius = min(
            (model.radius_m + model.radius_per_noise * key.noise) * (model.wide_radius if wide else 1.0),
            MAX_RADIUS_M,
        )
    for i in range(find_feet(roads.cells, key.x, key.y, radius, job.feet)):
        foot = job.feet[i]
        forward_angle = angle_between(key.heading, foot.bearing)
        for backward in range(2):
            edge = 2 * foot.road + backward
            traits = roads.traits[edge]
            known = number == 0 and edge == model.start_edge
            if (traits.wrong_way and not (wrong_ways or known)) or traits.start_cost == math.inf:
                continue
            angle = (180 - forward_angle if backward else forward_angle) * key.heading_scale
            cost = look_up_cost(job.table, foot.distance * distance_scale(key.noise), angle)
            cost = _beyond_drift(model, key, cost)
            if traits.tunnel and not key.dead_reckoned:
                cost += model.tunnel_cost
            state, along = (
                lattice.states[add_state(lattice, cost * key.weight)],
                min(foot.along, traits.length),
            )
            state.edge, state.offset, state.seen_at = (
                edge,
                traits.length - along if backward else along,
                number,
            )
            state.distance, state.east, state.north = foot.distance, foot.east, foot.north
            state.aside = foot.aside


@inline
def _beyond_drift(model: Record, key: Record, cost: float) -> float:
    """The part of a scorer's cost that is news. A small offset that lasts is for the drift to judge."""
    far = (cost / model.far_cost) ** 3
    return model.cost_ceiling * far / math.sqrt(1 + far * far) + model.near_share * key.renewed * min(
        cost, model.far_cost
    )


@inline
def _link_by_road(
    roads: Roads,
    model: Record,
    keys: Records,
    lattice: Lattice,
    number: int,
    wide: bool,
    ceiling: float,
    base: float,
) -> None:
    """Sources are taken in runs that were seen at the same key."""
    states, key = lattice.states, keys[number]
    first, end_target = keys[number - 1].first_state + 1, lattice.used[0].states
    while first < key.first_state:
        seen_at, end = states[first].seen_at, first + 1
        while end < key.first_state and states[end].seen_at == seen_at:
            end += 1
        slack = _slack(model, key.time - keys[seen_at].time, wide)
        if seen_at != number - 1:
            slack = min(slack, model.outlier_beam)
        if states[cheapest_state(lattice, first, end)].total < min(lattice.used[0].best + slack, ceiling):
            task = Task(first, end, key.first_state + 1, end_target, slack, ceiling, base)
            link_sources(roads, model, lattice, task, keys[seen_at], key)
        first = end


@inline
def _slack(model: Record, seconds: float, wide: bool) -> float:
    """Between sparse keys a little cost buys a long detour, and the search would be vast."""
    beam, least = (model.wide_beam, model.wide_sparse_slack) if wide else (model.beam, model.sparse_slack)
    return least + (beam - least) / (1 + (seconds / model.slack_s) ** 2)


@inline
def _add_skips(model: Record, lattice: Lattice, key: Record, before: int, number: int, beam: float) -> None:
    """The car stays where an earlier state saw it."""
    states, own_cost, added = lattice.states, model.outlier_cost * key.weight, 0
    best = cheapest_state(lattice, before + 1, key.first_state)
    for source in range(before + 1, key.first_state):
        starts = states[source].seen_at == number - 1
        run = number - states[source].seen_at
        cost = model.outlier_start_cost if starts else max(0.0, run - _USUAL_OUTLIER_RUN)
        # A run that has begun has paid for it, and gets more of the beam.
        near_best = states[source].total < states[best].total + (beam / 4 if starts else beam)
        if source == best or (near_best and added < (_MAX_NEW_SKIPS if starts else _MAX_SKIPS)):
            skip, added = add_state(lattice, own_cost), added + 1
            states[skip] = states[source]
            state = states[skip]
            state.own_cost, state.total, state.joined, state.path_count = own_cost, math.inf, True, 0
            add_link(lattice, source, skip, cost)


@inline
def _link_afresh(
    roads: Roads, model: Record, lattice: Lattice, key: Record, source: int, cost: float, beam: float
) -> None:
    """Start a new piece of route at any candidate."""
    total, used = cost + (0.0 if source == START else lattice.states[source].total), lattice.used[0]
    if total > used.best + beam:
        return
    for number in range(key.first_state + 1, used.states):
        state = lattice.states[number]
        start_cost = roads.traits[state.edge].start_cost
        if source == START:
            start_cost = 0.0 if state.edge == model.start_edge else start_cost + model.start_margin
        if total + start_cost + state.own_cost < min(state.total, used.best + beam):
            add_link(lattice, source, number, cost + start_cost)
            forget_drift(model, state, key)
            state.joined = False
