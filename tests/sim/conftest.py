import numpy as np
import pytest

import roadnets
import sim


@pytest.fixture(scope="session")
def town():
    return roadnets.load("helsinki")


@pytest.fixture(scope="session")
def straight():
    """A two-way road that runs 3 km east."""
    return roadnets.from_lines([roadnets.Line([(0, 0), (3000, 0)], speed=15.0)])


@pytest.fixture(scope="session")
def drive_on():
    def drive(network, index=0, **tables):
        return sim.Simulator(network, sim.SimSettings(**tables), seed=1).drive(index)

    return drive


@pytest.fixture(scope="session")
def places():
    return lambda network, *xy: network.frame.to_lonlat(*np.transpose(xy)).tolist()
