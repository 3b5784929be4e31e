"""The papers' claims beside our measurements: `python -m benchmarks.papers` prints docs/papers.md's tables.

Each figure is a mean over seeds, with its 95% interval. A seed sets the drives and the training.
"""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from scipy import stats

from benchmarks.markdown import print_table
from benchmarks.stand_ins import RBF_VARIANTS, fit_heights, weigh_trucks
from mapmatch.experiments.running import Outcome, run_scenario
from mapmatch.experiments.training import label_drive
from mapmatch.experiments.world import World

SEEDS = range(1, 11)
# Training on the stand-in data is quick, and varies far more.
STAND_IN_SEEDS = range(1, 31)
# The 100 learning fixes come from the first five drives.
UNSEEN_DRIVES = range(10, 30)

Figures = dict[str, dict[str, float]]


def print_means(title: str, by_seed: Iterable[Figures]) -> None:
    runs = list(by_seed)
    columns = list(next(iter(runs[0].values())))
    print(f"\n{title} ({len(runs)} seeds)")
    rows = ([row, *(interval([run[row][column] for run in runs]) for column in columns)] for row in runs[0])
    print_table(["", *columns], rows)


def interval(values: list[float]) -> str:
    half_width = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{np.mean(values):.2f} ± {half_width:.2f}"


def rates(outcome: Outcome, open_sky: Outcome) -> dict[str, float]:
    metrics = outcome.metrics
    return {
        "Match rate (%)": 100 * metrics["match_rate"],
        "Under open sky (%)": 100 * open_sky.metrics["match_rate"],
        "Accepted (%)": 100 * metrics["accepted_rate"],
        "Time a fix (µs)": 1e6 * metrics["matching_s"] / metrics["fixes"],
    }


def true_road_scores(outcome: Outcome, world: World) -> dict[str, float]:
    """On drives that it did not learn from."""
    scorer: Any = outcome.matcher.scorer
    drives = islice(world.learning_drives(), UNSEEN_DRIVES.start, UNSEEN_DRIVES.stop)
    labelled = (label_drive(outcome.matcher, drive) for drive in drives)
    inputs = [(each.raw_inputs if scorer.raw_inputs else each.inputs)[each.is_true] for each in labelled]
    scores = scorer.score(np.concatenate(inputs))
    low, middle, high = np.percentile(scores, [1, 50, 99])
    return {
        "1st percentile": low,
        "Median": middle,
        "99th percentile": high,
        "From 6.6 to 8.7 (%)": 100 * np.mean((scores >= 6.6) & (scores <= 8.7)),
        "Runs that converged (%)": 100 * scorer.training.converged,
    }


def su_et_al(seed: int) -> tuple[Figures, Figures]:
    """Table 1, with the scenario's receiver and with a better one; and the true road's scores."""
    run = run_scenario("paper", {"seed": seed}, workers=1)
    open_sky = run_scenario("paper", {"seed": seed, "gnss.preset": "open"}, workers=1)
    world = World(run.scenario, run.outcomes[0].matcher.network)
    networks = [o for o in run.outcomes if o.entry.retrain and o.entry.scorer.startswith("fnn")]
    return (
        {pair[0].label: rates(*pair) for pair in zip(run.outcomes, open_sky.outcomes, strict=True)},
        {outcome.entry.scorer: true_road_scores(outcome, world) for outcome in networks},
    )


def on_roads(scorers: list[str], seed: int, changes: dict[str, Any] | None = None) -> Figures:
    """The `paper` scenario with these scorers, under `pointwise`."""
    matchers = [{"scorer": scorer, "decoder": "pointwise"} for scorer in scorers]
    run = run_scenario("paper", {"seed": seed, "matchers": matchers} | (changes or {}), workers=1)
    return {
        outcome.entry.scorer: {
            "Match rate (%)": 100 * outcome.metrics["match_rate"],
            "Training (s)": outcome.metrics["training_s"],
        }
        for outcome in run.outcomes
    }


def rbf_on_roads(seed: int) -> Figures:
    tables = {name: settings.model_dump(exclude_unset=True) for name, settings in RBF_VARIANTS.items()}
    return {name: on_roads(["ap-rbf"], seed, {"training.ap_rbf": tables[name]})["ap-rbf"] for name in tables}


def main() -> None:
    table_1, scores = zip(*map(su_et_al, SEEDS), strict=True)
    print_means("Table 1", table_1)
    print_means("Scores of the true road", scores)
    print_means("A height surface", map(fit_heights, STAND_IN_SEEDS))
    learners = ["bp", "ga-bp", "gsa-bp", "fnn-momentum", "ga-fnn"]
    print_means("On roads", (on_roads(learners, seed) for seed in SEEDS))
    print_means("Weighing trucks", map(weigh_trucks, STAND_IN_SEEDS))
    print_means("The RBF network on roads", map(rbf_on_roads, SEEDS))


if __name__ == "__main__":
    main()
