import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapmatch.scorers.models import rbf
from mapmatch.scorers.settings import RbfSettings


def trucks(count, seed):
    """Four noisy sensor readings of each of five loads, which also vary with speed."""
    rng = np.random.default_rng(seed)
    load, speed = rng.choice(np.linspace(0.2, 0.8, 5), (count, 1)), rng.random((count, 1))
    return load * [1, 0.9, 1.1, 0] + speed * [0.05, -0.05, 0, 0.3] + rng.normal(0, 0.005, (count, 4)), load


def fit(groups=None, **settings):
    groups = np.arange(120) if groups is None else groups
    return rbf.fit_rbf(*trucks(120, 0), groups, RbfSettings(**settings), np.random.default_rng(0))


@pytest.mark.parametrize("settings", [{"search": False}, {"preferences": 5}, {"interpolate": True}])
def test_it_weighs_trucks_that_it_has_not_seen(settings):
    readings, loads = trucks(100, 1)
    assert np.abs(fit(**settings).model.predict(readings) - loads).mean() < 0.04


def test_centres_are_examples_and_the_weights_zero_the_gradient(numerical_gradient):
    network, (readings, loads) = fit(search=False).model, trucks(120, 0)
    assert all((readings == centre).all(axis=1).any() for centre in network.centres)
    activations = network.activations(readings)
    gradient = numerical_gradient(lambda w: np.mean((activations @ w - loads) ** 2), network.weights)
    assert gradient == pytest.approx(0, abs=1e-4)


def test_the_search_steps_from_twice_the_median_toward_zero():
    curve = fit(preference_step=0.1).curve
    assert np.diff(curve.x) == pytest.approx(0.1)
    assert -0.1 <= curve.x[-1] < 0


def test_the_search_keeps_the_preference_with_the_least_validation_error(monkeypatch):
    counts = iter([1, 2, 1])
    monkeypatch.setattr(rbf, "_exemplars", lambda *_: np.arange(next(counts)))
    result = fit(preferences=3)
    assert np.argmin(result.curve.y) == 1
    assert len(result.model.centres) == 2


@given(st.integers(2, 30), st.floats(0.01, 0.99))
def test_validation_holds_out_whole_drives_and_leaves_some(drives, share):
    groups = np.arange(drives).repeat(3)
    held_out = rbf._validation_rows(groups, share, np.random.default_rng(0))
    assert 0 < held_out.sum() < len(groups)
    assert not set(groups[held_out]) & set(groups[~held_out])


def test_one_drive_is_enough_for_the_search():
    assert len(fit(groups=np.zeros(120, int), preferences=3).curve.x) == 3


@given(st.integers(1, 8), st.integers(0, 999))
def test_interpolation_uses_the_two_examples_closest_in_radius(count, seed):
    rng = np.random.default_rng(seed)
    radii, weights, queries = np.sort(rng.random(count)), rng.random((count, 1)), rng.uniform(-0.1, 1.1, 20)
    closest = [np.sort(np.abs(radii - query).argsort()[:2]) for query in queries]
    expected = [np.interp(q, radii[two], weights[two, 0]) for q, two in zip(queries, closest, strict=True)]
    assert rbf._between_closest_two(queries, radii, weights)[:, 0] == pytest.approx(expected)


def test_interpolation_repeats_its_training_targets():
    readings, loads = trucks(120, 0)
    assert fit(search=False, interpolate=True).model.predict(readings) == pytest.approx(loads)


def test_clustering_that_does_not_converge_says_so():
    assert "no stable centres" in fit(search=False, iterations=3).shortfall
