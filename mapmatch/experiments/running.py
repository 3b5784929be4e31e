"""Run a scenario: train its scorers, simulate its drives, match them and measure the results."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mapmatch.experiments.contenders import Contenders, find_scorers, training_note
from mapmatch.experiments.measures import Verdict, judge
from mapmatch.experiments.metrics import Row, summarise, tally
from mapmatch.experiments.scenario import MatcherEntry, Scenario, short_scorer_name
from mapmatch.experiments.scenario_files import Changes, Source, as_scenario
from mapmatch.experiments.world import Trial, World, load_network, refuse_too_many_fixes
from mapmatch.matching.matcher import Matcher
from mapmatch.matching.result import MatchResult
from mapmatch.parallel import Workers
from mapmatch.progress import Report, silent
from mapmatch.scorers import checked_scores

if TYPE_CHECKING:
    import pandas as pd

_TIMED_CANDIDATES = 50_000


@dataclass(eq=False, repr=False)
class Outcome:
    """How one matcher did. The lists have an item for each drive."""

    label: str
    entry: MatcherEntry
    matcher: Matcher
    results: list[MatchResult] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    metrics: Row = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Run:
    """A finished run."""

    scenario: Scenario
    trials: list[Trial]
    outcomes: list[Outcome]
    notes: list[str]
    """What the user should know, such as a training that did not converge."""

    def __repr__(self) -> str:
        return f"<Run {self.scenario.name!r}: {len(self.outcomes)} matchers on {len(self.trials):,} drives>"

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each matcher."""
        import pandas as pd

        return pd.DataFrame([outcome.metrics for outcome in self.outcomes])

    def save(self, folder: str | Path) -> None:
        """Write what `mapmatch run` writes."""
        from mapmatch.experiments.run_files import run_folder, write_run

        with run_folder(folder, self.scenario) as staging:
            write_run(self, staging)


class _Attempt(NamedTuple):
    result: MatchResult
    verdict: Verdict
    sums: np.ndarray
    seconds: float


def run_scenario(
    scenario: Scenario | Source,
    changes: Changes | None = None,
    *,
    workers: int | None = None,
    report: Report = silent,
) -> Run:
    """Run a scenario, a scenario file or a bundled scenario. `changes` are as for `load_scenario`."""
    scenario = as_scenario(scenario, changes)
    refuse_too_many_fixes(scenario, len(scenario.matchers))
    found = find_scorers(scenario)
    report("Loading the map")
    world = World(scenario, load_network(scenario))
    contenders, outcomes = Contenders(world, found), []
    for label, entry in zip(scenario.labels(), scenario.matchers, strict=True):
        progress = partial(report, f"Training {entry.scorer}", total=1)
        outcomes.append(Outcome(label, entry, contenders.matcher(scenario, entry, progress)))
    report("Driving and matching", 0, scenario.drives.count)
    # The first drive loads the kernels, which is no part of any matcher's time.
    _attempt_drive(world, outcomes, 0)
    trials, attempts = [], []
    with Workers(lambda: outcomes, count=workers) as threads:
        for trial, row in threads.map(partial(_attempt_drive, world), range(scenario.drives.count)):
            trials.append(trial)
            attempts.append(row)
            report("Driving and matching", len(trials), scenario.drives.count)
    for outcome, own in zip(outcomes, zip(*attempts, strict=True), strict=True):
        outcome.results, outcome.verdicts = [a.result for a in own], [a.verdict for a in own]
        outcome.metrics = _metrics(scenario, outcome, own)
    return Run(scenario, trials, outcomes, _notes(scenario, outcomes))


def _attempt_drive(world: World, outcomes: list[Outcome], index: int) -> tuple[Trial, list[_Attempt]]:
    trial, attempts = world.trial(index, unaided=True), []
    for outcome in outcomes:
        started = time.thread_time()
        result = world.match(trial, outcome.matcher, outcome.entry)
        seconds = time.thread_time() - started
        verdict = judge(result, trial.truth, world.map)
        sums = tally(result, verdict, trial.outage, [outcome.matcher.settings.threshold])
        attempts.append(_Attempt(result, verdict, sums, seconds))
    return trial, attempts


def _metrics(scenario: Scenario, outcome: Outcome, attempts: tuple[_Attempt, ...]) -> Row:
    matcher, figures = outcome.matcher, summarise([attempt.sums for attempt in attempts])[0]
    training = getattr(matcher.scorer, "training", None) if scenario.training_of(outcome.entry) else None
    seconds = {
        "training_s": getattr(training, "seconds", math.nan),
        "scoring_s": _scoring_seconds_per_fix(outcome) * figures["fixes"],
        "matching_s": sum(attempt.seconds for attempt in attempts),
    }
    return {
        "label": outcome.label,
        "scorer": short_scorer_name(outcome.entry.scorer),
        "decoder": outcome.entry.decoder,
        "threshold": matcher.settings.threshold,
        **figures,
        **{name: None if math.isnan(value) else round(value, 6) for name, value in seconds.items()},
    }


def _scoring_seconds_per_fix(outcome: Outcome) -> float:
    """The time to score all of a fix's candidates, measured on the first drives."""
    scorer, inputs, fixes, candidates = outcome.matcher.scorer, [], 0, 0
    for result in outcome.results:
        found = outcome.matcher.candidates(result.trace)
        inputs.append(found.raw_inputs if getattr(scorer, "raw_inputs", False) else found.inputs)
        fixes, candidates = fixes + len(result), candidates + len(found.fix)
        if candidates >= _TIMED_CANDIDATES:
            break
    rows = np.concatenate(inputs)
    started = time.thread_time()
    checked_scores(scorer, rows)
    return (time.thread_time() - started) / fixes


def _notes(scenario: Scenario, outcomes: list[Outcome]) -> list[str]:
    remarks = (training_note(scenario, outcome.entry, outcome.matcher.scorer) for outcome in outcomes)
    notes = [note for note in dict.fromkeys(remarks) if note]
    if (scenario.gyro is None) != (scenario.odometer is None):
        notes.append("Dead reckoning needs both [gyro] and [odometer], so the raw fixes were matched.")
    return notes
