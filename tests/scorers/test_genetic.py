import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapmatch.scorers.models.genetic import Breeding, adaptive_share, anneal, cross, evolve


class Bowl:
    """Three real genes that should be 0, and eight bits that should be 1."""

    bits = 8

    def mutate(self, population, chances, rng):
        chosen = rng.random(population.shape) < chances[:, None]
        changed = np.hstack([population[:, :3] + rng.normal(0, 0.2, (len(chosen), 3)), 1 - population[:, 3:]])
        return np.where(chosen, changed, population)

    def evaluate(self, population, rng):
        return population, (population[:, :3] ** 2).sum(axis=1) + (1 - population[:, 3:]).sum(axis=1)


@pytest.mark.parametrize("variant", [{}, {"adaptive": True}, {"cooling": 0.9}])
def test_evolution_finds_the_optimum_and_never_loses_its_best(variant):
    rng = np.random.default_rng(0)
    start = np.hstack([rng.uniform(-2, 2, (31, 3)), rng.integers(2, size=(31, 8))])
    best, costs = evolve(Bowl(), start, Breeding(80, 0.8, 0.1, 1, **variant), rng)
    assert (np.diff(costs) <= 0).all()
    assert best == pytest.approx([0] * 3 + [1] * 8, abs=0.1)


@given(st.integers(0, 999))
def test_crossover_blends_reals_and_swaps_one_run_of_bits(seed):
    first, second = cross(np.zeros((4, 12)), np.ones((4, 12)), 9, np.random.default_rng(seed))
    assert first + second == pytest.approx(1)
    assert ((first[:, :3] > 0) & (first[:, :3] < 1)).all()
    assert set(first[:, 3:].flat) <= {0, 1}
    assert (np.abs(np.diff(first[:, 3:], prepend=0, append=0)).sum(axis=1) <= 2).all()


def test_annealing_accepts_a_rise_with_boltzmanns_probability():
    rng = np.random.default_rng(0)
    assert anneal(np.full(20_000, 3.0), 2.0, rng).mean() == pytest.approx(np.exp(-1.5), abs=0.01)
    assert anneal(np.array([-1.0, 1e-9]), 0.0, rng).tolist() == [True, False]


def test_adaptive_chances_spare_the_fittest_unless_all_are_equal():
    fitness = np.array([1.0, 2, 3, 4, 5])
    assert adaptive_share(fitness, fitness) == pytest.approx([1, 1, 1, 0.5, 0])
    assert adaptive_share(np.ones(3), np.ones(3)) == pytest.approx(1)
