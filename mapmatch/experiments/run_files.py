"""The folder that a run is saved in."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mapmatch.experiments.drive_files import DEGREE_DECIMALS, write_true_routes
from mapmatch.experiments.metrics import Row
from mapmatch.experiments.scenario import Scenario
from mapmatch.experiments.scenario_files import as_toml, input_files, resolved_tables
from mapmatch.outputs.csv import write_csv
from mapmatch.outputs.folder import output_folder
from mapmatch.outputs.result_names import result_files
from mapmatch.outputs.results import write_results
from mapmatch.progress import Report, silent
from mapmatch.scorers.trained import TrainedScorer
from mapmatch.traces.arrow import as_table

if TYPE_CHECKING:
    from mapmatch.experiments.running import Outcome, Run
    from mapmatch.matching.result import MatchResult

# Not scenario.toml, which may well be the name of the user's own file.
RESOLVED_SCENARIO = "resolved.toml"
_NAMES = "metrics.csv", "drives.csv", "true_routes.geojson", "track.png", "report.html", RESOLVED_SCENARIO


def run_folder(folder: str | Path, scenario: Scenario) -> AbstractContextManager[Path]:
    """Enter this before the run, so that a folder that cannot be used is refused at once."""
    names = [*_NAMES, *result_files()]
    return output_folder(folder, "run", names=names, inputs=input_files(scenario))


def write_run(run: Run, folder: Path, report: Report = silent) -> list[str]:
    """Returns notes on what the pictures leave out."""
    resolved = as_toml(resolved_tables(run.scenario))
    (folder / RESOLVED_SCENARIO).write_text(resolved, "utf-8")
    write_rows(folder / "metrics.csv", [outcome.metrics for outcome in run.outcomes])
    write_csv(folder / "drives.csv", _drives_table(run))
    write_true_routes(folder / "true_routes.geojson", (trial.truth.route for trial in run.trials))
    for number, outcome in enumerate(run.outcomes):
        report("Writing the results", number, len(run.outcomes))
        own = folder / matcher_folder(number, outcome.label)
        write_results(own, _with_verdicts(outcome))
        scorer = outcome.matcher.scorer
        if run.scenario.training_of(outcome.entry) and isinstance(scorer, TrainedScorer):
            scorer.save(own / "scorer.json")
    report("Drawing")
    return _draw(run, resolved, folder)


def matcher_folder(number: int, label: str) -> str:
    """The first matcher's files are at the top, so that points.csv has one row for each fix."""
    slug = "-".join(re.findall("[a-z0-9]+", label.lower()))[:60]
    return f"matchers/{number}-{slug}".rstrip("-") if number else "."


def write_rows(file: Path, rows: Sequence[Row]) -> None:
    write_csv(file, {name: [row[name] for row in rows] for name in rows[0]})


def _drives_table(run: Run) -> dict[str, Any]:
    """The truth, and each estimate of it. The rows are those of points.csv."""
    trials, truths = run.trials, [trial.truth for trial in run.trials]

    def joined(owners: Sequence[Any], name: str) -> np.ndarray:
        return np.concatenate([getattr(owner, name) for owner in owners])

    table = {
        "trace_id": np.arange(len(trials)).repeat([len(trial) for trial in trials]),
        "time": joined(truths, "time"),
        "true_way_id": truths[0].route.network.way_ids(joined(truths, "edge")),
        "outage": joined(trials, "outage"),
    }
    tracks: dict[str, tuple[Sequence[Any], str]] = {"true": (truths, ""), "road": (truths, "road_")}
    for name, attribute in {"gnss": "gnss", "dr": "unaided", "fused": "fused"}.items():
        if getattr(trials[0], attribute) is not None:
            tracks[name] = [getattr(trial, attribute) for trial in trials], ""
    for name, (owners, prefix) in tracks.items():
        for axis in "lat", "lon":
            table[f"{name}_{axis}"] = joined(owners, prefix + axis).round(DEGREE_DECIMALS)
    return table


def _with_verdicts(outcome: Outcome) -> Iterator[MatchResult]:
    """Copies, since matchers share their traces."""
    for result, verdict in zip(outcome.results, outcome.verdicts, strict=True):
        judged = copy.copy(result)
        judged.trace = copy.copy(result.trace)
        judged.trace.extra = as_table(
            {
                "right": verdict.right,
                "same_edge": verdict.same_edge,
                "position_error_m": verdict.position_error_m.round(2),
            }
        )
        yield judged


def _draw(run: Run, resolved: str, folder: Path) -> list[str]:
    from mapmatch import plots

    scenes = []
    for outcome in run.outcomes:
        recorder = plots.Recorder(label=outcome.label)
        for trial, result, verdict in zip(run.trials, outcome.results, outcome.verdicts, strict=True):
            parts = (
                {"gnss": trial.gnss, "dead_reckoning": trial.unaided}
                if result.trace is not trial.gnss
                else {}
            )
            recorder.add(result, trial.truth, wrong=~verdict.right, **parts)
        scenes.append(recorder.scene())
    metrics = [outcome.metrics for outcome in run.outcomes]
    drawn = plots.Run(scenes, title=run.scenario.name, metrics=metrics, settings=resolved)
    drawn.save(folder)
    return plots.draw_run(drawn, folder)
