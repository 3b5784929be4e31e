"""The genetic algorithm that `ga-bp`, `gsa-bp` and `ga-fnn` share."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mapmatch.scorers.models.outcome import Progress, no_progress
from roadnets.arrays import Floats, Ints


class Species(Protocol):
    """What evolves. A population is an (individuals, genes) array."""

    bits: int
    """How many genes at the end of a chromosome are 0 or 1. The others are real."""

    def mutate(self, population: Floats, chances: Floats, rng: np.random.Generator) -> Floats: ...

    def evaluate(self, population: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The population after any repair or learning, and each individual's positive cost."""
        ...


@dataclass(frozen=True)
class Breeding:
    generations: int
    crossover: float
    mutation: float
    elites: int
    """The best parents replace this many of the worst children."""
    adaptive: bool = False
    """Spare the fitter individuals from crossover and mutation, after Srinivas and Patnaik."""
    cooling: float | None = None
    """If set, a child replaces its parent by the annealing rule, and the temperature falls by this factor."""


def evolve(
    species: Species,
    population: Floats,
    breeding: Breeding,
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> tuple[Floats, list[float]]:
    """The best individual of the last generation, and the lowest cost in each. Fitness is 1 / cost."""
    population, costs = species.evaluate(population, rng)
    temperature = float(costs.std())
    lowest_costs = []
    for generation in range(breeding.generations):
        parents, children = _breed(species, population, 1 / (costs + 1e-9), breeding, rng)
        children, child_costs = species.evaluate(children, rng)
        if breeding.cooling is not None:
            refused = ~anneal(child_costs - costs[parents], temperature, rng)
            children[refused], child_costs[refused] = population[parents[refused]], costs[parents[refused]]
            temperature *= breeding.cooling
        best, worst = costs.argsort()[: breeding.elites], child_costs.argsort()[::-1][: breeding.elites]
        children[worst], child_costs[worst] = population[best], costs[best]
        population, costs = children, child_costs
        lowest_costs.append(float(costs.min()))
        progress((generation + 1) / breeding.generations)
    return population[costs.argmin()], lowest_costs


def anneal(cost_rises: Floats, temperature: float, rng: np.random.Generator) -> np.ndarray:
    """Accept each fall in cost, and each rise with probability exp(-rise / temperature)."""
    return cost_rises <= temperature * rng.exponential(size=len(cost_rises))


def adaptive_share(own_fitness: Floats, fitness: Floats) -> Floats:
    """1 at or below the mean fitness, falling to 0 at the best."""
    spread = fitness.max() - fitness.mean()
    if spread <= 1e-12 * fitness.max():
        return np.ones_like(own_fitness)
    return np.minimum(1, (fitness.max() - own_fitness) / spread)


def cross(first: Floats, second: Floats, bits: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Two children of each pair: real genes are blended, and bits are swapped between two cuts."""
    pairs, genes = first.shape
    cuts = np.sort(rng.integers(0, bits + 1, (pairs, 2)), axis=1)
    swapped = (cuts[:, :1] <= np.arange(bits)) & (np.arange(bits) < cuts[:, 1:])
    blend = np.repeat(rng.random((pairs, 1)), genes - bits, axis=1)
    exchanged = np.hstack([blend, swapped]) * (second - first)
    return first + exchanged, second - exchanged


def _breed(
    species: Species, population: Floats, fitness: Floats, breeding: Breeding, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Roulette selection, crossover and mutation: each child's parent, and the children."""
    size = len(population)
    parents = rng.choice(size, size, p=fitness / fitness.sum())
    exposure = adaptive_share(fitness[parents], fitness) if breeding.adaptive else np.ones(size)
    children = population[parents]
    firsts = np.arange(0, size - 1, 2)
    chances = breeding.crossover * np.minimum(exposure[firsts], exposure[firsts + 1])
    mated = firsts[rng.random(len(firsts)) < chances]
    children[mated], children[mated + 1] = cross(children[mated], children[mated + 1], species.bits, rng)
    return parents, species.mutate(children, breeding.mutation * exposure, rng)
