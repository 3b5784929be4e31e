"""Time sweeps by the clock: `python -m benchmarks.sweeps`. It needs two idle cores and the `cluster` extra.

A hundred thresholds are set against one run. Then one sweep runs on one and two cores, and on a local cluster
of one and two workers, whose tables must all be equal.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from mapmatch.experiments import load_scenario, run_scenario, run_sweep

THRESHOLDS = {"sweep.threshold": {"from": 5, "to": 9.95, "step": 0.05}}
LARGE = {"drives.count": 50, "gnss.interval_s": 1, "sweep.radius_m": [40, 50, 60, 70]}
WARM_UP = {"drives.count": 8, "sweep.gnss.sigma_m": [5]}


def by_the_clock(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def thresholds(drives: int, folder: Path) -> None:
    scenario = load_scenario("paper", THRESHOLDS | {"drives.count": drives})
    jobs = {
        "in memory": (partial(run_scenario, scenario, workers=1), partial(run_sweep, scenario, workers=1)),
        "with files and pictures": (
            lambda: run_scenario(scenario, workers=1).save(tempfile.mkdtemp(dir=folder)),
            lambda: run_sweep(scenario, workers=1, folder=tempfile.mkdtemp(dir=folder)),
        ),
    }
    for name, pair in jobs.items():
        run_s, sweep_s = (min(by_the_clock(job)[0] for _ in range(3)) for job in pair)
        print(
            f"{drives} drives, {name}: a run {run_s:.2f} s, 100 thresholds {sweep_s:.2f} s "
            f"({sweep_s / run_s:.2f} times)"
        )


def on_cores(count: int) -> tuple[float, Any]:
    return by_the_clock(partial(run_sweep, "noise-sweep", LARGE, workers=count))


def on_cluster(count: int) -> tuple[float, Any]:
    """Starting the cluster, and its first loading of the kernels, are not timed."""
    from distributed import LocalCluster

    with LocalCluster(
        host="127.0.0.1",
        n_workers=count,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        run_sweep("noise-sweep", WARM_UP, cluster=cluster.scheduler_address)
        return by_the_clock(partial(run_sweep, "noise-sweep", LARGE, cluster=cluster.scheduler_address))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for drives in 20, 200:
            thresholds(drives, Path(folder))
    tables = []
    for name, sweep in ("cores", on_cores), ("cluster workers", on_cluster):
        (one_s, one), (two_s, two) = sweep(1), sweep(2)
        tables += [one.rows, two.rows]
        print(f"{name}: one {one_s:.1f} s, two {two_s:.1f} s ({one_s / two_s:.2f} times)")
    print("The tables are", "equal." if all(table == tables[0] for table in tables) else "NOT equal.")


if __name__ == "__main__":
    main()
