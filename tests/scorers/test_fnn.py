from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapmatch.scorers import TrainingSettings, find_scorer, train_scorer
from mapmatch.scorers.contract import reference_cost
from mapmatch.scorers.models import fnn
from mapmatch.scorers.models.rules import RuleNetwork


def assert_strictly_falls(scorer):
    distances = np.concatenate([np.linspace(0, 60, 121), np.linspace(61, 250, 60)])
    inputs = np.stack(np.meshgrid(distances, np.linspace(0, 360, 181), indexing="ij"), axis=-1)
    surface = scorer.score(inputs.reshape(-1, 2)).reshape(inputs.shape[:2])
    assert (np.diff(surface, axis=0) < 0).all()
    assert (np.diff(surface, axis=1) < 0).all()


def cost_error_by_rank(scorer, grid):
    inputs = grid.reshape(-1, 2)
    reference = reference_cost(inputs)
    return np.abs(np.sort(reference) - reference[np.argsort(-scorer.score(inputs))])


@pytest.mark.parametrize("name", ["fnn", "fnn-paper"])
def test_it_is_the_papers_network(name):
    network = find_scorer(name).model
    assert network.centres.shape == (2, 5)
    assert network.weights.shape == (25, 1)
    assert network.active.all()
    assert network.normalised == (name == "fnn")
    assert (find_scorer(name).gain, find_scorer(name).offset) == (1, 0)


def test_the_default_falls_everywhere_and_is_ordered_like_the_likelihood(grid):
    assert_strictly_falls(find_scorer("fnn"))
    assert cost_error_by_rank(find_scorer("fnn"), grid).mean() < 0.4


def test_a_perfect_candidate_scores_about_tm_plus_gamma():
    assert find_scorer("fnn").score(np.zeros((1, 2))).item() == pytest.approx(8.5, abs=0.3)


@settings(max_examples=15)
@given(st.integers(0, 999), st.floats(0.5, 20), st.floats(0, 5), st.floats(0.05, 1), st.floats(0, 0.1))
def test_it_falls_everywhere_after_any_training(make_examples, seed, threshold, gamma, eta, outlier_share):
    training = TrainingSettings(threshold=threshold, gamma=gamma, eta=eta, outlier_share=outlier_share)
    assert_strictly_falls(train_scorer("fnn", make_examples(30, seed), training, seed))


@pytest.mark.parametrize("seed", range(5))
def test_a_hundred_fixes_are_enough(seed, make_examples, held_out, grid):
    scorer = train_scorer("fnn", make_examples(100, seed + 10), seed=seed)
    scores = scorer.score(held_out.inputs)
    best_possible = held_out.true_ranks_first(-reference_cost(held_out.inputs)).mean()
    assert scorer.training.converged
    assert 8.3 < scores.max() < 8.8
    assert held_out.true_ranks_first(scores).mean() > best_possible - 0.01
    assert (scores[held_out.is_true] >= 6.5).mean() > 0.92
    assert (scores[~held_out.is_true] >= 6.5).mean() < 0.1
    assert cost_error_by_rank(scorer, grid).mean() < 0.4


def test_the_papers_rule_finishes_the_training(examples):
    shares_under = train_scorer("fnn", examples).training.curve.y
    assert shares_under[0] > 0 == shares_under[-1]


def test_rivals_teach_it_to_trust_heading_less_when_heading_is_noise(make_examples, examples):
    noisy = make_examples(1000, 0)
    noisy.inputs[:, 1] = np.random.default_rng(0).uniform(0, 180, len(noisy.inputs))

    def heading_against_distance(scorer):
        best, far, turned = scorer.score(np.array([[0.0, 0], [20, 0], [0, 90]]))
        return (best - turned) / (best - far)

    usual = heading_against_distance(train_scorer("fnn", examples))
    assert heading_against_distance(train_scorer("fnn", noisy)) < 0.6 * usual


def test_the_ranking_gradient_is_right(examples, numerical_gradient):
    rng = np.random.default_rng(0)
    point, given = rng.normal(size=8), (rng.normal(size=8), rng.random((len(examples.fix), 8)), examples)
    expected = numerical_gradient(lambda steps: fnn.ranking_loss(steps, *given)[0], point)
    assert fnn.ranking_loss(point, *given)[1] == pytest.approx(expected, abs=1e-7)


def test_one_update_is_a_gradient_step_toward_the_random_target(numerical_gradient):
    network, x = RuleNetwork.blank(fnn.CENTRES, fnn.WIDTHS, normalised=False), np.array([[4.0, 9.0]])
    target = 6.5 + 2 * np.random.default_rng(3).random()
    gradient = numerical_gradient(
        lambda w: (target - replace(network, weights=w).predict(x).item()) ** 2 / 2, network.weights
    )
    one_epoch = TrainingSettings(epochs=1)
    fit = fnn.lift_to_threshold(network, x, one_epoch, np.random.default_rng(3), keep_order=False)
    assert fit.model.weights == pytest.approx(-0.2 * gradient, abs=1e-6)
    # It now scores over Tm, and so is left alone.
    again = fnn.lift_to_threshold(fit.model, x, one_epoch, np.random.default_rng(4), keep_order=False)
    assert (again.model.weights == fit.model.weights).all()


def test_published_terms_are_each_clusters_mean_and_deviation():
    x = (np.arange(5) * 100 + np.array([[-3.0], [3]]) * np.arange(1, 6)).reshape(-1, 1).repeat(3, axis=1)
    network = fnn.fit_as_published(x, x, TrainingSettings(), np.random.default_rng(0)).model
    assert network.centres == pytest.approx(np.tile([0, 100, 200, 300, 400], (3, 1)), abs=1e-9)
    assert network.widths == pytest.approx(np.tile([3, 6, 9, 12, 15], (3, 1)))
    assert network.weights.shape == (125, 1)


def test_scaling_tm_and_gamma_together_only_scales_the_scores(examples):
    for name in ("fnn", "fnn-paper"):
        usual = train_scorer(name, examples, TrainingSettings(epochs=20))
        doubled = train_scorer(name, examples, TrainingSettings(epochs=20, threshold=13, gamma=4))
        assert doubled.score(examples.inputs) == pytest.approx(2 * usual.score(examples.inputs))


def test_with_no_gamma_the_rule_never_reaches_tm_and_says_so(examples):
    training = train_scorer("fnn-paper", examples, TrainingSettings(gamma=0, epochs=5)).training
    assert not training.converged
    assert "fnn-paper did not converge: after 5 epochs" in training.note
