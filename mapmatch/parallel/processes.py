"""Worker processes on this machine. loky starts them without importing the user's script again."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from functools import cache
from typing import Any

import cloudpickle
import loky
from loky.backend.context import LokyContext

from roadnets.errors import InputError

_ONE_THREAD_EACH = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_DIED = "A worker process was killed, perhaps for want of memory. Try again with fewer --workers."
_state: Callable[[], Any]  # set in each worker


class ProcessPool:
    def __init__(self, recipe: Callable[[], Any], size: int) -> None:
        self.size = size
        self._strangers = set(multiprocessing.active_children())
        # As bytes, or each worker would import all that the recipe needs before the next one is started.
        start = cloudpickle.dumps(recipe), os.getpid()
        # scikit-learn brings a copy of loky, which takes over the default context when it is imported.
        self._processes = loky.ProcessPoolExecutor(
            size, context=LokyContext(), initializer=_start, initargs=start, env=_ONE_THREAD_EACH
        )

    def submit(self, function: Callable[[Any, Any], Any], item: Any) -> Future[Any]:
        try:
            return self._processes.submit(_call, function, item)
        except BrokenExecutor:
            raise InputError(_DIED) from None

    def result(self, future: Future[Any]) -> Any:
        try:
            return future.result()
        except BrokenExecutor:
            raise InputError(_DIED) from None

    def close(self) -> None:
        self._processes.shutdown(kill_workers=True)
        # After Ctrl-C while it starts its workers, loky forgets them, and Python would wait for ever.
        for child in set(multiprocessing.active_children()) - self._strangers:
            if child.name.startswith("LokyProcess"):
                child.terminate()


def _start(recipe: bytes, parent: int) -> None:
    global _state
    _state = cache(lambda: cloudpickle.loads(recipe)())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    if os.name == "posix":
        threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _call(function: Callable[[Any, Any], Any], item: Any) -> Any:
    return function(_state(), item)
