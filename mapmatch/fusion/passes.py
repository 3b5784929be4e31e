"""The filter run over a whole table, forwards and backwards."""

import math

import numpy as np

from mapmatch.fusion.predicting import predict
from mapmatch.fusion.settings import FusionSettings
from mapmatch.fusion.state import ODOMETER_SCALE, TRACKING, Core, compass, estimate, metres_to, new_core
from mapmatch.fusion.table import (
    ACCURACY,
    COURSE,
    LAT,
    LON,
    SPEED,
    TIME,
    WHEEL_SPEED,
    YAW_RATE,
    usual_interval,
)
from mapmatch.fusion.updating import CAUTIOUS_NOISE_FACTOR, WILD_FIX_M, settling_m, update_fix
from roadnets.arrays import Bools, Floats, Records
from roadnets.frame import wrap_degrees
from roadnets.jit import inline, kernel

# The rows of a track: those of `estimate`, and what became of each fix.
OUT_LON, OUT_LAT, OUT_HEADING, OUT_SPEED, OUT_ACCURACY, OUT_HEADING_SIGMA = range(6)
BELIEVED, SUPPORT, SETTLING = range(6, 9)

FIXES_OF_EXPERIENCE = 20  # the weight that a later pass gives to the noise level already learnt
USUAL_MISFIT_M = 12.0  # the mean distance from track to fixes
CONFLICT_SIGMAS = 5.0  # passes further apart than this are not averaged: one of them is wrong


class ForwardPass:
    """The track as a unit in the car would have known it."""

    def __init__(self, table: Floats, settings: FusionSettings) -> None:
        self._table, self._settings, self._cores = table, settings, new_core(settings)
        self.track = np.empty((SETTLING + 1, table.shape[1]))
        self._misfit_m = _run(self._cores, table, self.track, 1)

    @property
    def struggled(self) -> bool:
        """Whether it strayed from the fixes, or ended with no heading or an odd odometer scale."""
        core = self._cores[0]
        calibrated = core["phase"] == TRACKING and abs(core["state"][ODOMETER_SCALE] - 1) < 0.1
        return bool(self._misfit_m > USUAL_MISFIT_M or not calibrated)

    def smooth(self) -> None:
        """Blend into the track a pass from the log's end to its start."""
        learnt = self._cores["noise_factor"][0]
        # A forward pass that took the receiver for far better than it is started too sure of itself.
        for direction in (1, -1) if learnt > 2 * CAUTIOUS_NOISE_FACTOR else (-1,):
            cores = new_core(self._settings)
            cores["noise_factor"] = cores["peak_noise_factor"] = learnt
            cores["fix_count"] = min(self._cores["fix_count"][0], FIXES_OF_EXPERIENCE)
            _run(cores, self._table, self.track, direction)


@kernel
def _run(cores: Records, table: Floats, track: Floats, direction: int) -> float:
    """Forwards, write the track. Backwards, drive the path the other way and blend that into the track.

    Returns the mean distance from the filter to the fixes.
    """
    core, count = cores[0], table.shape[1]
    misfit_m, fixes = 0.0, 0
    for done in range(count):
        i = done if direction > 0 else count - 1 - done
        if done > 0:
            seconds = abs(table[TIME, i] - table[TIME, i - direction])
            reading = i + 1 if direction < 0 and seconds <= core.longest_gap_s else i
            predict(core, seconds, table[WHEEL_SPEED, reading], direction * table[YAW_RATE, reading])
        lon, lat, believed = table[LON, i], table[LAT, i], False
        if direction > 0:
            track[SETTLING, i] = settling_m(core, lon, lat)
        if math.isfinite(lat if direction > 0 else track[SETTLING, i]):
            course = table[COURSE, i] + (0.0 if direction > 0 else 180.0)
            believed = update_fix(
                core, lon, lat, table[ACCURACY, i], course, table[SPEED, i], track[SETTLING, i]
            )
        if math.isfinite(track[SETTLING, i]):
            east, north = metres_to(core, lon, lat)
            misfit_m, fixes = misfit_m + min(WILD_FIX_M, math.sqrt(east**2 + north**2)), fixes + 1
        if direction > 0:
            track[BELIEVED, i], track[SUPPORT, i] = believed, _support(core)
            for row, value in enumerate(estimate(core)):
                track[row, i] = value
            if believed and math.isnan(track[OUT_HEADING, i]):
                _keep_receivers_motion(table, track, i)
        else:
            _blend(core, track, i)
    return misfit_m / max(fixes, 1)


@inline
def _support(core: Core) -> float:
    """How well the fixes back a pass, for when the two passes contradict each other."""
    return min(core.accepted_count, 40.0) / (8.0 if core.rejected_count else 1.0)


@inline
def _keep_receivers_motion(table: Floats, track: Floats, i: int) -> None:
    track[OUT_HEADING, i] = table[COURSE, i]
    if not math.isfinite(table[WHEEL_SPEED, i]) or math.isfinite(table[SPEED, i]):
        track[OUT_SPEED, i] = table[SPEED, i]


@inline
def _blend(core: Core, track: Floats, i: int) -> None:
    """Weigh the two passes by their variances. They share errors, so the surer sets the accuracy."""
    lon, lat, heading, speed, accuracy, heading_sigma = estimate(core)
    weight = _weight(accuracy, track[OUT_ACCURACY, i])
    east, north = metres_to(core, track[OUT_LON, i], track[OUT_LAT, i])
    conflict = east**2 + north**2 > CONFLICT_SIGMAS**2 * (accuracy**2 + track[OUT_ACCURACY, i] ** 2)
    if conflict and _support(core) != track[SUPPORT, i]:
        weight = 1.0 if _support(core) > track[SUPPORT, i] else 0.0
    if weight > 0.0:
        track[OUT_LON, i] = wrap_degrees(_towards(track[OUT_LON, i], lon, weight))
        track[OUT_LAT, i] = _towards(track[OUT_LAT, i], lat, weight)
        track[OUT_ACCURACY, i] = min(accuracy, track[OUT_ACCURACY, i]) if weight < 1.0 else accuracy
    weight = _weight(heading_sigma, track[OUT_HEADING_SIGMA, i])
    if weight > 0.0:
        track[OUT_HEADING, i] = compass(_towards(track[OUT_HEADING, i], heading + 180.0, weight))
        track[OUT_SPEED, i] = (track[OUT_SPEED, i] + speed) / 2 if weight < 1.0 else speed
    elif math.isnan(track[OUT_SPEED, i]) and speed > 0.0:
        track[OUT_SPEED, i] = speed


@inline
def _weight(sigma: float, other_sigma: float) -> float:
    if math.isnan(sigma):
        return 0.0
    return 1.0 if math.isnan(other_sigma) else other_sigma**2 / (sigma**2 + other_sigma**2)


@inline
def _towards(degrees: float, goal: float, weight: float) -> float:
    return goal if weight == 1.0 else degrees + weight * wrap_degrees(goal - degrees)


@kernel
def overdue(table: Floats, believed: Floats) -> Bools:
    """Flag the rows of each long wait between believed fixes, from when the next one was due."""
    time, count = table[TIME], table.shape[1]
    news = table[LAT].copy()
    for i in range(1, count):
        if table[LAT, i] == table[LAT, i - 1] and table[LON, i] == table[LON, i - 1]:
            news[i] = math.nan
    usual_s = min(usual_interval(time, news), 1e6)
    flags, previous_s, waiting = np.zeros(count, np.bool_), -math.inf, 0
    for i in range(count + 1):
        if i == count or believed[i]:
            if i == count or time[i] - previous_s > 1.5 * usual_s:
                for row in range(waiting, i):
                    flags[row] = time[row] - previous_s > 0.99 * usual_s
            previous_s, waiting = time[min(i, count - 1)] if count else 0.0, i + 1
    return flags
