"""The filter run over a whole table, forwards and backwards."""

import math

import numpy as np

from mapmatch.fusion.predicting import predict
from mapmatch.fusion.settings import FusionSettings
from mapmatch.fusion.state import ODOMETER_SCALE, TRACKING, compass, estimate, metres_to, new_core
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
from mapmatch.fusion.updating import CAUTIOUS_NOISE_FACTOR, settling_m, update_fix
from roadnets.arrays import Bools, Floats, Records
from roadnets.frame import wrap_degrees
from roadnets.jit import inline, kernel

# The rows of a track: those of `estimate`, and what became of each fix.
OUT_LON, OUT_LAT, OUT_HEADING, OUT_SPEED, OUT_ACCURACY, OUT_HEADING_SIGMA, BELIEVED, SETTLING = range(8)

FIXES_OF_EXPERIENCE = 20  # the weight that a later pass gives to the noise level already learnt
USUAL_MISFIT_M = 12.0  # the mean distance from track to fixes
WILD_FIX_M = 200.0  # a fix further off than this adds no more to the misfit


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
    """Forwards, write the track. Backwards, drive the path the other way and blend that into the track."""
    core, count, about_turn = cores[0], table.shape[1], 0.0 if direction > 0 else 180.0
    misfit_m, fixes = 0.0, 0
    for done in range(count):
        i = done if direction > 0 else count - 1 - done
        if done > 0:
            later = max(i, i - direction)
            seconds = table[TIME, later] - table[TIME, later - 1]
            predict(core, seconds, table[WHEEL_SPEED, later], direction * table[YAW_RATE, later])
        believed = False
        if math.isfinite(table[LAT, i]):
            if direction > 0:
                track[SETTLING, i] = settling_m(core)
            lon, lat, course = table[LON, i], table[LAT, i], table[COURSE, i] + about_turn
            believed = update_fix(
                core, lon, lat, table[ACCURACY, i], course, table[SPEED, i], track[SETTLING, i]
            )
            east, north = metres_to(core, lon, lat)
            misfit_m, fixes = misfit_m + min(WILD_FIX_M, math.sqrt(east**2 + north**2)), fixes + 1
        if direction > 0:
            track[BELIEVED, i] = believed
            for row, value in enumerate(estimate(core)):
                track[row, i] = value
            if believed and math.isnan(track[OUT_HEADING, i]):
                _keep_receivers_motion(table, track, i)
        else:
            _blend(track, i, estimate(core))
    return misfit_m / max(fixes, 1)


@inline
def _keep_receivers_motion(table: Floats, track: Floats, i: int) -> None:
    track[OUT_HEADING, i] = table[COURSE, i]
    if not math.isfinite(table[WHEEL_SPEED, i]) or math.isfinite(table[SPEED, i]):
        track[OUT_SPEED, i] = table[SPEED, i]


@inline
def _blend(track: Floats, i: int, backward: tuple[float, float, float, float, float, float]) -> None:
    """Weigh the two passes by their variances. They share errors, so the surer sets the accuracy."""
    lon, lat, heading, speed, accuracy, heading_sigma = backward
    weight = _weight(accuracy, track[OUT_ACCURACY, i])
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
