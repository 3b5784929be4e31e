"""The encoded polylines in which Valhalla and OSRM give routes."""

import numpy as np

from roadnets.arrays import Floats


def decode_polyline(text: str) -> Floats:
    """Longitude and latitude, from six decimals. Each number is a run of five-bit groups, lowest first."""
    groups = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - 63
    opens = np.roll(groups < 32, 1)
    starts = np.flatnonzero(opens)
    place = np.arange(len(groups)) - starts[np.cumsum(opens) - 1]
    zigzag = np.add.reduceat((groups & 31) << 5 * place, starts)
    steps = (zigzag >> 1) ^ -(zigzag & 1)
    return np.cumsum(steps.reshape(-1, 2), axis=0)[:, ::-1] * 1e-6
