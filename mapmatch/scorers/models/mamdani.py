"""The neuro-fuzzy system of Tang, Wang and Li (2014): a genetic algorithm picks it, and BP refines it."""

import numpy as np

from mapmatch.scorers.models.genetic import Breeding, evolve
from mapmatch.scorers.models.outcome import Curve, Fit, Progress, levelled_off, no_progress
from mapmatch.scorers.models.rules import RuleNetwork, rule_strengths, rule_terms, standardised
from mapmatch.scorers.settings import MamdaniSettings
from roadnets.arrays import Floats

# The paper writes a term as exp(-(x - c)² / ρ²), so its ρ is √2 standard deviations.
WIDTH_PER_RHO = 2**-0.5
FIRST_RHO_PER_SPACING = 0.6
LEAST_RHO = 0.01
WEIGHT_RANGE = (-1.0, 2.0)
# Most rule strengths held at once while a population is evaluated; more only falls out of the cache.
BLOCK_SIZE = 100_000


class RuleSystems:
    """Systems for inputs from 0 to 1. A chromosome is centres, widths, weights, then one bit a rule."""

    def __init__(self, x: Floats, targets: Floats, settings: MamdaniSettings) -> None:
        self.x, self.targets, self.settings = x, targets, settings
        self.shape = inputs, terms = x.shape[1], settings.terms
        self.bits = rules = terms**inputs
        self.uses_term = (rule_terms(inputs, terms)[:, None, :] == np.arange(terms)[:, None]).astype(float)

        spacing = 1 / (terms - 1)
        centres = np.tile(np.linspace(0, 1, terms), inputs)
        width = FIRST_RHO_PER_SPACING * spacing * WIDTH_PER_RHO
        self.first = self._chromosome(centres, width, targets.mean(), 1)
        self.low = self._chromosome(centres - spacing / 2, LEAST_RHO * WIDTH_PER_RHO, WEIGHT_RANGE[0], 0)
        self.high = self._chromosome(centres + spacing / 2, settings.width_factor * width, WEIGHT_RANGE[1], 1)
        self.rates = self._chromosome(settings.term_rate, settings.term_rate, settings.weight_rate, 0)
        self.cost_per_rule = settings.rule_penalty / (inputs * rules)

    def _chromosome(self, *parts: Floats | float) -> Floats:
        sizes = (self.shape[0] * self.shape[1],) * 2 + (self.bits,) * 2
        return np.concatenate([np.full(size, part, float) for size, part in zip(sizes, parts, strict=True)])

    def parts(self, genes: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Centres, widths, weights and rule bits, of one chromosome or of a population."""
        terms = genes[..., : -2 * self.bits].reshape(*genes.shape[:-1], 2, *self.shape)
        weights, active = genes[..., -2 * self.bits : -self.bits], genes[..., -self.bits :]
        return terms[..., 0, :, :], terms[..., 1, :, :], weights, active

    def network(self, genes: Floats) -> RuleNetwork:
        centres, widths, weights, active = self.parts(genes)
        return RuleNetwork(centres, widths, weights[:, None], active, self.settings.normalise)

    def random(self, count: int, rng: np.random.Generator) -> Floats:
        population = rng.uniform(self.low, self.high, (count, len(self.low)))
        population[:, -self.bits :] = population[:, -self.bits :].round()
        return population

    def mutate(self, population: Floats, chances: Floats, rng: np.random.Generator) -> Floats:
        """In each chosen individual, redraw one real gene or flip one bit."""
        chosen = np.flatnonzero(rng.random(len(population)) < chances)
        changed = self.random(len(chosen), rng)
        changed[:, -self.bits :] = 1 - population[chosen, -self.bits :]
        positions = rng.integers(population.shape[1], size=len(chosen))
        population[chosen, positions] = changed[np.arange(len(chosen)), positions]
        return population

    def evaluate(self, population: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Repair and refine each system. Its cost is 1 + mean absolute error + a penalty for each rule."""
        ruleless = np.flatnonzero(~population[:, -self.bits :].any(axis=1))
        population[ruleless, -1 - rng.integers(self.bits, size=len(ruleless))] = 1
        count, batch = len(self.x), self.settings.step_rows
        for _ in range(self.settings.steps):
            rows = rng.integers(count, size=batch) if count > batch else slice(None)
            step = self.rates * self.gradient(population, self.x[rows], self.targets[rows])
            population = (population - step).clip(self.low, self.high)
        block = max(64, BLOCK_SIZE // (len(population) * self.bits))
        errors = sum(
            np.abs(self.forward(population, self.x[i : i + block])[2] - self.targets[i : i + block]).sum(1)
            for i in range(0, count, block)
        )
        return population, 1 + errors / count + self.cost_per_rule * population[:, -self.bits :].sum(axis=1)

    def forward(self, population: Floats, x: Floats) -> tuple[Floats, Floats, Floats]:
        """Each system's standardised inputs, rule strengths and outputs."""
        centres, widths, weights, active = self.parts(population)
        distances = standardised(x, centres, widths)
        strengths = rule_strengths(distances, active, self.settings.normalise)
        return distances, strengths, (weights[:, None, :] @ strengths)[:, 0]

    def gradient(self, population: Floats, x: Floats, targets: Floats) -> Floats:
        """Of half the mean squared error, for each gene of each system; 0 for the bits."""
        _, widths, weights, active = self.parts(population)
        distances, strengths, outputs = self.forward(population, x)
        by_weight = strengths * ((outputs - targets) / len(x))[:, None, :]
        leverage = weights[:, :, None] - (outputs[:, None, :] if self.settings.normalise else 0)
        by_log_grade = self.uses_term @ (by_weight * leverage)[:, None]
        by_centre = by_log_grade * distances
        parts = by_centre.sum(-1) / widths, (by_centre * distances).sum(-1) / widths, by_weight.sum(-1)
        return np.hstack([part.reshape(len(population), -1) for part in (*parts, np.zeros_like(active))])


def fit_mamdani(
    x: Floats,
    targets: Floats,
    settings: MamdaniSettings,
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> Fit[RuleNetwork]:
    """Evolve terms, rules and weights. Inputs and the (n, 1) targets lie from 0 to 1."""
    systems = RuleSystems(x, targets[:, 0], settings)
    population = systems.random(settings.population, rng)
    population[0] = systems.first
    elites = round(settings.elite_share * settings.population)
    breeding = Breeding(settings.generations, settings.crossover, settings.mutation, elites, adaptive=True)
    genes, costs = evolve(systems, population, breeding, rng, progress)
    losses = [cost - 1 for cost in costs]
    shortfall = f"the error had not settled after {settings.generations} generations; allow more"
    curve = Curve.of("Generation", "Mean absolute error + rule penalty", losses)
    return Fit(systems.network(genes), curve, "" if levelled_off(losses) else shortfall)
