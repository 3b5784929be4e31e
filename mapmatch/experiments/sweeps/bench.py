"""What a worker does: match some drives with one setup, reusing all that it has simulated and trained."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mapmatch.experiments.contenders import Contenders, training_note
from mapmatch.experiments.measures import judge
from mapmatch.experiments.memo import Memo
from mapmatch.experiments.metrics import tally
from mapmatch.experiments.scenario import Scenario
from mapmatch.experiments.world import Trial, World, expected_fixes
from mapmatch.scorers import Scorer
from roadnets.arrays import Floats
from roadnets.errors import InputError
from roadnets.network import Network

SPLITS = ("tune", "test")
ACCEPT_ALL = -math.inf
_KEPT_FIXES = 1_000_000  # of each split; about 200 bytes each


class Task(NamedTuple):
    key: str  # of the setup
    scenario: Scenario  # with one matcher
    network: str
    drives: range
    thresholds: Sequence[float]


class Part(NamedTuple):
    """A task's tallies, by split and drive, with `ACCEPT_ALL` as a last threshold; or why there are none."""

    key: str
    first_drive: int
    tallies: Floats | None
    remark: str


class _Stage:
    def __init__(self, world: World, scorers: Mapping[str, Scorer]) -> None:
        self.world, self.contenders = world, Contenders(world, scorers)
        self._kept_drives = int(_KEPT_FIXES / expected_fixes(world.scenario))
        self._trials: Memo[Trial] = Memo(len(SPLITS) * self._kept_drives)

    def trial(self, index: int, split: str) -> Trial:
        if index >= self._kept_drives:
            return self.world.trial(index, split)
        return self._trials.get((index, split), lambda: self.world.trial(index, split))


class Bench:
    """One process's maps and scorers, and the worlds that it has used last."""

    def __init__(self, networks: Mapping[str, Network], scorers: Mapping[str, Scorer]) -> None:
        self._networks, self._scorers = networks, scorers
        self._stages: Memo[_Stage] = Memo(2)

    def work(self, task: Task) -> Part:
        try:
            return self._measure(task)
        except Exception as error:  # one point's failure must not end the sweep
            return Part(task.key, task.drives.start, None, failure_text(error))

    def _measure(self, task: Task) -> Part:
        scenario, entry = task.scenario, task.scenario.matchers[0]
        tables = scenario.drives, scenario.gnss, scenario.gyro, scenario.odometer, scenario.map_errors
        world = World(scenario, self._networks[task.network])
        world_key = task.network, scenario.seed, scenario.fusion, *tables
        stage = self._stages.get(world_key, lambda: _Stage(world, self._scorers))
        matcher, thresholds = (
            stage.contenders.matcher(scenario, entry),
            np.array([*task.thresholds, ACCEPT_ALL]),
        )

        def measure(trial: Trial) -> Floats:
            result = stage.world.match(trial, matcher, entry)
            return tally(result, judge(result, trial.truth, stage.world.map), trial.outage, thresholds)

        tallies = np.array([[measure(stage.trial(i, split)) for i in task.drives] for split in SPLITS])
        return Part(task.key, task.drives.start, tallies, training_note(scenario, entry, matcher.scorer))


def failure_text(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
