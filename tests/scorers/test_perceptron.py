import numpy as np
import pytest

from mapmatch.scorers.models.perceptron import Perceptron, Regression, fit_perceptron
from mapmatch.scorers.settings import BpSettings


def test_the_network_has_logistic_units_and_a_linear_output():
    network = Perceptron(np.array([[1.0, -2, 0.5]]), np.array([[3.0, 1]]))
    assert network.predict(np.array([[2.0, 1]])).item() == pytest.approx(3 / (1 + np.exp(-0.5)) + 1)


@pytest.mark.parametrize(("inputs", "outputs", "genes"), [(2, 1, 25), (5, 2, 50)])
def test_the_gradient_is_right(inputs, outputs, genes, numerical_gradient):
    rng = np.random.default_rng(0)
    problem = Regression(rng.random((30, inputs)), rng.random((30, outputs)), units=6)
    assert problem.genes == genes
    point = rng.normal(size=genes)
    loss, gradient = problem.loss_and_gradient(point)
    expected = numerical_gradient(lambda genes: problem.loss_and_gradient(genes)[0], point)
    assert gradient == pytest.approx(expected, abs=1e-7)
    assert problem.evaluate(point[None], rng)[1] == pytest.approx([loss])


@pytest.mark.parametrize("trainer", ["bp", "ga-bp", "gsa-bp"])
def test_each_trainer_fits_a_curved_height_surface_better_than_a_plane(trainer):
    rng = np.random.default_rng(0)
    places = rng.random((58, 2))
    heights = 0.2 + 0.3 * places[:, :1] + 0.5 * (places[:, 1:] - 0.2) ** 2
    fit = fit_perceptron(places[:38], heights[:38], trainer, BpSettings(tolerance=0, epochs=4000), rng)
    with_ones = np.column_stack([places, np.ones(58)])
    plane = with_ones[38:] @ np.linalg.lstsq(with_ones[:38], heights[:38])[0]
    assert np.std(fit.model.predict(places[38:]) - heights[38:]) < 0.5 * np.std(plane - heights[38:])


def test_evolution_gives_back_propagation_a_better_start():
    x = np.random.default_rng(0).random((40, 2))
    targets = x[:, :1] * x[:, 1:]
    errors = {}
    for trainer in ("bp", "ga-bp", "gsa-bp"):
        fit = fit_perceptron(x, targets, trainer, BpSettings(epochs=1), np.random.default_rng(1))
        errors[trainer] = np.mean((fit.model.predict(x) - targets) ** 2)
    assert max(errors["ga-bp"], errors["gsa-bp"]) < 0.5 * errors["bp"]
    assert errors["ga-bp"] != errors["gsa-bp"]
