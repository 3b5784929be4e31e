"""The satellite receiver: its errors, and what it reports."""

import math
from typing import NamedTuple

import numpy as np

from roadnets.arrays import Bools, Floats
from roadnets.frame import Frame, north_at, unproject
from roadnets.jit import inline, kernel
from sim.motion import States
from sim.noise import gauss_markov
from sim.path import norm
from sim.settings import GnssSettings

SLOWEST_COURSE_MPS = 0.5  # receivers give no heading below about this speed
ACCURACY_SPREAD = 0.25  # of the logarithm of the reported accuracy
NOTICED_SHARE = 0.3  # of a jump or a poor first fix, that shows in the reported accuracy


class Fixes(NamedTuple):
    lon: Floats
    lat: Floats
    heading: Floats
    speed: Floats
    accuracy: Floats


def read_gnss(
    frame: Frame,
    car: States,
    outages: list[tuple[float, float]],
    settings: GnssSettings,
    random: np.random.Generator,
) -> Fixes:
    """The fixes of a car whose states are `settings.interval_s` apart, from time 0."""
    count = len(car.x)
    error, upset = draw_errors(count, settings, random)
    doppler = random.standard_normal((2, count))
    doppler *= settings.velocity_noise_mps
    usual_m = math.hypot(settings.sigma_m, settings.white_m, settings.bias_m / math.sqrt(2))
    usual_m *= math.hypot(1, settings.cross_street_factor)
    doubt = gauss_markov(random.standard_normal(count), settings.interval_s, settings.correlation_s)
    believed_m = usual_m / math.sqrt(2) * np.exp(ACCURACY_SPREAD * doubt)
    lost = random.random(count) < settings.dropout_share
    hidden = _hide(outages, upset, settings, random)
    fixes = _measure(car, error, upset, doppler, believed_m, settings.cross_street_factor)
    if outages:
        _bridge_outages(fixes, hidden, settings)
    fixes[:, lost] = np.nan
    _leave_plane(frame, fixes)
    return Fixes(*fixes)


def draw_errors(count: int, settings: GnssSettings, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The usual error and that of multipath jumps, each as rows of metres east and north."""
    shocks = random.standard_normal((4, count))
    error = settings.white_m * shocks[:2]
    for axis in range(2):
        error[axis] += settings.sigma_m * gauss_markov(
            shocks[2 + axis], settings.interval_s, settings.correlation_s
        )
    jumps = np.zeros((2, count))
    lead_s = settings.jump_s[1]  # a jump may be under way when the log starts
    span_s = lead_s + count * settings.interval_s
    for _ in range(random.poisson(span_s * settings.jumps_per_hour / 3600)):
        when, how_long, how_far, where_to = random.random(4).tolist()
        start_s = when * span_s - lead_s
        end_s = start_s + _log_uniform(settings.jump_s, how_long)
        size_m, angle = _log_uniform(settings.jump_m, how_far), math.tau * where_to
        held = slice(_first_fix_from(start_s, settings), _first_fix_from(end_s, settings))
        jumps[0, held], jumps[1, held] = size_m * math.sin(angle), size_m * math.cos(angle)
    if settings.bias_m:
        angle = math.tau * random.random()
        error += settings.bias_m * np.array([[math.sin(angle)], [math.cos(angle)]])
    return error, jumps


def _log_uniform(span: tuple[float, float], share: float) -> float:
    """A value within the span. Adding one lets the span start at zero."""
    return (1 + span[0]) * ((1 + span[1]) / (1 + span[0])) ** share - 1


def _first_fix_from(seconds: float, settings: GnssSettings) -> int:
    return math.ceil(min(max(seconds / settings.interval_s - 1e-9, 0), 1e15))


def _hide(
    outages: list[tuple[float, float]], upset: Floats, settings: GnssSettings, random: np.random.Generator
) -> Bools:
    """Mark the fixes without a signal, and add to `upset` the fading error of those that follow."""
    hidden = np.zeros(upset.shape[1], np.bool_)
    for start_s, end_s in outages:
        back = _first_fix_from(end_s, settings)
        hidden[_first_fix_from(start_s, settings) : back] = True
        settling = upset[:, back : _first_fix_from(end_s + 8 * settings.settle_s, settings)]
        since_s = (back + np.arange(settling.shape[1])) * settings.interval_s - end_s
        settling += (
            settings.first_fix_m * random.standard_normal((2, 1)) * np.exp(-since_s / settings.settle_s)
        )
    return hidden


@kernel
def _measure(
    car: States, error: Floats, upset: Floats, doppler: Floats, believed_m: Floats, cross_factor: float
) -> Floats:
    """Rows like those of `Fixes`, but with x, y and radians in the plane."""
    fixes = np.empty((5, len(car.x)))
    for i in range(len(car.x)):
        right_x, right_y = math.cos(car.bearing[i]), -math.sin(car.bearing[i])
        east, north = error[0, i] + upset[0, i], error[1, i] + upset[1, i]
        more_across = (cross_factor - 1) * (east * right_x + north * right_y)
        fixes[0, i] = car.x[i] + east + more_across * right_x
        fixes[1, i] = car.y[i] + north + more_across * right_y
        forward, sideways = car.speed[i] + doppler[0, i], doppler[1, i]
        fixes[2, i], fixes[3, i] = car.bearing[i] + math.atan2(sideways, forward), norm(forward, sideways)
        fixes[4, i] = norm(believed_m[i], NOTICED_SHARE * norm(upset[0, i], upset[1, i]))
    return fixes


def _bridge_outages(fixes: Floats, hidden: Bools, settings: GnssSettings) -> None:
    fixes[:, hidden] = np.nan
    if settings.during_outage == "blank":
        return
    index = np.arange(len(hidden))
    last_seen = np.maximum.accumulate(np.where(hidden, 0, index))
    fixes[:] = fixes[:, last_seen]
    if settings.during_outage == "coasted":
        distance = fixes[3] * (index - last_seen) * settings.interval_s
        fixes[0] += distance * np.sin(fixes[2])
        fixes[1] += distance * np.cos(fixes[2])


@kernel
def _leave_plane(frame: Frame, fixes: Floats) -> None:
    for i in range(fixes.shape[1]):
        fixes[0, i], fixes[1, i] = unproject(frame, fixes[0, i], fixes[1, i])
        moving = fixes[3, i] >= SLOWEST_COURSE_MPS
        fixes[2, i] = true_heading(frame, fixes[0, i], fixes[2, i]) if moving else np.nan


@inline
def true_heading(frame: Frame, lon: float, bearing: float) -> float:
    """Degrees from 0 to 360, from radians in the plane."""
    degrees = math.degrees(bearing) - north_at(frame, lon)
    return degrees - 360.0 * np.floor(degrees / 360.0)
