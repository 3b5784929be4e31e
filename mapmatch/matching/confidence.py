"""The probability that a fix was placed on the route that the car drove."""

import math

from mapmatch.matching.ends import Ends
from mapmatch.matching.lattice import Lattice
from roadnets.arrays import Record, Records
from roadnets.jit import inline, step

MAX_MARGIN = 30.0


@step
def find_margins(model: Record, edges: Records, lattice: Lattice, keys: Records, legs: Records) -> None:
    """A key's margin is the least regret of its states off the route. `keys` ends with a spare."""
    last = len(keys) - 2
    for i in range(last + 1):
        key, margin = keys[i], MAX_MARGIN
        first_leg, last_leg = keys[max(i - 2, 0)].leg, max(keys[min(i + 2, last)].leg, key.leg)
        near_legs = legs[first_leg if first_leg >= 0 else max(key.leg, 0) : last_leg + 1]
        for number in range(key.first_state, keys[i + 1].first_state):
            state = lattice.states[number]
            if state.regret >= margin or number == key.chosen or state.seen_at != i:
                continue
            if state.edge < 0:
                margin = state.regret
            elif not _drives_road(near_legs, state.edge):
                margin = min(margin, state.regret + _near_junction(model, edges, near_legs, key, state))
        key.margin = margin


@inline
def key_confidence(model: Record, key: Record) -> float:
    """Some doubt is left whatever the margin: the true road may never have been a candidate."""
    unseen = model.least_doubt + (model.doubt_per_variance * key.noise**2 + model.sparse_doubt) * key.renewed
    log_odds = model.odds_per_root_margin * key.margin / math.sqrt(key.margin + model.even_margin)
    return 1 / (1 + unseen + math.exp(-log_odds))


@inline
def chance_within_ends(model: Record, ends: Ends, along: float) -> float:
    """Near either end, the place may lie beyond where the drive really began or ended."""
    from_end = min(along - ends.start, math.inf if model.ongoing else ends.finish - along)
    sigmas = (from_end + model.end_grace_m) / max(model.end_error_share * ends.error, 0.1)
    return 1.0 if sigmas > 4 else 0.5 + 0.5 * math.erf(sigmas / math.sqrt(2))


@inline
def _near_junction(model: Record, edges: Records, legs: Records, key: Record, rival: Record) -> float:
    """Where a rival meets the route, a place on one is often on the other too."""
    rest = max(0.0, edges[rival.edge].length - rival.offset)
    junction, meets = edges[rival.edge if rival.offset < rest else rival.edge ^ 1], False
    for leg in legs:
        edge = edges[leg.edge]
        meets |= (junction.x, junction.y) in ((edge.x, edge.y), (edge.end_x, edge.end_y))
    sigmas = min(rival.offset, rest) / key.noise
    return meets * model.junction_margin / (1 + (sigmas / model.junction_sigmas) ** 2)


@inline
def _drives_road(legs: Records, edge: int) -> bool:
    found = False
    for leg in legs:
        found |= leg.edge >> 1 == edge >> 1
    return found
