import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapmatch.scorers.models.near_far import fit_near_far, loss_and_gradient
from mapmatch.scorers.models.rules import RuleNetwork
from mapmatch.scorers.settings import DescentSettings


def slow_output(network, row):
    inputs, terms = network.centres.shape
    grade = np.exp(-((row[:, None] - network.centres) ** 2) / (2 * network.widths**2))
    rules = itertools.product(range(terms), repeat=inputs)
    strengths = network.active * [np.prod(grade[range(inputs), rule]) for rule in rules]
    return strengths @ network.weights / (strengths.sum() if network.normalised else 1)


@given(st.integers(1, 4), st.integers(2, 4), st.booleans(), st.integers(0, 999))
def test_the_layers_compute_the_papers_formulas(inputs, terms, normalised, seed):
    rng = np.random.default_rng(seed)
    active = np.append(rng.integers(2, size=terms**inputs - 1), 1.0)
    centres, widths = rng.random((inputs, terms)), rng.uniform(0.2, 1, (inputs, terms))
    network = RuleNetwork(centres, widths, rng.normal(size=(terms**inputs, 2)), active, normalised)
    x = rng.random((5, inputs))
    assert network.predict(x) == pytest.approx(np.array([slow_output(network, row) for row in x]))


def test_a_normalised_network_answers_far_from_its_only_rule():
    network = RuleNetwork.blank(np.array([[0.0, 1], [0, 1]]), np.full((2, 2), 0.01), normalised=True)
    network = replace(network, weights=np.array([[7.0], [1], [1], [1]]), active=np.array([1.0, 0, 0, 0]))
    assert network.predict(np.array([[1e4, 1e4]])).item() == pytest.approx(7)


def test_rules_are_worded_by_the_order_of_their_centres_strongest_first():
    centres, weights = np.array([[1.0, 0.0, 0.5]]), np.array([[1.0], [2], [3]])
    network = RuleNetwork(centres, np.full((1, 3), 0.1), weights, np.array([1.0, 1, 0]), True)
    assert network.in_words(np.array([[0.0], [0], [0], [1]]), ["load"]) == [
        "If load is low, then output is 2.00 (mean strength 0.750)",
        "If load is high, then output is 1.00 (mean strength 0.250)",
    ]


def robot(count, seed):
    """Five ranges from left to right, and two wheels: an obstacle slows the wheel on the other side."""
    ranges = np.random.default_rng(seed).choice([0.1, 0.2, 0.9, 1.0], (count, 5))
    blocked = ranges < 0.5
    return ranges, 1 - blocked @ np.array([[0, 0, 0.3, 0.4, 0.2], [0.2, 0.4, 0.3, 0, 0]]).T


def test_five_ranges_steer_two_wheels_away_from_an_obstacle():
    fit = fit_near_far(*robot(400, 0), DescentSettings())
    assert fit.model.weights.shape == (32, 2)
    assert not fit.shortfall
    ranges, wheels = robot(200, 1)
    assert np.abs(fit.model.predict(ranges) - wheels).mean() < 0.1
    left, right = fit.model.predict(np.array([[0.1, 0.1, 1, 1, 1]]))[0]
    assert left > right + 0.3


def test_the_near_far_gradient_is_right(numerical_gradient):
    rng = np.random.default_rng(0)
    weights, strengths, targets = rng.normal(size=(32, 2)), rng.random((20, 32)), rng.random((20, 2))
    expected = numerical_gradient(lambda w: loss_and_gradient(w, strengths, targets)[0], weights)
    assert loss_and_gradient(weights, strengths, targets)[1] == pytest.approx(expected, abs=1e-7)
