"""sweep.csv, sweep.png and best.toml."""

from contextlib import AbstractContextManager
from pathlib import Path

from mapmatch.experiments.contenders import Contenders, find_scorers
from mapmatch.experiments.keys import Tables
from mapmatch.experiments.run_files import write_rows
from mapmatch.experiments.scenario import Scenario
from mapmatch.experiments.scenario_files import as_toml, input_files
from mapmatch.experiments.sweeps.results import SweepResult
from mapmatch.experiments.world import World, load_network
from mapmatch.outputs.folder import output_folder
from mapmatch.scorers.trained import TrainedScorer

BEST_SCORER = "best-scorer.json"


def sweep_folder(folder: str | Path, scenario: Scenario) -> AbstractContextManager[Path]:
    names = ["sweep.csv", "sweep.png", "best.toml"]
    return output_folder(folder, "sweep", names=names, inputs=input_files(scenario))


def write_sweep(result: SweepResult, folder: Path) -> None:
    write_rows(folder / "sweep.csv", result.rows)
    heading = f"# The best point of a sweep: the {result.goal}.\n"
    (folder / "best.toml").write_text(heading + as_toml(_ready_to_use(result.best_tables(), folder)), "utf-8")
    _draw(result, folder)


def _ready_to_use(tables: Tables, folder: Path) -> Tables:
    """With the matcher spelt out, and its scorer saved if it was trained, since `match` cannot train."""
    scenario = Scenario.model_validate(tables)
    entry = scenario.matchers[0]
    matcher = {"scorer": entry.scorer, "decoder": entry.decoder} | tables["matchers"][0]
    matcher["threshold"] = scenario.threshold_of(entry)
    if scenario.training_of(entry):
        found = find_scorers(scenario)
        scorer = Contenders(World(scenario, load_network(scenario)), found).scorer(scenario, entry)
        if scorer is found[entry.scorer]:
            matcher["retrain"] = False
        elif isinstance(scorer, TrainedScorer):
            scorer.save(folder / BEST_SCORER)
            matcher["scorer"] = BEST_SCORER
    return tables | {"matchers": [matcher]}


def _draw(result: SweepResult, folder: Path) -> None:
    from mapmatch import plots

    metric = {"accepted": "accepted_rate", "balanced": "objective"}.get(result.goal.name, result.goal.name)
    sweep = plots.Sweep(
        result.rows,
        keys=[axis.name for axis in result.space.all_axes],
        best=result.best,
        objective=str(result.goal),
        metric=metric,
        title=result.best_tables().get("name", "sweep"),
        required_accuracy=result.goal.required_accuracy or None,
    )
    plots.draw_sweep(sweep, folder)
