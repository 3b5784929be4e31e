"""The probability that a fix was placed on the route that the car drove."""

import math

from mapmatch.matching.lattice import Lattice
from roadnets.arrays import Record, Records
from roadnets.jit import inline, step

MAX_MARGIN = 30.0


@step
def find_margins(lattice: Lattice, keys: Records, legs: Records) -> None:
    """A key's margin is the least regret of its states off the route. `keys` ends with a spare."""
    last = len(keys) - 2
    for i in range(last + 1):
        key, margin = keys[i], MAX_MARGIN
        first_leg, last_leg = keys[max(i - 2, 0)].leg, max(keys[min(i + 2, last)].leg, key.leg)
        first_leg = first_leg if first_leg >= 0 else max(key.leg, 0)
        for number in range(key.first_state, keys[i + 1].first_state):
            state = lattice.states[number]
            if state.regret >= margin or number == key.chosen or state.seen_at != i:
                continue
            if state.edge < 0 or not _drives_road(legs, first_leg, last_leg, state.edge):
                margin = state.regret
        key.margin = margin


@inline
def key_confidence(model: Record, key: Record) -> float:
    return (
        1
        - model.least_doubt
        - (1 - model.least_doubt) / (1 + math.exp(model.margin_offset + model.margin_slope * key.margin))
    )


@inline
def chance_within_ends(from_end: float, end_error: float) -> float:
    """Near either end, the place may lie beyond where the drive really began or ended."""
    sigmas = (from_end + 1.0) / max(end_error, 0.1)
    return 1.0 if sigmas > 4 else 0.5 + 0.5 * math.erf(sigmas / math.sqrt(2))


@inline
def _drives_road(legs: Records, first: int, last: int, edge: int) -> bool:
    found = False
    for i in range(first, last + 1):
        found |= legs[i].edge >> 1 == edge >> 1
    return found
