"""Run a sweep from start to end."""

import itertools
from contextlib import suppress
from functools import partial
from pathlib import Path

from mapmatch.experiments.scenario import Scenario
from mapmatch.experiments.scenario_files import Changes, Source, as_scenario
from mapmatch.experiments.sweeps.bench import Task
from mapmatch.experiments.sweeps.crew import Crew
from mapmatch.experiments.sweeps.evaluation import Measured, Supplies, evaluate, plan
from mapmatch.experiments.sweeps.files import sweep_folder, write_sweep
from mapmatch.experiments.sweeps.journal import Journal
from mapmatch.experiments.sweeps.objectives import Goal, par_accuracy
from mapmatch.experiments.sweeps.results import SweepResult
from mapmatch.experiments.sweeps.space import Setup, Space
from mapmatch.progress import Report, silent
from roadnets.errors import InputError

_Measurements = list[tuple[Setup, Measured]]


def run_sweep(
    scenario: Scenario | Source,
    changes: Changes | None = None,
    *,
    folder: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    report: Report = silent,
) -> SweepResult:
    """Vary what the scenario's `[sweep]` table names; with no such table, Tm.

    folder: write sweep.csv, sweep.png and best.toml there, and resume from the points that it holds.
    workers: how many cores to use; by default all. cluster: the address of a dask scheduler to use instead.
    """
    scenario = as_scenario(scenario, changes)
    sweep = _Sweep(scenario, partial(Crew, count=workers, cluster=cluster), report)
    if folder is None:
        return sweep.run(Journal(None))
    with sweep_folder(folder, scenario) as staging:
        journal = Journal(Path(folder))
        result = sweep.run(journal)
        report("Writing the results")
        write_sweep(result, staging)
    journal.forget_unused()
    return result


class _Sweep:
    def __init__(self, scenario: Scenario, make_crew: partial[Crew], report: Report) -> None:
        self.scenario, self.space, self.supplies = scenario, Space(scenario), Supplies()
        self._make_crew, self._report = make_crew, report

    def run(self, journal: Journal) -> SweepResult:
        self._report("Loading the map")
        measured = self._search(journal) if self.space.settings.trials else self._grid(journal)
        return SweepResult(self.space, measured, journal.reused * len(self.space.thresholds or [None]))

    def _grid(self, journal: Journal) -> _Measurements:
        space = self.space
        combinations = itertools.product(*(axis.values() for axis in space.axes))
        setups = [Setup(matcher, values) for values in combinations for matcher in range(len(space.labels))]
        plans = self._plans(setups)
        with self._crew() as crew:
            measured = evaluate(plans, journal, crew, partial(self._report, "Sweeping", total=1))
        return list(zip(setups, measured, strict=True))

    def _search(self, journal: Journal) -> _Measurements:
        from mapmatch.experiments.sweeps.search import search

        goal, trials = Goal.of(self.space), self.space.settings.trials or 0
        seen: dict[str, tuple[Setup, Measured]] = {}

        def appraise(setups: list[Setup], left: int) -> list[float | None]:
            def progress(share: float) -> None:
                self._report("Searching", trials - left - (1 - share) * len(setups), trials)

            measured = evaluate(self._plans(setups), journal, crew, progress, left)
            seen.update((repr(pair[0]), pair) for pair in zip(setups, measured, strict=True))
            par = par_accuracy(own.rows["tune"][0] for _, own in seen.values() if own.rows)
            values = (
                [goal.value(row, par) for row in own.rows["tune"]] if own.rows else [] for own in measured
            )
            return [max((value for value in own if value is not None), default=None) for own in values]

        self._load_everything()
        with self._crew() as crew:
            search(self.space, self.scenario.seed, appraise)
        return list(seen.values())

    def _load_everything(self) -> None:
        """Workers get their map and scorers before the search has chosen any."""
        self.supplies.network(self.scenario)
        varied = [name for axis in self.space.axes if axis.key.path[-1] == "scorer" for name in axis.values()]
        for name in varied or [entry.scorer for entry in self.scenario.matchers]:
            with suppress(InputError):  # its points will say so
                self.supplies.scorer(str(name))

    def _plans(self, setups: list[Setup]) -> list[Task | Measured]:
        return [plan(self.space, setup, self.supplies) for setup in setups]

    def _crew(self) -> Crew:
        return self._make_crew(self.supplies.networks, self.supplies.scorers)
