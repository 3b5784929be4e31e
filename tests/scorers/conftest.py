import numpy as np
import pytest

from mapmatch.scorers import Examples


def street_examples(fixes, seed, rival_streets=4):
    """Fixes with reference noise on a two-way street, among streets that run along or across it."""
    rng = np.random.default_rng(seed)
    true = np.abs(rng.standard_t(5, (fixes, 1, 2)) * [5, 10]).clip(0, 180)
    turn = rng.choice([0, 90], (fixes, rival_streets)) + rng.normal(0, 15, (fixes, rival_streets))
    rivals = np.stack([60 * rng.random((fixes, rival_streets)) ** 0.7, np.abs(turn)], axis=-1)
    one_way = np.concatenate([true, rivals], axis=1)
    inputs = np.concatenate([one_way, [0, 180] + one_way * [1, -1]], axis=1).reshape(-1, 2)
    fix, place = np.divmod(np.arange(len(inputs)), 2 * (1 + rival_streets))
    return Examples(inputs, inputs.copy(), place == 0, fix, fix // 20)


@pytest.fixture(scope="session")
def make_examples():
    return street_examples


@pytest.fixture(scope="session")
def examples():
    return street_examples(200, seed=0)


@pytest.fixture(scope="session")
def held_out():
    return street_examples(1500, seed=1)


@pytest.fixture(scope="session")
def grid():
    """(distances, headings, 2): the inputs that the route decoder tabulates."""
    return np.stack(np.meshgrid(np.linspace(0, 60, 61), np.linspace(0, 180, 61), indexing="ij"), axis=-1)


@pytest.fixture(scope="session")
def numerical_gradient():
    def central_differences(function, point, step=1e-6):
        moves = step * np.eye(point.size).reshape(-1, *point.shape)
        slopes = [(function(point + move) - function(point - move)) / (2 * step) for move in moves]
        return np.reshape(slopes, point.shape)

    return central_differences
