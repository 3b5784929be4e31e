import numpy as np
import pytest

from mapmatch.experiments.running import run_scenario
from mapmatch.experiments.shipped_weights import SEED, SETTINGS, mixed_examples
from mapmatch.scorers import find_scorer, train_scorer
from mapmatch.scorers.catalogue import BUILT_IN


def test_the_shipped_default_is_what_training_gives_today():
    """If this fails, run `python -m mapmatch.experiments.shipped_weights`."""
    examples = mixed_examples()
    true_inputs = examples.inputs[examples.is_true]
    retrained = train_scorer("fnn", examples, SETTINGS, SEED)
    assert np.abs(retrained.score(true_inputs) - find_scorer("fnn").score(true_inputs)).mean() < 0.05


@pytest.fixture(scope="module")
def comparison():
    run = run_scenario("compare-scorers", {"training": None, "drives.count": 30}, workers=1)
    return run.metrics.set_index(["scorer", "decoder"])


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_scorer_works_with_both_decoders_on_one_scale(name, comparison):
    rows = comparison.loc[name]
    assert rows.match_rate["route"] > 0.95
    assert rows.match_rate["pointwise"] > (0.7 if name in ("nearest", "gaussian") else 0.85)
    assert (rows.accepted_rate > 0.9).all()


@pytest.mark.parametrize("name", ["fnn-momentum", "bp", "ga-bp", "gsa-bp", "ap-rbf", "ga-fnn"])
def test_learned_scorers_find_routes_about_as_well_as_the_default(name, comparison):
    errors = comparison.route_error
    assert errors[name, "route"] < 1.5 * errors["fnn", "route"] + 0.001
