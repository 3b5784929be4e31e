"""The decoder's core against brute force."""

import itertools

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapmatch.matching.lattice import (
    LINK,
    START,
    STATE,
    USED,
    Lattice,
    add_link,
    add_state,
    find_regrets,
    prune,
)


@numba.njit
def solve(lattice, own_costs, link_costs, beam):
    """A state's `edge` holds its place in its layer, which pruning would otherwise lose."""
    used, before, first = lattice.used[0], 0, 0
    for layer in range(len(own_costs)):
        before, first, first_link, used.best = first, used.states, used.links, np.inf
        for place in range(own_costs.shape[1]):
            state = add_state(lattice, own_costs[layer, place])
            lattice.states[state].edge, lattice.states[state].seen_at = place, layer
            for source in range(before, first) if layer else range(START, START + 1):
                cost = link_costs[layer, lattice.states[source].edge, place] if layer else 0.0
                if cost < np.inf:
                    add_link(lattice, source, state, cost)
        prune(lattice, first, first_link, 1, beam, np.empty(own_costs.shape[1], np.int64))
    return find_regrets(lattice, first)


def problem(seed):
    rng = np.random.default_rng(seed)
    layers, width = rng.integers(1, 6), rng.integers(1, 5)
    links = rng.uniform(-1, 6, (layers, width, width))
    links[:, :, 1:][rng.random((layers, width, width - 1)) < 0.3] = np.inf
    own = rng.uniform(0, 6, (layers, width))
    costs = {
        path: own[range(layers), path].sum() + links[range(1, layers), path[:-1], path[1:]].sum()
        for path in itertools.product(range(width), repeat=layers)
    }
    return own, links, costs


def decode(own, links, beam):
    lattice = Lattice(np.zeros(50, STATE), np.zeros(200, LINK), np.zeros(0, np.int32), np.zeros(1, USED))
    state = last = solve(lattice, own, links, beam)
    path = []
    while state != START:
        path.insert(0, lattice.states[state]["edge"])
        state = lattice.states[state]["previous"]
    return tuple(path), lattice.states[last]["total"], lattice.states[: lattice.used[0]["states"]]


@given(st.integers(0, 10**6))
def test_the_best_path_and_every_regret_are_exact(seed):
    own, links, costs = problem(seed)
    path, total, states = decode(own, links, 1e6)
    assert path == min(costs, key=costs.get)
    assert total == pytest.approx(costs[path])
    for state in states:
        through = min(cost for other, cost in costs.items() if other[state["seen_at"]] == state["edge"])
        assert state["regret"] == pytest.approx(through - total, abs=1e-9)


@given(st.integers(0, 10**6), st.floats(0, 5))
def test_any_beam_gives_a_whole_path_at_its_true_cost(seed, beam):
    own, links, costs = problem(seed)
    path, total, _ = decode(own, links, beam)
    assert np.isfinite(total)
    assert total == pytest.approx(costs[path])
