import numpy as np
import pytest

import roadnets
import sim
from mapmatch import Trace


class Log:
    """A simulated drive as a user's log, which a test may spoil."""

    def __init__(self, drive):
        self.truth, self.columns = drive.truth, drive.measurements.columns()
        self.seconds = drive.truth.time - drive.truth.time[0]

    def trace(self, rows=slice(None), **changes):
        columns = {**self.columns, **changes}
        return Trace(**{name: column[rows] for name, column in columns.items() if column is not None})

    def errors(self, track, rows=slice(None)):
        return np.hypot(*sim.errors_against(track.lon, track.lat, self.truth.lon[rows], self.truth.lat[rows]))

    def during(self, start, end):
        return (self.seconds > start - 0.01) & (self.seconds < end - 0.01)


@pytest.fixture(scope="session")
def logs():
    suburb = roadnets.load("kotka")

    def simulate(count=1, grade="automotive", network=suburb, **tables):
        settings = sim.SimSettings(**{"gyro": {"preset": grade}, "odometer": {"preset": grade}, **tables})
        return [Log(drive) for drive in sim.simulate(network, settings, seed=2, indices=range(count))]

    return simulate
