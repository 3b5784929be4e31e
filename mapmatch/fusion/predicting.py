"""Dead reckoning: the filter's step from one moment to the next."""

import math

from mapmatch.fusion.state import (
    ALIGNING,
    EAST,
    FIRST_EAST,
    FIRST_NORTH,
    GYRO_BIAS,
    GYRO_SCALE,
    HEADING,
    LOST,
    NORTH,
    ODOMETER_SCALE,
    RADIANS_PER_S,
    TRACKING,
    Core,
    couple,
    observe_one,
    reset,
    settle_position,
)
from roadnets.jit import inline, step

STANDSTILL_AFTER_S = 1.0  # a crawling car can go this long between odometer ticks
SPEED_SMOOTHING_S = 0.25
SCALE_WANDER_PER_M = 0.002**2 / 1000  # variance; slopes and tyre pressure change the scale
UNSEEN_TURN_RATE = math.radians(12.0)  # what a car may do while a sensor is silent
UNSEEN_ACCELERATION = 1.5
WIDEST_HEADING_SIGMA = 0.6  # beyond this the linearised filter cannot be trusted


@step
def predict(core: Core, seconds: float, wheel_speed: float, yaw_rate: float) -> None:
    """Move on by the mean readings (m/s, degrees a second) of these seconds. NaN keeps the last one."""
    if not seconds > 0.0:
        return
    core.clock_s += seconds
    unseen_m2, unseen_turn2 = _take_readings(core, seconds, wheel_speed, math.radians(yaw_rate))
    if max(seconds, core.no_gyro_s, core.no_odometer_s) > core.longest_gap_s:
        core.phase = LOST
    covariance, metres = core.covariance, core.wheel_speed * seconds
    core.odometer_m += abs(metres)
    covariance[GYRO_BIAS, GYRO_BIAS] += (core.gyro_wander_deg_per_h * RADIANS_PER_S) ** 2 * seconds / 100
    angle_noise = math.radians(core.gyro_noise_deg_per_root_h) ** 2 / 3600 * seconds
    # A car that stands does not turn, so its gyro reads only its bias.
    standing = core.still_s > STANDSTILL_AFTER_S and core.no_gyro_s == 0.0
    if standing and observe_one(core, GYRO_BIAS, core.yaw_rate, angle_noise / seconds**2):
        if core.phase != LOST:
            settle_position(core)
        return
    if core.phase == LOST:
        return
    turn = (core.yaw_rate - core.state[GYRO_BIAS]) * seconds * (1.0 + core.state[GYRO_SCALE])
    chord = chord_of(metres, turn)
    if core.phase == TRACKING:
        _track(core, seconds, chord, turn, angle_noise + unseen_turn2)
    else:
        _align(core, seconds, chord, turn, angle_noise + unseen_turn2)
    slip = core.slip_m_per_root_km**2 / 1000 * abs(metres) + unseen_m2
    covariance[EAST, EAST] += slip
    covariance[NORTH, NORTH] += slip
    settle_position(core)


@inline
def chord_of(arc_m: float, turn: float) -> float:
    """The straight distance between the ends of an arc that turns by these radians."""
    return arc_m * (1.0 - turn**2 / 24 if abs(turn) < 0.2 else math.sin(turn / 2) / (turn / 2))


@inline
def _take_readings(core: Core, seconds: float, wheel_speed: float, yaw_rate: float) -> tuple[float, float]:
    """Store the readings. Returns the variances of the distance and the turn that they may have missed."""
    slowness = min(1.0, (seconds / 2) ** 2)  # a slow sensor's reading may be a sample rather than a mean
    if math.isfinite(wheel_speed):
        unseen_m2 = slowness * (0.5 * (wheel_speed - core.wheel_speed) * seconds) ** 2
        core.wheel_speed, core.no_odometer_s = wheel_speed, 0.0
    else:
        unseen_m2 = (UNSEEN_ACCELERATION / 2) ** 2 * (
            (core.no_odometer_s + seconds) ** 4 - core.no_odometer_s**4
        )
        core.no_odometer_s += seconds
    if math.isfinite(yaw_rate):
        change = (yaw_rate - core.yaw_rate) * seconds
        unseen_turn2 = slowness * (0.3 * change) ** 2
        unseen_m2 += (core.wheel_speed * seconds * change / 4) ** 2
        core.yaw_rate, core.no_gyro_s = yaw_rate, 0.0
    else:
        unseen_turn2 = UNSEEN_TURN_RATE**2 * ((core.no_gyro_s + seconds) ** 2 - core.no_gyro_s**2)
        core.no_gyro_s += seconds
    core.still_s = core.still_s + seconds if wheel_speed == 0.0 else 0.0
    core.steady_speed += (core.wheel_speed - core.steady_speed) * min(1.0, seconds / SPEED_SMOOTHING_S)
    return unseen_m2, unseen_turn2


@inline
def _track(core: Core, seconds: float, chord: float, turn: float, turn_noise: float) -> None:
    state, scale = core.state, core.state[ODOMETER_SCALE]
    east, north = chord * math.sin(state[HEADING] + turn / 2), chord * math.cos(state[HEADING] + turn / 2)
    state[EAST] += scale * east
    state[NORTH] += scale * north
    state[HEADING] += turn
    couple(core, EAST, HEADING, scale * north, ODOMETER_SCALE, east)
    couple(core, NORTH, HEADING, -scale * east, ODOMETER_SCALE, north)
    couple(core, HEADING, GYRO_BIAS, -seconds, GYRO_SCALE, turn)
    core.covariance[HEADING, HEADING] += turn_noise
    core.covariance[ODOMETER_SCALE, ODOMETER_SCALE] += SCALE_WANDER_PER_M * abs(chord)
    if core.covariance[HEADING, HEADING] > WIDEST_HEADING_SIGMA**2:
        forget_heading(core)


@inline
def _align(core: Core, seconds: float, chord: float, turn: float, turn_noise: float) -> None:
    state = core.state
    ahead, right = chord * math.cos(core.turned + turn / 2), chord * math.sin(core.turned + turn / 2)
    state[EAST] += ahead * state[FIRST_EAST] + right * state[FIRST_NORTH]
    state[NORTH] += ahead * state[FIRST_NORTH] - right * state[FIRST_EAST]
    core.turned += turn
    couple(core, EAST, FIRST_EAST, ahead, FIRST_NORTH, right)
    couple(core, NORTH, FIRST_NORTH, ahead, FIRST_EAST, -right)
    # Aligning takes a minute at most, over which the gyro's errors can pass for noise.
    turn_noise += 60.0 * seconds * core.covariance[GYRO_BIAS, GYRO_BIAS]
    turn_noise += abs(turn) * core.covariance[GYRO_SCALE, GYRO_SCALE]
    core.covariance[FIRST_EAST, FIRST_EAST] += turn_noise
    core.covariance[FIRST_NORTH, FIRST_NORTH] += turn_noise


@step
def forget_heading(core: Core) -> None:
    core.phase, core.turned = ALIGNING, 0.0
    reset(core, FIRST_EAST, 0.0, 0.5)
    reset(core, FIRST_NORTH, 0.0, 0.5)
