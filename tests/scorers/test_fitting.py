import json
from dataclasses import replace

import numpy as np
import pytest

from mapmatch.scorers import Examples, TrainingSettings, checked_scores, find_scorer, train_scorer
from mapmatch.scorers.catalogue import BUILT_IN
from mapmatch.scorers.contract import reference_cost
from roadnets import InputError

QUICK = TrainingSettings(
    threshold=20,
    gamma=5,
    epochs=50,
    bp={"epochs": 600, "generations": 5},
    ap_rbf={"preferences": 2, "cluster_rows": 120},
    ga_fnn={"generations": 6, "population": 10},
)
LEARNED = ["fnn", "fnn-momentum", "bp", "ga-bp", "gsa-bp", "ap-rbf", "ga-fnn"]


@pytest.fixture(scope="module")
def trained(examples):
    return {name: train_scorer(name, examples, QUICK, seed=1) for name in BUILT_IN}


@pytest.mark.parametrize("name", LEARNED)
def test_learned_scorers_rank_held_out_roads_well(name, trained, held_out):
    best_possible = held_out.true_ranks_first(-reference_cost(held_out.inputs)).mean()
    assert held_out.true_ranks_first(trained[name].score(held_out.inputs)).mean() > best_possible - 0.04


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name != "fnn-paper"])
def test_all_share_the_tm_scale(name, trained, examples):
    scores = trained[name].score(examples.inputs[examples.is_true])
    assert 0.98 <= (scores >= 20).mean() < 1
    assert 23.3 < scores.max() < 26


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_seed_gives_one_file_and_the_file_gives_the_same_scores(name, trained, examples, tmp_path):
    reported = []
    train_scorer(name, examples, QUICK, 1, reported.append).save(tmp_path / "again.json")
    trained[name].save(tmp_path / "first.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "again.json").read_bytes()
    assert reported == sorted(reported)
    assert reported[-1] == 1
    loaded = find_scorer(tmp_path / "first.json")
    assert loaded.score(examples.inputs) == pytest.approx(trained[name].score(examples.inputs), abs=1e-12)
    assert (loaded.name, loaded.raw_inputs) == (name, trained[name].raw_inputs)
    assert loaded.training == trained[name].training


def test_interpolated_weights_survive_saving(examples, held_out, tmp_path):
    settings = TrainingSettings(ap_rbf={"search": False, "interpolate": True, "cluster_rows": 100})
    scorer = train_scorer("ap-rbf", examples, settings)
    scorer.save(tmp_path / "rbf.json")
    assert json.loads((tmp_path / "rbf.json").read_bytes())["model"]["kind"] == "interpolated-rbf"
    assert (find_scorer(tmp_path / "rbf.json").score(held_out.inputs) == scorer.score(held_out.inputs)).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", BUILT_IN)
def test_perfect_fixes_with_no_rivals_and_no_heading_still_train(name, grid):
    zeros, fixes = np.zeros((12, 2)), np.arange(12)
    scorer = train_scorer(name, Examples(zeros, zeros, fixes >= 0, fixes, 0 * fixes), QUICK)
    assert checked_scores(scorer, grid.reshape(-1, 2))[0] >= 20 - 1e-6


def test_the_surviving_rules_are_in_words(trained):
    rules = trained["ga-fnn"].training.rules
    assert len(rules) == trained["ga-fnn"].model.active.sum()
    assert any(rule.startswith("If D is low and Δθ' is low, then the score is ") for rule in rules)


def test_too_few_fixes_are_refused(examples):
    with pytest.raises(InputError, match=r"at least 10 fixes .* there are 3"):
        train_scorer("fnn", examples.of_fixes(np.arange(3)))


def test_a_plug_in_learns_on_a_copy_and_a_file_does_not_learn(examples, trained, tmp_path):
    class Typical:
        distance = 0.0

        def fit(self, examples, settings):
            self.distance = examples.inputs[examples.is_true, 0].mean()

        def score(self, inputs):
            return -np.abs(inputs[:, 0] - self.distance)

    original = Typical()
    assert 3 < train_scorer(original, examples).distance < 7
    assert original.distance == 0
    trained["bp"].save(tmp_path / "bp.json")
    assert train_scorer(tmp_path / "bp.json", examples).training == trained["bp"].training


def test_joining_keeps_fixes_and_drives_apart(examples):
    part = replace(examples, drive=0 * examples.drive).of_fixes(np.array([3, 50]))
    joined = Examples.join([part, part.of_fixes(np.array([], int)), part])
    assert joined.fix[joined.is_true].tolist() == [0, 1, 2, 3]
    assert joined.drive[joined.is_true].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("name", LEARNED)
def test_roads_further_off_than_any_in_training_are_rejected_and_rank_low(name, examples, grid):
    close_by = replace(examples, inputs=examples.inputs * np.where(examples.is_true[:, None], 1, [0.25, 1]))
    scorer = train_scorer(name, close_by, QUICK)
    inputs = np.vstack([grid.reshape(-1, 2), [[200, 0], [500, 180], [1e6, 1e3]]])
    scores, costs = scorer.score(inputs), reference_cost(inputs)
    assert scores[costs > 9].max() < 20
    assert np.corrcoef(scores.argsort().argsort(), costs.argsort().argsort())[0, 1] < -0.8
