"""CPU time and memory. Memory is read from /proc, and is NaN where there is none."""

import multiprocessing
import re
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from math import nan
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")


def timed(work: Callable[..., Result], *arguments: Any) -> tuple[float, Result]:
    """The CPU seconds include those of any program that the work runs."""
    start = _cpu_seconds()
    result = work(*arguments)
    return _cpu_seconds() - start, result


def fastest(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    return min((timed(work) for _ in range(repeats)), key=lambda run: run[0])


def in_new_process(work: Callable[..., Result], *arguments: Any) -> Result:
    """So that its memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def resident_mb() -> float:
    return _status_mb("VmRSS")


def peak_mb() -> float:
    """Unlike ru_maxrss, this is not inherited from the parent process."""
    return _status_mb("VmHWM")


def _status_mb(field: str) -> float:
    status = Path("/proc/self/status")
    found = status.exists() and re.search(f"{field}:(.*)kB", status.read_text())
    return int(found[1]) * 1024 / 1e6 if found else nan


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
