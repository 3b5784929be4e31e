"""One hidden layer, and the three trainers that Shi, Yuan and Jiang compare: BP, GA-BP and GSA-BP."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mapmatch.scorers.models.descent import descend
from mapmatch.scorers.models.genetic import Breeding, evolve
from mapmatch.scorers.models.outcome import Curve, Fit, Progress, no_progress
from mapmatch.scorers.settings import BpSettings
from roadnets.arrays import Floats

Trainer = Literal["bp", "ga-bp", "gsa-bp"]

START_LIMIT = 0.5
GENE_LIMIT = 3.0
MUTATION_SIZE = 0.6


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Logistic hidden units and linear outputs. The last column of each matrix is the bias."""

    hidden: Floats
    """(units, inputs + 1)"""
    output: Floats
    """(outputs, units + 1)"""

    def __post_init__(self) -> None:
        if self.hidden.ndim != 2 or self.output.shape[1:] != (len(self.hidden) + 1,):
            raise ValueError("each output needs a weight for each hidden unit, and a bias")

    def forward(self, columns: Floats) -> tuple[Floats, Floats]:
        """Both layers' outputs from `_with_bias` inputs, with examples on the last axis."""
        # The logistic function by way of tanh, which cannot overflow; in place, as this is the hot loop.
        units = (0.5 * self.hidden) @ columns
        np.tanh(units, out=units)
        units += 1
        units *= 0.5
        return units, self.output[:, :-1] @ units + self.output[:, -1:]

    def predict(self, x: Floats) -> Floats:
        return self.forward(_with_bias(x))[1].T


class Regression:
    """A perceptron's error on some examples, as a function of one vector of all its weights and biases."""

    bits = 0

    def __init__(self, x: Floats, targets: Floats, units: int) -> None:
        self.columns, self.targets, self.units = _with_bias(x), np.ascontiguousarray(targets.T), units
        self.genes = units * len(self.columns) + len(self.targets) * (units + 1)

    def network(self, genes: Floats) -> Perceptron:
        split = self.units * len(self.columns)
        return Perceptron(genes[:split].reshape(self.units, -1), genes[split:].reshape(-1, self.units + 1))

    def loss_and_gradient(self, genes: Floats) -> tuple[float, Floats]:
        network = self.network(genes)
        units, outputs = network.forward(self.columns)
        errors = outputs - self.targets
        output_gradient = np.column_stack([errors @ units.T, errors.sum(axis=1)])
        units *= 1 - units
        hidden_gradient = sum(
            weights[:-1, None] * (units @ (self.columns * error).T)
            for weights, error in zip(network.output, errors, strict=True)
        )
        gradient = np.concatenate([hidden_gradient, output_gradient], axis=None)
        return float(np.vdot(errors, errors)) / errors.size / 2, gradient / errors.size

    def evaluate(self, population: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        errors = (self.network(genes).forward(self.columns)[1] - self.targets for genes in population)
        return population, np.array([np.vdot(error, error) / error.size / 2 for error in errors])

    def mutate(self, population: Floats, chances: Floats, rng: np.random.Generator) -> Floats:
        moves = rng.normal(0, MUTATION_SIZE, population.shape)
        chosen = rng.random(population.shape) < chances[:, None]
        return (population + chosen * moves).clip(-GENE_LIMIT, GENE_LIMIT)


def fit_perceptron(
    x: Floats,
    targets: Floats,
    trainer: Trainer,
    settings: BpSettings,
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> Fit[Perceptron]:
    """Back-propagation, from small random weights or from the best of an evolved population."""
    # From uncentred inputs, small weights take thousands of epochs to learn anything but a plane.
    middle, spread = x.mean(axis=0), x.std(axis=0).clip(1e-6)
    problem = Regression((x - middle) / spread, targets, settings.hidden_units)
    evolved_losses: list[float] = []
    if trainer == "bp":
        start, evolving, steps = rng.uniform(-START_LIMIT, START_LIMIT, problem.genes), 0.0, "Epoch"
    else:
        evolving, steps = 0.25, "Generation, then epoch"
        cooling = settings.cooling if trainer == "gsa-bp" else None
        breeding = Breeding(settings.generations, settings.crossover, settings.mutation, 1, cooling=cooling)
        population = rng.uniform(-GENE_LIMIT, GENE_LIMIT, (settings.population, problem.genes))
        start, evolved_losses = evolve(
            problem, population, breeding, rng, lambda done: progress(evolving * done)
        )
    genes, losses, shortfall = descend(
        problem.loss_and_gradient, start, settings, lambda done: progress(evolving + (1 - evolving) * done)
    )
    curve = Curve.of(steps, "Half the mean squared error", evolved_losses + losses)
    network = problem.network(genes)
    slopes = network.hidden[:, :-1] / spread
    hidden = np.column_stack([slopes, network.hidden[:, -1] - slopes @ middle])
    return Fit(Perceptron(hidden, network.output), curve, shortfall)


def _with_bias(x: Floats) -> Floats:
    columns = np.ones((x.shape[1] + 1, len(x)))
    columns[:-1] = x.T
    return columns
