import itertools
import operator
import os
import sys
import threading
import time

import pytest
from loky.backend.process import LokyProcess

from mapmatch.extras import import_extra
from mapmatch.parallel import Workers
from roadnets import InputError


@pytest.mark.parametrize("count", [1, 3])
def test_results_keep_their_order_and_little_is_read_ahead(count):
    def slow_at_times(factor, item):
        time.sleep(0.01 * (item % 4 == 0))
        return factor * item

    items = itertools.count()
    with Workers(int, "3", count=count) as workers:
        assert list(itertools.islice(workers.map(slow_at_times, items), 20)) == list(range(0, 60, 3))
    assert next(items) <= 20 + 2 * count


def test_unordered_results_do_not_wait_for_a_slow_one():
    released = threading.Event()
    with Workers(lambda: released, count=2) as workers:
        results = workers.map(lambda event, item: item or event.wait(10) * 99, range(5), ordered=False)
        assert sorted(itertools.islice(results, 4)) == [1, 2, 3, 4]
        released.set()
        assert list(results) == [99]


def test_an_error_reaches_the_caller():
    with Workers(int, "3", count=2) as workers, pytest.raises(ZeroDivisionError):
        list(workers.map(operator.truediv, [1, 0, 2]))


def test_a_dead_process_is_reported():
    with Workers(int, "3", count=2, processes=True) as workers:
        assert list(workers.map(operator.mul, range(5))) == [0, 3, 6, 9, 12]
        with pytest.raises(InputError, match="was killed"):
            list(workers.map(lambda *_: os._exit(1), range(5)))


def test_an_interruption_while_processes_start_leaves_none_behind(monkeypatch):
    start, started = LokyProcess.start, []

    def start_only_one(process):
        if started:
            raise KeyboardInterrupt
        start(process)
        started.append(process)

    monkeypatch.setattr(LokyProcess, "start", start_only_one)
    with pytest.raises(KeyboardInterrupt), Workers(int, "3", count=2, processes=True) as workers:
        list(workers.map(operator.mul, range(5)))
    started[0].join(10)
    assert not started[0].is_alive()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(InputError, match=r'pip install optuna`, or `pip install ".\[search\]"'):
        import_extra("optuna", "search", "sweep.trials")
