"""From setups to their metrics: taken from the journal, or else cut into tasks for the crew."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mapmatch.experiments.metrics import Row, summarise
from mapmatch.experiments.scenario import Scenario
from mapmatch.experiments.scenario_files import resolved_tables
from mapmatch.experiments.sweeps.bench import SPLITS, Part, Task
from mapmatch.experiments.sweeps.crew import Crew
from mapmatch.experiments.sweeps.journal import Journal, digest, network_digest, scorer_digest
from mapmatch.experiments.sweeps.space import Setup, Space
from mapmatch.experiments.world import expected_fixes, load_network, refuse_too_many_fixes
from mapmatch.scorers import Scorer, find_scorer
from mapmatch.validation import validated
from roadnets.errors import InputError
from roadnets.network import Network
from roadnets.network_settings import NetworkSettings

_TASKS_PER_WORKER = 4
_FIXES_PER_TASK = 100_000


class Measured(NamedTuple):
    """For each split, a row for each threshold; or no rows, and the error as the remark."""

    rows: dict[str, list[Row]] | None
    remark: str


class Supplies:
    """The maps and scorers that setups name. Each is loaded once, here, so that workers need no files."""

    def __init__(self) -> None:
        self.networks: dict[str, Network] = {}
        self.scorers: dict[str, Scorer] = {}
        self._digests: dict[NetworkSettings | str, str | InputError] = {}

    def network(self, scenario: Scenario) -> str:
        """Load its map, and return the digest under which `networks` has it."""

        def load() -> str:
            network = load_network(scenario)
            self.networks[name := network_digest(network)] = network
            return name

        return self._once(scenario.network, load)

    def scorer(self, name: str) -> str:
        return self._once(name, lambda: scorer_digest(self.scorers.setdefault(name, find_scorer(name))))

    def _once(self, key: NetworkSettings | str, load: Callable[[], str]) -> str:
        if key not in self._digests:
            try:
                self._digests[key] = load()
            except InputError as error:
                self._digests[key] = error
        if isinstance(found := self._digests[key], InputError):
            raise InputError(str(found))
        return found


def plan(space: Space, setup: Setup, supplies: Supplies) -> Task | Measured:
    """A task for all of the setup's drives, or the reason why it is impossible."""
    try:
        scenario = validated(Scenario, space.tables(setup))
        refuse_too_many_fixes(scenario, len(SPLITS))
        entry = scenario.matchers[0]
        network, scorer = supplies.network(scenario), supplies.scorer(entry.scorer)
    except InputError as error:
        return Measured(None, str(error))
    thresholds = space.thresholds or [scenario.threshold_of(entry)]
    tables = resolved_tables(scenario)
    without_effect = {"name", "network"} | (set() if scenario.training_of(entry) else {"training"})
    tables = {name: table for name, table in tables.items() if name not in without_effect}
    key = digest(tables, network, scorer, thresholds)
    return Task(key, scenario, network, range(scenario.drives.count), thresholds)


def evaluate(
    plans: Sequence[Task | Measured],
    journal: Journal,
    crew: Crew,
    progress: Callable[[float], None],
    later_plans: int = 0,
) -> list[Measured]:
    """The measurement of each plan. A failure is not journalled, so a later sweep tries it again."""
    tasks = {task.key: task for task in plans if isinstance(task, Task)}
    done = {key: Measured(*entry) for key in tasks if (entry := journal.get(key))}
    wanted = [task for key, task in tasks.items() if key not in done]
    pieces = {task.key: list(_split(task, _TASKS_PER_WORKER * crew.count / len(wanted))) for task in wanted}
    arrived: defaultdict[str, list[Part]] = defaultdict(list)
    finished = float(len(done))
    for part in crew.work((piece for own in pieces.values() for piece in own), later_plans):
        arrived[part.key].append(part)
        if len(arrived[part.key]) == len(pieces[part.key]):
            done[part.key] = measured = _combined(arrived.pop(part.key))
            if measured.rows:
                journal.add(part.key, measured)
        finished += 1 / len(pieces[part.key])
        progress(finished / len(tasks))
    return [done[task.key] if isinstance(task, Task) else task for task in plans]


def _split(task: Task, wanted_pieces: float) -> Iterator[Task]:
    drives = len(task.drives)
    fixes = len(SPLITS) * drives * expected_fixes(task.scenario)
    count = min(drives, math.ceil(max(wanted_pieces, fixes / _FIXES_PER_TASK)))
    for start, stop in pairwise(drives * i // count for i in range(count + 1)):
        yield task._replace(drives=range(start, stop))


def _combined(parts: list[Part]) -> Measured:
    parts = sorted(parts, key=lambda part: part.first_drive)
    if failed := [part for part in parts if part.tallies is None]:
        return Measured(None, failed[0].remark)
    tallies: Any = [part.tallies for part in parts]
    by_split = zip(SPLITS, np.concatenate(tallies, axis=1), strict=True)
    return Measured({split: summarise(own, against_last=True) for split, own in by_split}, parts[0].remark)
