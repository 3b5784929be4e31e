import os
import signal
import socket

import pytest

from mapmatch.experiments import load_scenario, run_sweep
from mapmatch.parallel import Workers
from roadnets import InputError, grid, save

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    quiet = {"dashboard_address": None, "worker_dashboard_address": None, "silence_logs": 50}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **quiet
    ) as started:
        yield started


def test_each_worker_prepares_once_and_errors_come_back(cluster):
    def refuse(state, item):
        raise InputError(f"no {item}")

    with Workers(os.urandom, 8, cluster=cluster.scheduler_address) as workers:
        assert workers.count == 2
        results = list(workers.map(lambda state, item: (item, state), [(len, [i]) for i in range(20)]))
        assert [item for item, _ in results] == [(len, [i]) for i in range(20)]
        assert len({state for _, state in results}) <= 2
        with pytest.raises(InputError, match="no 1"):
            list(workers.map(refuse, [1]))
    assert not [name for name in cluster.scheduler.worker_plugins if name.startswith("mapmatch")]


def test_a_sweep_equals_the_serial_one_with_no_shared_disk_and_a_worker_killed(cluster, tmp_path):
    file, killed = tmp_path / "map.roadnet", []
    save(grid(block_m=60), file)
    changes = {
        "source": file,
        "drives.count": 3,
        "length_m": 800,
        "sweep.gnss.sigma_m": [2, 5, 9],
        "fixes": 40,
    }
    scenario = load_scenario("noise-sweep", changes)
    serial = run_sweep(scenario, workers=1)

    def sabotage(stage, done=0, total=None):
        if total:
            file.unlink(missing_ok=True)
            if done > 0.3 * total and not killed:
                killed.append(cluster.workers[0].pid)
                os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))

    assert run_sweep(scenario, cluster=cluster.scheduler_address, report=sabotage).rows == serial.rows
    assert killed


def test_an_address_with_no_scheduler(monkeypatch):
    monkeypatch.setattr("mapmatch.parallel.cluster.CONNECT_S", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no dask scheduler answers"):
            Workers(int, cluster=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
