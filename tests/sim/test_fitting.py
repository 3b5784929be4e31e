from pathlib import Path

import numpy as np
import pytest

import sim
from roadnets import InputError

LOGS = Path(__file__).parents[3] / "shared" / "logs" / "errors"


def simulated_logs(network, gnss, seconds, count):
    settings = sim.SimSettings(drives={"length_m": 100, "parked_after_s": seconds, "count": count}, gnss=gnss)
    for drive in sim.simulate(network, settings):
        fixes, truth = drive.measurements, drive.truth
        yield fixes.time, *sim.errors_against(fixes.lon, fixes.lat, truth.lon, truth.lat)


def test_a_fit_finds_the_settings_behind_a_shuffled_log_with_gaps(straight):
    gnss = {"preset": "open", "sigma_m": 6, "correlation_s": 20, "interval_s": 2, "dropout_share": 0.05}
    (log,) = simulated_logs(straight, gnss, 8000, 1)
    fitted = sim.fit_gnss(*np.random.default_rng(0).permutation(log, axis=1))
    assert (fitted.interval_s, fitted.sigma_m, fitted.correlation_s) == pytest.approx((2, 6, 20), rel=0.2)


@pytest.mark.skipif(not LOGS.exists(), reason="the real logs are not part of the project")
@pytest.mark.parametrize("name", ["phone-a", "phone-b", "phone-c"])
def test_simulated_errors_are_within_30_percent_of_a_real_log(straight, name):
    log = np.loadtxt(LOGS / f"{name}.csv", delimiter=",", skiprows=1, usecols=(0, 3, 4), unpack=True)
    logs = simulated_logs(straight, sim.fit_gnss(*log), np.ptp(log[0]), 100)
    typical = np.median([sim.summarise_errors(*simulated) for simulated in logs], axis=0)
    assert typical[:3] == pytest.approx(sim.summarise_errors(*log)[:3], rel=0.3)


@pytest.mark.parametrize(("count", "message"), [(20, "at least 100"), (200, "nothing to fit")])
def test_a_useless_log_is_refused(count, message):
    with pytest.raises(InputError, match=message):
        sim.fit_gnss(np.arange(count), np.zeros(count), np.zeros(count))
