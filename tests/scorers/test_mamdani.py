import numpy as np
import pytest

from mapmatch.scorers.models.mamdani import RuleSystems, fit_mamdani
from mapmatch.scorers.settings import MamdaniSettings


def random_systems(inputs=3, **settings):
    rng = np.random.default_rng(0)
    systems = RuleSystems(rng.random((25, inputs)), rng.random(25), MamdaniSettings(**settings))
    return systems, systems.random(4, rng), rng


@pytest.mark.parametrize("normalise", [True, False])
def test_the_gradient_is_right_for_centres_widths_and_weights(normalise, numerical_gradient):
    systems, population, _ = random_systems(normalise=normalise)
    widths = systems.parts(population)[1]
    widths += 0.1
    reals, bits = np.split(population[1], [-systems.bits])

    def loss(reals):
        outputs = systems.network(np.append(reals, bits)).predict(systems.x)[:, 0]
        return np.mean((outputs - systems.targets) ** 2) / 2

    gradient = systems.gradient(population, systems.x, systems.targets)[1]
    assert gradient == pytest.approx(np.append(numerical_gradient(loss, reals), 0 * bits), abs=1e-7)


def test_refining_lowers_the_error_within_bounds_and_restores_a_rule():
    systems, population, rng = random_systems()
    population[0, -systems.bits :] = 0
    refined, costs = systems.evaluate(population.copy(), rng)
    assert refined[0, -systems.bits :].sum() == 1
    assert ((systems.low <= refined) & (refined <= systems.high)).all()
    assert costs[1:].sum() < random_systems(steps=0)[0].evaluate(population, rng)[1][1:].sum()


def test_a_mutation_changes_one_gene():
    systems, population, rng = random_systems()
    mutated = systems.mutate(population.copy(), np.array([1.0, 1, 1, 0]), rng)
    assert (mutated != population).sum(axis=1).tolist() == [1, 1, 1, 0]


def test_it_finds_the_rule_behind_a_choice_and_prunes_others():
    rng = np.random.default_rng(0)
    lines = rng.random((120, 2))
    chosen = (lines[:, :1] > 0.7) & (lines[:, 1:] < 0.3)
    network = fit_mamdani(lines, 1.0 * chosen, MamdaniSettings(generations=30), rng).model
    assert ((network.predict(lines) > 0.5) == chosen).mean() > 0.96
    rules = network.in_words(lines, ["demand", "cost"])
    assert len(rules) < 9
    best = max(rules, key=lambda rule: float(rule.split("output is ")[1].split()[0]))
    assert best.startswith("If demand is high and cost is low")


def test_the_papers_size_of_eight_inputs_and_6561_rules_learns():
    rng = np.random.default_rng(0)
    lines = rng.random((67, 8))
    merit = lines[:, :1] * (1 - lines[:, 1:2])
    settings = MamdaniSettings(population=2, generations=2, steps=8, weight_rate=20)
    network = fit_mamdani(lines, merit, settings, rng).model
    assert network.active.shape == (6561,)
    assert np.abs(network.predict(lines) - merit).mean() < 0.7 * np.abs(merit - merit.mean()).mean()
