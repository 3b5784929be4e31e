"""The filter's memory, one record, and the Kalman algebra on it.

The position is kept in degrees and its error in metres east and north, so no map frame is needed.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from mapmatch.fusion.settings import FusionSettings
from roadnets.arrays import Records
from roadnets.frame import ECCENTRICITY_SQUARED, EQUATOR_RADIUS_M, wrap_degrees
from roadnets.jit import inline, step

Core = Any  # one record of CORE

# The estimated quantities, in metres, seconds and radians. The last two are the slow part of the GNSS
# error: without them the filter would take a run of fixes for independent ones, and be far too sure.
STATES = 8
EAST, NORTH, HEADING, ODOMETER_SCALE, GYRO_BIAS, GYRO_SCALE, GNSS_EAST, GNSS_NORTH = range(STATES)

# Until the heading is known, its slot and the next hold the car's first direction as a vector. The motion
# is linear in that vector, so the filter finds it from any start, with no first guess.
FIRST_EAST, FIRST_NORTH = HEADING, ODOMETER_SCALE

LOST, ALIGNING, TRACKING = range(3)

LASTING_SHARE = 0.2  # of the GNSS variance, that belongs to the place and that no averaging removes

_TUNING = [name for name in FusionSettings.model_fields if name != "smooth"]
_MEMORY = [
    "lon",
    "lat",
    "sized_at_lat",  # where the next three were worked out
    "east_m_per_degree",
    "north_m_per_degree",
    "sin_lat",
    "clock_s",
    "odometer_m",  # uncalibrated
    "turned",  # since aligning began
    "wheel_speed",  # the latest readings
    "yaw_rate",
    "steady_speed",  # with the odometer's ticks smoothed out
    "still_s",  # how long the wheels have stood
    "no_odometer_s",
    "no_gyro_s",
    "fix_lon",  # the latest fix, accepted or not
    "fix_lat",
    "fix_speed",
    "fix_clock_s",
    "fix_odometer_m",
    "fix_interval_s",
    "fix_count",
    "signal_back_s",  # when the latest outage ended
    "gnss_variance",
    "accepted_count",  # since the filter last started
    "rejected_s",  # how long fixes have been rejected
    "rejected_count",
    "rejected_m",  # how far off the latest of them was
    "noise_factor",  # learnt: the GNSS variance over the stated one
    "peak_noise_factor",
]
CORE = np.dtype(
    [
        ("covariance", "f8", (STATES, STATES)),
        ("state", "f8", (STATES,)),
        ("work", "f8", (STATES,)),
        ("phase", "i8"),
        *[(name, "f8") for name in _TUNING + _MEMORY],
    ],
    align=True,
)
DEFAULTS = FusionSettings()
RADIANS_PER_S = math.radians(1) / 3600  # in one degree an hour


def new_core(settings: FusionSettings) -> Records:
    """An array of one record: a filter that has seen nothing."""
    return np.frombuffer(bytearray(_blank_core(settings)), CORE)


@lru_cache(maxsize=16)
def _blank_core(settings: FusionSettings) -> bytes:
    core = np.zeros(1, CORE)
    for name in _TUNING:
        core[name] = getattr(settings, name)
    for name in "lon", "lat", "sized_at_lat", "fix_lon", "fix_lat", "fix_speed":
        core[name] = np.nan
    core["fix_clock_s"] = core["signal_back_s"] = -np.inf
    core["fix_interval_s"] = np.inf
    core["covariance"][0, GYRO_BIAS, GYRO_BIAS] = (settings.gyro_bias_deg_per_h * RADIANS_PER_S) ** 2
    core["covariance"][0, GYRO_SCALE, GYRO_SCALE] = settings.gyro_scale_error**2
    return core.tobytes()


@inline
def couple(core: Core, target: int, i: int, weight_i: float, j: int, weight_j: float) -> None:
    """Carry the covariance through `target += weight_i * state[i] + weight_j * state[j]`."""
    covariance = core.covariance
    for k in range(STATES):
        covariance[target, k] += weight_i * covariance[i, k] + weight_j * covariance[j, k]
    own = covariance[target, target] + weight_i * covariance[target, i] + weight_j * covariance[target, j]
    for k in range(STATES):
        covariance[k, target] = covariance[target, k]
    covariance[target, target] = own


@inline
def stretch(core: Core, i: int, factor: float) -> None:
    """Carry the covariance through `state[i] *= factor`."""
    for k in range(STATES):
        core.covariance[i, k] *= factor
        core.covariance[k, i] *= factor


@inline
def reset(core: Core, i: int, value: float, variance: float) -> None:
    stretch(core, i, 0.0)
    core.state[i], core.covariance[i, i] = value, variance


@inline
def variance_of(core: Core, i: int, weight_i: float, j: int, weight_j: float) -> float:
    """The variance of `weight_i * state[i] + weight_j * state[j]`."""
    covariance = core.covariance
    return (
        weight_i**2 * covariance[i, i]
        + 2 * weight_i * weight_j * covariance[i, j]
        + weight_j**2 * covariance[j, j]
    )


@step
def observe(core: Core, i: int, weight_i: float, j: int, weight_j: float, value: float, noise: float) -> None:
    """The Kalman update for a measured `weight_i * state[i] + weight_j * state[j]` of variance `noise`."""
    state, covariance, shared = core.state, core.covariance, core.work
    root_precision = 1.0 / math.sqrt(variance_of(core, i, weight_i, j, weight_j) + noise)
    surprise = (value - weight_i * state[i] - weight_j * state[j]) * root_precision
    for k in range(STATES):
        shared[k] = (weight_i * covariance[i, k] + weight_j * covariance[j, k]) * root_precision
    for k in range(STATES):
        part = shared[k]
        state[k] += part * surprise
        for column in range(STATES):
            covariance[k, column] -= part * shared[column]


@inline
def observe_one(core: Core, i: int, value: float, noise: float) -> bool:
    """Take a measurement of one state, unless it fails the gate."""
    plausible = (value - core.state[i]) ** 2 <= core.gate_sigmas**2 * (core.covariance[i, i] + noise)
    if plausible:
        observe(core, i, 1.0, i, 0.0, value, noise)
    return plausible


@inline
def metres_to(core: Core, lon: float, lat: float) -> tuple[float, float]:
    return wrap_degrees(lon - core.lon) * core.east_m_per_degree, (lat - core.lat) * core.north_m_per_degree


@step
def settle_position(core: Core) -> None:
    """Move the metres that the state has gained into the longitude and latitude."""
    if not abs(core.lat - core.sized_at_lat) < 1e-4:
        core.sized_at_lat, core.sin_lat = core.lat, math.sin(math.radians(core.lat))
        squash = 1.0 - ECCENTRICITY_SQUARED * core.sin_lat**2
        degree_m = math.radians(EQUATOR_RADIUS_M) / math.sqrt(squash)
        core.east_m_per_degree = degree_m * math.cos(math.radians(core.lat))
        core.north_m_per_degree = degree_m * (1.0 - ECCENTRICITY_SQUARED) / squash
    eastward = core.state[EAST] / core.east_m_per_degree
    core.lon = wrap_degrees(core.lon + eastward)
    core.lat += core.state[NORTH] / core.north_m_per_degree
    core.state[EAST] = core.state[NORTH] = 0.0
    if core.phase == TRACKING:  # meridians converge, so going straight changes the heading
        core.state[HEADING] += math.radians(eastward) * core.sin_lat


@inline
def estimate(core: Core) -> tuple[float, float, float, float, float, float]:
    """lon, lat, heading, speed, and the standard deviations of position (each axis) and heading."""
    if core.phase == LOST:
        return math.nan, math.nan, math.nan, math.nan, math.nan, math.nan
    # The longer that fixes disagree, the likelier it is that they are right.
    doubt_m = core.rejected_m * min(1.0, core.rejected_s / core.restart_after_s) ** 2
    variance = (core.covariance[EAST, EAST] + core.covariance[NORTH, NORTH] + doubt_m**2) / 2
    accuracy = math.sqrt(variance + LASTING_SHARE * core.gnss_variance)
    if core.phase == ALIGNING:
        return core.lon, core.lat, math.nan, abs(core.steady_speed), accuracy, math.nan
    heading_sigma = math.degrees(math.sqrt(core.covariance[HEADING, HEADING]))
    speed = abs(core.steady_speed * core.state[ODOMETER_SCALE])
    heading = compass(math.degrees(core.state[HEADING]) + reversal(core))
    return core.lon, core.lat, heading, speed, accuracy, heading_sigma


@inline
def reversal(core: Core) -> float:
    """Degrees between where the car points and where it goes. Headings, in and out, are the latter."""
    return 180.0 if core.steady_speed < 0.0 else 0.0


@inline
def compass(degrees: float) -> float:
    return wrap_degrees(degrees - 180.0) + 180.0
