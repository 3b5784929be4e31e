"""Time every scorer's training, loading and scoring, in CPU seconds: `python -m benchmarks.scorers`.

Training time is a multiple of scikit-learn's MLPRegressor's (6 hidden units, 200 epochs) on the same rows.
Then the shipped weights are compared on the drives of the `compare-scorers` scenario.
"""

import itertools
import warnings
from functools import partial
from typing import Any

import numpy as np
from sklearn.neural_network import MLPRegressor

import roadnets
import sim
from benchmarks.markdown import print_table
from benchmarks.meters import fastest, timed
from mapmatch.experiments.running import run_scenario
from mapmatch.experiments.training import examples_from_drives
from mapmatch.scorers import Examples, TrainingSettings, find_scorer, load_scorer, train_scorer
from mapmatch.scorers.catalogue import BUILT_IN
from mapmatch.scorers.finding import SHIPPED_WEIGHTS
from mapmatch.scorers.fitting import regression_task

LEARNING_FIXES = (100, 1000)


def yardstick_seconds(examples: Examples) -> float:
    x, targets, _ = regression_task(examples, TrainingSettings(), np.random.default_rng(0))
    yardstick = MLPRegressor(hidden_layer_sizes=(6,), max_iter=200, n_iter_no_change=200, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        return timed(yardstick.fit, x, targets[:, 0])[0]


def compare_shipped_weights() -> None:
    changes = {"training": None, "drives.count": 300}
    rows = run_scenario("compare-scorers", changes, workers=1).metrics.set_index(["decoder", "scorer"])
    route, pointwise = rows.loc["route"], rows.loc["pointwise"]

    def row(name: str) -> list[str]:
        cells = [with_interval(pointwise.loc[name], "match_rate")]
        cells += [with_interval(route.loc[name], metric) for metric in ("match_rate", "route_error")]
        return [f"`{name}`", *cells, f"{route.matching_s[name] / route.matching_s['fnn']:.2f}"]

    header = "Scorer", "`pointwise`: match rate (%)", "`route`: match rate (%)", "Route error (%)", "Time"
    print_table(header, map(row, BUILT_IN))


def with_interval(row: Any, metric: str) -> str:
    value, low, high = (100 * row[metric + end] for end in ("", "_low", "_high"))
    return f"{value:.2f} ({low:.2f} to {high:.2f})"


def time_scorers() -> None:
    network = roadnets.load("helsinki")
    simulator = sim.Simulator(network, sim.SimSettings(gnss={"interval_s": 4}), seed=1, purpose="train")
    sets = [examples_from_drives(network, map(simulator.drive, itertools.count()), n) for n in LEARNING_FIXES]
    yardsticks = [yardstick_seconds(examples) for examples in sets]
    for examples, taken in zip(sets, yardsticks, strict=True):
        print(f"MLPRegressor, {examples.fix_count} fixes in {len(examples.fix)} rows: {taken:.2f} s")
    inputs = np.resize(sets[-1].inputs, (1_000_000, 2))

    def row(name: str) -> list[str]:
        trainings = [train_scorer(name, examples).training for examples in sets]
        ratios = [f"{t.seconds / taken:.2f}" for t, taken in zip(trainings, yardsticks, strict=True)]
        loading, _ = fastest(partial(load_scorer, SHIPPED_WEIGHTS / f"{name}.json"), 5)
        scoring, _ = fastest(partial(find_scorer(name).score, inputs), 3)
        return [f"`{name}`", *ratios, f"{loading * 1e3:.1f}", f"{scoring / len(inputs) * 1e9:.0f}"]

    header = "Scorer", "Training, 100 fixes", "Training, 1,000 fixes", "Loading (ms)", "Scoring (ns a row)"
    print_table(header, map(row, BUILT_IN))


if __name__ == "__main__":
    time_scorers()
    compare_shipped_weights()
