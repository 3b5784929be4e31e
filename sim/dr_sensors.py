"""The dead-reckoning sensors. Each reading is the mean rate since the one before, as a counter gives.

Noise is drawn row by row, so a log that runs longer begins with the same readings.
"""

import numpy as np

from roadnets.arrays import Floats
from sim.noise import gauss_markov
from sim.settings import GyroSettings, OdometerSettings

SECONDS_PER_HOUR = 3600.0


def read_gyro(bearing: Floats, settings: GyroSettings, random: np.random.Generator) -> Floats:
    """Degrees a second, from the car's unwrapped bearing in radians at each reading."""
    bias, scale = random.standard_normal(2)
    wander, white = random.standard_normal((len(bearing), 2)).T.copy()
    wander = gauss_markov(wander, 1 / settings.rate_hz, settings.wander_s)
    rate = np.degrees(np.diff(bearing, prepend=bearing[0])) * settings.rate_hz
    drift = (settings.bias_deg_per_h * bias + settings.wander_deg_per_h * wander) / SECONDS_PER_HOUR
    noise = settings.noise_deg_per_root_h * np.sqrt(settings.rate_hz / SECONDS_PER_HOUR) * white
    return (1 + settings.scale_error * scale) * rate + drift + noise


def read_odometer(travelled: Floats, settings: OdometerSettings, random: np.random.Generator) -> Floats:
    """Metres a second, from the distance that the car has covered at each reading."""
    scale, part_tick = 1 + settings.scale_error * random.standard_normal(), random.random()
    steps = np.maximum(np.diff(travelled, prepend=travelled[0]), 0.0)
    slip = settings.noise_m_per_root_km * np.sqrt(steps / 1000) * random.standard_normal(len(steps))
    steps = np.maximum(scale * steps + slip, 0.0)
    if settings.tick_m > 0:
        ticks = np.floor(steps.cumsum() / settings.tick_m + part_tick)
        steps = np.diff(ticks, prepend=0.0) * settings.tick_m
    return steps * settings.rate_hz
