"""Where a sweep's tasks run."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Self

from mapmatch.experiments.sweeps.bench import Bench, Part, Task
from mapmatch.parallel import Workers
from mapmatch.scorers import Scorer
from roadnets.network import Network

WORTH_PROCESSES_S = 5.0


class Crew(ExitStack):
    """A cluster; or else threads at first, and processes once enough work is in sight to repay their start.

    Simulating and training hold the GIL much of the time, so only processes keep every core busy.
    """

    def __init__(
        self,
        networks: Mapping[str, Network],
        scorers: Mapping[str, Scorer],
        count: int | None,
        cluster: str | None,
    ) -> None:
        super().__init__()
        self._start = partial(Workers, Bench, networks, scorers, count=count, cluster=cluster)
        self._on_threads = cluster is None
        self._finished, self._first_finished_at = 0, math.nan

    def __enter__(self) -> Self:
        self._workers = self.enter_context(self._start())
        return self

    @property
    def count(self) -> int:
        return self._workers.count

    def work(self, tasks: Iterable[Task], later_tasks: int = 0) -> Iterator[Part]:
        """The results as they come. `later_tasks` is how many are expected in later calls."""
        waiting = deque(tasks)

        def until_processes_pay() -> Iterator[Task]:
            while waiting and not self._processes_would_pay(len(waiting) + later_tasks):
                yield waiting.popleft()

        for part in self._workers.map(Bench.work, until_processes_pay(), ordered=False):
            self._finished += 1
            if self._finished == 1:  # the first one loads or compiles the kernels
                self._first_finished_at = time.monotonic()
            yield part
        if waiting:
            self.close()
            self._on_threads, self._workers = False, self.enter_context(self._start(processes=True))
            yield from self._workers.map(Bench.work, waiting, ordered=False)

    def _processes_would_pay(self, tasks: int) -> bool:
        if not self._on_threads or self.count == 1 or self._finished <= self.count:
            return False
        return (time.monotonic() - self._first_finished_at) / (self._finished - 1) * tasks > WORTH_PROCESSES_S
