import re
import sys
from collections import Counter

import pandas as pd
import pytest

import roadnets
from mapmatch import Matcher
from mapmatch.experiments import contenders, load_scenario, run_scenario, run_sweep
from mapmatch.experiments.scenario_files import build_scenario, load_match_settings
from mapmatch.experiments.sweeps import crew, files
from mapmatch.experiments.sweeps.journal import JOURNAL_NAME
from mapmatch.experiments.sweeps.objectives import Goal
from mapmatch.experiments.sweeps.space import Space
from mapmatch.experiments.world import World
from mapmatch.scorers import find_scorer
from roadnets import InputError

SMALL = {
    "network": {"source": "helsinki"},
    "drives": {"count": 4, "length_m": 1500},
    "gnss": {"preset": "canyon", "interval_s": 4},
    "matchers": [{"decoder": "pointwise"}],
}
RADII = {"radius_m": [20, 40, 60, 80], "threshold": [6, 7]}
FIGURES = ["match_rate", "match_rate_low", "accepted_rate", "accepted_accuracy", "route_error"]


def small(sweep, **changes):
    return build_scenario(SMALL | {"sweep": sweep}, changes)


@pytest.fixture
def no_picture(monkeypatch):
    monkeypatch.setattr(files, "_draw", lambda *_: None)


@pytest.fixture
def calls(monkeypatch):
    counts = Counter()

    def count(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: (counts.update([name]), original(*a, **k))[1])

    count(World, "trial"), count(Matcher, "match"), count(contenders, "train_scorer")
    return counts


@pytest.mark.parametrize(
    ("sweep", "values"),
    [
        ({"threshold": {"from": 5, "to": 5.3, "step": 0.1}}, [5, 5.1, 5.2, 5.3]),
        ({"threshold": {"from": 0, "to": 1, "step": 0.4}}, [0, 0.4, 0.8]),
        ({"eta": {"from": 0.01, "to": 1, "count": 3, "log": True}}, [0.01, 0.1, 1]),
        ({"training": {"fixes": {"from": 10, "to": 11, "count": 5}}}, [10, 11]),
        ({"drives": {"count": [3, 3, 2]}}, [3, 2]),
        ({"scorer": "bp"}, ["bp"]),
        (None, [round(5 + i / 10, 1) for i in range(41)]),
    ],
)
def test_values(sweep, values):
    (axis,) = Space(small(sweep)).all_axes
    assert axis.values() == values


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"treshold": [1]}, "sweep.treshold: unknown key. Did you mean `threshold`"),
        ({"trails": 5}, "Did you mean `trials`?"),
        ({"threshold": []}, "the list is empty"),
        ({"threshold": ["high"]}, "should be a number"),
        ({"threshold": {"from": 9, "to": 5, "step": 1}}, "swap them"),
        ({"threshold": {"from": 5, "to": 9, "step": 0}}, "step: should be greater than 0"),
        ({"threshold": {"from": 5, "to": 9}}, "a `step` or a `count`"),
        ({"scorer": {"from": 5, "to": 9, "step": 1}}, "only numbers have ranges"),
        ({"gamma": [1], "training.gamma": [2]}, "the same key"),
        ({"name": ["a"]}, "cannot be varied"),
        ({"sigma_m": [1, 2], "trials": 5}, "the easiest drives"),
        ({key: {"from": 1, "to": 2, "step": 1e-6} for key in ("eta", "gamma")}, "1,000,002,000,001 points"),
        ({"radius_m": [-1, -2]}, "every point failed. matchers.0.radius_m: should be greater than 0"),
    ],
)
def test_a_wrong_sweep_is_refused(sweep, message):
    with pytest.raises(InputError, match=re.escape(message)):
        run_sweep(small(sweep))


@pytest.mark.parametrize("decoder", ["pointwise", "route"])
def test_thresholds_share_one_match_and_agree_with_separate_runs(calls, decoder):
    table = run_sweep(small({"threshold": {"from": 5, "to": 9.95, "step": 0.05}}, decoder=decoder)).table
    assert len(table) == 200
    assert calls == {"trial": 8, "match": 8}
    for threshold in 6.5, 8.2:
        swept = table.query("split == 'test' and threshold == @threshold")[FIGURES]
        assert (
            swept.values.tolist()
            == run_scenario(small(None, threshold=threshold, decoder=decoder))
            .metrics[FIGURES]
            .values.tolist()
        )


def test_only_keys_of_the_training_retrain_and_nothing_is_simulated_twice(calls):
    run_sweep(small({"gamma": [1]}, fixes=40))
    once = calls["trial"]
    calls.clear()
    result = run_sweep(small({"gamma": [1, 2], "radius_m": [30, 50, 70]}, fixes=40))
    assert calls == {"trial": once, "train_scorer": 2, "match": 6 * 8}
    assert result.table.groupby("split").fixes.nunique().tolist() == [1, 1]


def test_the_best_is_chosen_on_tuning_drives_and_run_and_match_take_it(tmp_path):
    sweep = {"required_accuracy": 0.78, "gamma": [1, 2], "threshold": {"from": 5, "to": 9, "step": 0.25}}
    result = run_sweep(small(sweep, fixes=200), folder=tmp_path / "first")
    folder = (tmp_path / "first").rename(tmp_path / "moved")
    table = pd.read_csv(folder / "sweep.csv")
    tuning, held_out = table[table.best].itertuples()
    assert tuning.objective == table.query("split == 'tune'").objective.max()
    assert (held_out.split, held_out.threshold) == ("test", result.best["threshold"])
    again = run_scenario(folder / "best.toml").metrics.iloc[0]
    assert [again[name] for name in FIGURES] == [getattr(held_out, name) for name in FIGURES]
    matcher = load_match_settings(folder / "best.toml").matcher
    assert matcher.threshold == result.best["threshold"]
    assert find_scorer(matcher.scorer).training.settings["gamma"] == result.best["gamma"]
    assert (folder / "sweep.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("goal", [Goal("accepted", 0.95), Goal("balanced", 0)])
def test_accepting_everything_or_nothing_loses(goal):
    def value(accepted, accuracy):
        row = {
            "accepted_rate": accepted,
            "accepted_accuracy": accuracy,
            "accuracy_gain_low": (accuracy or 0) - 0.9,
        }
        return goal.value(row | {"unfiltered_accuracy": 0.9, "fixes": 1000}, par=0.9)

    assert value(0.8, 0.96) > max(value(1, 0.9), value(0, None), value(0.002, 1), value(0.5, 0.96))


def test_a_threshold_moves_only_on_evidence():
    sure = run_sweep(small(None, **{"drives.count": 40}))
    assert 0.3 < sure.table.query("best").accepted_rate.min() < 0.97
    unsure = run_sweep(small(None, **{"gnss.preset": "open", "decoder": "route", "threshold": 7}))
    assert unsure.best["threshold"] == 7
    assert "No threshold is clearly" in unsure.notes[0]


def test_conditions_are_averaged_over_and_never_chosen():
    result = run_sweep(small({"gnss": {"sigma_m": [2, 10]}, "decoder": ["pointwise", "route"]}))
    assert result.best == {"matcher": "fnn", "decoder": "route"}
    assert result.table.query("best and split == 'test'")["gnss.sigma_m"].tolist() == [2, 10]
    assert "sigma_m" not in result.best_tables()["gnss"]


class Fragile:
    def score(self, inputs):
        raise RuntimeError("broken")


def test_a_failed_point_is_recorded_and_the_rest_go_on(monkeypatch):
    monkeypatch.setitem(sys.modules, "fragile", sys.modules[__name__])
    result = run_sweep(small({"scorer": ["nope", "fragile:Fragile", "fnn"], "radius_m": [-5, 50]}))
    tuning = result.table.query("split == 'tune'")
    assert tuning.error.notna().tolist() == tuning.match_rate.isna().tolist() == [True] * 5 + [False]
    assert "RuntimeError: broken" in tuning.error.iloc[3]
    assert result.notes[0].startswith("5 of 6 points failed")


def test_a_stopped_sweep_resumes_to_the_same_table(tmp_path, calls, no_picture):
    def stop_half_way(stage, done=0, total=None):
        if total and done >= total / 2:
            raise KeyboardInterrupt

    run_sweep(small(RADII), folder=tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        run_sweep(small(RADII), folder=tmp_path, workers=1, report=stop_half_way)
    with (tmp_path / JOURNAL_NAME).open("a") as journal:
        journal.write('\nabc [{"tune": [{"dri')
    calls.clear()
    assert run_sweep(small(RADII), folder=tmp_path).reused == 4
    assert calls["match"] == 2 * 8
    assert (tmp_path / "sweep.csv").read_bytes() == (tmp_path / "whole" / "sweep.csv").read_bytes()


def test_results_of_a_changed_scenario_map_or_scorer_are_not_reused(tmp_path, no_picture):
    def reused(**changes):
        own_files = {"source": tmp_path / "map.roadnet", "scorer": tmp_path / "scorer.json"}
        return run_sweep(small({"radius_m": [30]}, **own_files, **changes), folder=tmp_path / "out").reused

    roadnets.save(roadnets.grid(), tmp_path / "map.roadnet")
    find_scorer("fnn").save(tmp_path / "scorer.json")
    assert [reused(), reused(name="renamed"), reused(seed=5), reused(white_m=1), reused()] == [0, 1, 0, 0, 0]
    find_scorer("bp").save(tmp_path / "scorer.json")
    assert [reused(), reused()] == [0, 1]
    roadnets.save(roadnets.grid(jitter_m=5), tmp_path / "map.roadnet")
    assert reused() == 0


def test_a_search_stays_in_its_ranges_and_resumes(tmp_path, calls, no_picture):
    sweep = {"trials": 12, "radius_m": {"from": 3, "to": 90, "log": True}, "decoder": ["pointwise", "route"]}
    first = run_sweep(small(sweep), folder=tmp_path)
    assert first.point_count == 12
    assert first.table.radius_m.between(3, 90).all()
    assert first.best["radius_m"] > 15
    calls.clear()
    assert run_sweep(small(sweep), folder=tmp_path, workers=1).rows == first.rows
    assert not calls


def test_processes_give_the_serial_table(monkeypatch, calls):
    serial = run_sweep(small(RADII), workers=1)
    calls.clear()
    monkeypatch.setattr(crew.Crew, "_processes_would_pay", lambda self, tasks: self._finished > 0)
    assert run_sweep(small(RADII), workers=2).rows == serial.rows
    assert 0 < calls["match"] < 4 * 8


@pytest.mark.parametrize("name", ["threshold-sweep", "noise-sweep"])
def test_the_bundled_sweeps_run(name):
    result = run_sweep(load_scenario(name, {"drives.count": 2, "drives.length_m": 1000}))
    assert result.table.error.isna().all()
    assert result.table.objective.nunique() > 5
