import numpy as np
import pytest

from mapmatch.scorers.models.descent import descend
from mapmatch.scorers.settings import DescentSettings


def run(**settings):
    """On the bowl w² / 2, from w = 1."""
    return descend(lambda w: (float(w @ w) / 2, w), np.ones(1), DescentSettings(**settings))


def test_each_step_mixes_the_last_one_with_the_gradient():
    first = -0.25 * 0.4
    second = 0.75 * first - 0.25 * 0.4 * (1 + first)
    assert run(rate=0.4, momentum=0.75, epochs=3).parameters == pytest.approx([1 + first + second])


def test_no_momentum_is_plain_descent():
    assert run(rate=0.5, momentum=0, epochs=4).parameters == pytest.approx([0.125])


def test_it_stops_at_the_tolerance():
    result = run(rate=0.5, momentum=0, tolerance=1e-3)
    assert result.losses[-1] <= 1e-3 < result.losses[-2]
    assert not result.shortfall


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rate": 50, "momentum": 0}, "diverged"),
        ({"momentum": 1}, "never fell"),
        ({"rate": 0.01, "epochs": 100}, "not settled"),
    ],
)
def test_a_run_that_fails_says_why_and_keeps_its_best_point(settings, cause):
    result = run(**settings)
    assert cause in result.shortfall
    assert abs(result.parameters[0]) <= 1
