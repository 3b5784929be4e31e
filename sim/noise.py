"""Random streams, and the random process that the sensors share."""

import math
import zlib

import numpy as np

from roadnets.arrays import Floats
from roadnets.errors import InputError
from roadnets.jit import kernel


def stream(seed: int, *names: str | int) -> np.random.Generator:
    """A generator that depends on nothing but the seed and these names, on any machine."""
    if seed < 0:
        raise InputError(f"seed: {seed} is negative; use a whole number from 0 up.")
    key = [zlib.crc32(name.encode()) if isinstance(name, str) else name for name in names]
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))


@kernel
def gauss_markov(shocks: Floats, interval_s: float, correlation_s: float) -> Floats:
    """Unit-variance wander from standard normal shocks. It starts in its steady state, at any rate."""
    memory = math.exp(-interval_s / correlation_s)
    novelty = math.sqrt(1.0 - memory * memory)
    wander = np.empty(len(shocks))
    for i in range(len(shocks)):
        wander[i] = memory * wander[i - 1] + novelty * shocks[i] if i else shocks[0]
    return wander
