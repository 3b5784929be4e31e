"""Legs: the route as the stretches of edges that were driven, in unbroken pieces."""

import math

import numpy as np

from mapmatch.matching.fixes import distance_between
from mapmatch.matching.lattice import Lattice
from roadnets.arrays import Record, Records
from roadnets.jit import allocating, inline, step

LEG = np.dtype(
    [
        ("piece", "i4"),
        ("edge", "i4"),
        ("from_offset", "f8"),
        ("to_offset", "f8"),
        ("enter_time", "f8"),
        ("exit_time", "f8"),
        ("along", "f8"),  # metres of route before it
        ("confidence", "f4"),  # the mean of its fixes', or the lower of the two around it
        ("two_way", "?"),
        ("starts_piece", "?"),
    ],
    align=True,
)


@allocating
def chosen_legs(traits: Records, lattice: Lattice, keys: Records, fixes: Records) -> Records:
    """The best path's legs, with whole edges at each piece's ends. Each key gets its `leg` and `along`."""
    most = 0
    for key in keys:
        state = lattice.states[key.chosen]
        most += state.path_count if state.joined else 1
    legs = np.empty(most, LEG)
    count = _list_legs(traits, lattice, keys, legs)
    _shorten_u_turns(lattice, keys, fixes, legs)
    measure_legs(traits, legs[:count])
    for key in keys:
        if key.leg >= 0:
            leg, offset = legs[key.leg], lattice.states[key.chosen].offset
            key.along = leg.along + min(max(offset, leg.from_offset), leg.to_offset) - leg.from_offset
    return legs[:count]


@inline
def set_leg(leg: Record, piece: int, edge: int, from_offset: float, to_offset: float) -> None:
    leg.piece, leg.edge, leg.from_offset, leg.to_offset = piece, edge, from_offset, to_offset


@inline
def leg_end(leg: Record) -> float:
    return leg.along + leg.to_offset - leg.from_offset


@inline
def measure_legs(traits: Records, legs: Records) -> None:
    along = 0.0
    for leg in legs:
        leg.along, leg.two_way = along, traits[leg.edge].two_way
        along = leg_end(leg)


@step
def cut_legs(legs: Records, first: int, end: int, start: float, finish: float, kept: int) -> int:
    """Move what lies between two `along`s of one piece to `legs[kept:]`. Return the new `kept`."""
    while first + 1 < end and leg_end(legs[first]) < start:
        first += 1
    while end - 1 > first and legs[end - 1].along > finish:
        end -= 1
    for i in range(first, end):
        legs[kept] = legs[i]
        leg, kept = legs[kept], kept + 1
        leg.to_offset -= max(0.0, leg_end(leg) - finish)
        early = max(0.0, start - leg.along)
        leg.from_offset, leg.along = min(leg.from_offset + early, leg.to_offset), leg.along + early
    return kept


@step
def finish_legs(legs: Records, fixes: Records, placed: Records) -> None:
    """Give one piece's legs their times and confidence from its fixes, whose `along`s never fall."""
    i, time = 0, fixes[0].time
    for leg in legs:
        leg.enter_time, leg.starts_piece, end, first, confidence = time, False, leg_end(leg), i, 0.0
        while i + 1 < len(fixes) and fixes[i + 1].along <= end:
            i += 1
            confidence += placed[fixes[i].row].confidence
        around = min(
            placed[fixes[i].row].confidence, placed[fixes[min(i + 1, len(fixes) - 1)].row].confidence
        )
        leg.confidence = confidence / (i - first) if i > first else around
        time = fixes[i].time
        if i + 1 < len(fixes):
            share = max(0.0, end - fixes[i].along) / max(fixes[i + 1].along - fixes[i].along, 1e-9)
            time += share * (fixes[i + 1].time - time)
        leg.exit_time = time
    legs[0].starts_piece = True
    legs[len(legs) - 1].exit_time = fixes[len(fixes) - 1].time


@step
def _list_legs(traits: Records, lattice: Lattice, keys: Records, legs: Records) -> int:
    count, piece = 0, -1
    for key in keys:
        state = lattice.states[key.chosen]
        if state.joined:
            for i in range(state.path_start, state.path_start + state.path_count):
                edge = lattice.path_edges[i]
                set_leg(legs[count], piece, edge, 0.0, traits[edge].length)
                count += 1
        elif state.edge >= 0:
            piece += 1
            set_leg(legs[count], piece, state.edge, 0.0, traits[state.edge].length)
            count += 1
        key.leg = count - 1 if state.edge >= 0 else -1
    return count


@step
def _shorten_u_turns(lattice: Lattice, keys: Records, fixes: Records, legs: Records) -> None:
    """A car that turns round goes as far along the road as its fixes show, and no farther."""
    first, checked = 0, 0
    for key in keys:
        while checked < key.leg:
            out, back = legs[checked], legs[checked + 1]
            if out.piece == back.piece and out.edge == back.edge ^ 1:
                while keys[first].leg < checked:
                    first += 1
                turn = _turning_offset(lattice, keys, fixes, first, checked, out.to_offset)
                turn = max(turn, out.from_offset)
                out.to_offset, back.from_offset = turn, out.to_offset - turn
            checked += 1


@inline
def _turning_offset(
    lattice: Lattice, keys: Records, fixes: Records, first: int, out: int, length: float
) -> float:
    apex, farthest = -1, -1.0
    for i in range(first, len(keys)):
        if not out <= keys[i].leg <= out + 1:
            break
        offset = lattice.states[keys[i].chosen].offset
        offset = offset if keys[i].leg == out else length - offset
        if offset > farthest:
            apex, farthest = i, offset
    if apex < 0:
        return length
    farthest += _overshoot(keys, fixes, apex)
    return farthest if farthest < length - keys[apex].noise else length


@inline
def _overshoot(keys: Records, fixes: Records, apex: int) -> float:
    """How far the key's own fixes reach beyond their mean."""
    key, origin = keys[apex], keys[max(apex - 2, 0)]
    reach = -math.inf
    for i in range(key.first_fix, key.end_fix):
        reach = max(reach, distance_between(origin, fixes[i]))
    return min(max(0.0, reach - distance_between(origin, key)), 2 * key.noise)
