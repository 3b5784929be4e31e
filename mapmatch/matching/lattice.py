"""States and the links between them: the cheapest path through, and what each alternative would cost.

This module knows costs and nothing of roads. States are added a layer at a time, and links lead from
earlier states into the layer that is being built.
"""

import math
from typing import NamedTuple

import numpy as np

from roadnets.arrays import Ints, Records
from roadnets.jit import inline, step

START = -1  # the source of a link into the first layer
SPARE = 128  # room for this many states, and as many links, is kept for what a layer adds unchecked

STATE = np.dtype(
    [
        ("own_cost", "f8"),
        ("total", "f8"),  # of the cheapest path up to and including this state
        ("regret", "f8"),  # how much dearer than the best the cheapest whole path through it is
        ("previous", "i8"),
        # The rest is the decoder's
        ("offset", "f8"),
        ("path_start", "i8"),  # the edges entered since the previous state
        ("path_count", "i4"),
        ("edge", "i4"),
        ("seen_at", "i4"),  # the key that put the car here: an earlier one if its own is an outlier
        ("distance", "f4"),  # from that key
        ("aside", "f4"),  # the part of it across the road, whose direction is:
        ("east", "f4"),
        ("north", "f4"),
        ("error_east", "f4"),  # the receiver's slow error if this state is right, and its covariance
        ("error_north", "f4"),
        ("east_east", "f4"),
        ("east_north", "f4"),
        ("north_north", "f4"),
        ("joined", "?"),  # false where the route starts afresh
    ],
    align=True,
)
LINK = np.dtype([("source", "i8"), ("target", "i8"), ("total", "f8")], align=True)
USED = np.dtype(
    [("states", "i8"), ("links", "i8"), ("path_edges", "i8"), ("best", "f8"), ("starved", "?")], align=True
)


class Lattice(NamedTuple):
    states: Records
    links: Records
    path_edges: Ints
    used: Records  # one record; `best` is the lowest total in the layer that is being built


@inline
def has_room(lattice: Lattice, path_edges: int) -> bool:
    """For a link with such a path. If not, the layer is `starved`, and must be built again with more."""
    used = lattice.used[0]
    if used.path_edges + path_edges > len(lattice.path_edges) or used.links + SPARE > len(lattice.links):
        used.starved = True
    return not used.starved


@inline
def add_state(lattice: Lattice, own_cost: float) -> int:
    number = lattice.used[0].states
    lattice.used[0].states += 1
    state = lattice.states[number]
    state.own_cost, state.total, state.regret, state.previous = own_cost, math.inf, math.inf, START
    return number


@inline
def add_link(lattice: Lattice, source: int, target: int, cost: float) -> bool:
    """True if this is the cheapest way into `target` so far."""
    used, state = lattice.used[0], lattice.states[target]
    total = cost + state.own_cost + (0.0 if source == START else lattice.states[source].total)
    link = lattice.links[used.links]
    link.source, link.target, link.total = source, target, total
    used.links += 1
    if not total < state.total:
        return False
    state.total, state.previous, used.best = total, source, min(used.best, total)
    return True


@inline
def prune(lattice: Lattice, first_state: int, first_link: int, spared: int, beam: float, moved: Ints) -> None:
    """Drop the newest layer's states beyond the beam, except its first `spared`, and their links."""
    used, states, links = lattice.used[0], lattice.states, lattice.links
    end = first_state
    for i in range(first_state, used.states):
        keep = i < first_state + spared or states[i].total <= used.best + beam
        moved[i - first_state] = end if keep else -1
        if keep:
            states[end], end = states[i], end + 1
    used.states, end = end, first_link
    for i in range(first_link, used.links):
        links[i].target = moved[links[i].target - first_state]
        if links[i].target >= 0:
            links[end], end = links[i], end + 1
    used.links = end


@inline
def cheapest_state(lattice: Lattice, first: int, end: int) -> int:
    cheapest = first
    for i in range(first + 1, end):
        if lattice.states[i].total < lattice.states[cheapest].total:
            cheapest = i
    return cheapest


@step
def find_regrets(lattice: Lattice, last_layer: int) -> int:
    """Fill in every state's regret, and return the last state of the cheapest path."""
    states, used = lattice.states, lattice.used[0]
    best = cheapest_state(lattice, last_layer, used.states)
    for i in range(last_layer, used.states):
        states[i].regret = states[i].total - states[best].total
    for i in range(used.links - 1, -1, -1):
        link = lattice.links[i]
        if link.source != START:
            regret = states[link.target].regret + link.total - states[link.target].total
            if regret < states[link.source].regret:
                states[link.source].regret = regret
    return best
