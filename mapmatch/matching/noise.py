"""Estimate a trace's position error from the trace and the map alone."""

import math

from mapmatch.matching.fixes import distance_between
from roadnets.arrays import Floats, Record, Records
from roadnets.index import Index, find_feet
from roadnets.jit import inline, step

SAMPLES = 48
SAMPLE_S = 5.0  # a fix any sooner has the same error as the last
USUAL_NOISE_M = 5.0  # believed until the fixes say otherwise, with the weight of this many of them:
USUAL_NOISE_FIXES = 2.0
USUAL_SWERVE = 0.3  # m/s²: the part of the jitter that is the car's own
_MEAN_TO_SIGMA = 1.27  # for the absolute value of a Gaussian, after clipping


@step
def robust_sigma(sizes: Floats, count: int) -> float:
    """The standard deviation behind absolute errors, ignoring how large the largest are."""
    ceiling, mean = math.inf, 0.0
    for _ in range(4):
        total = 0.0
        for i in range(count):
            total += min(sizes[i], ceiling)
        mean = total / max(count, 1)
        ceiling = 2.8 * mean
    return _MEAN_TO_SIGMA * mean


@inline
def with_usual_noise(sigma: float, count: float) -> float:
    return (sigma * count + USUAL_NOISE_M * USUAL_NOISE_FIXES) / (count + USUAL_NOISE_FIXES)


@step
def guess_noise(index: Index, fixes: Records, feet: Records, sizes: Floats) -> float:
    """Before matching: from how far a sample of the fixes lie from any road."""
    count, sampled_at = 0, -math.inf
    for i in range(0, len(fixes), max(2, len(fixes) // SAMPLES + 1)):
        if fixes[i].time < sampled_at + SAMPLE_S:
            continue
        sampled_at = fixes[i].time
        nearest = _nearest_road(index, fixes[i], feet)
        if nearest < math.inf and fixes[i].extra_variance < 100:
            sizes[count], count = nearest, count + 1
    return with_usual_noise(1.1 * robust_sigma(sizes, count), count)


@step
def find_jitter(fixes: Records, sizes: Floats) -> float:
    """The part of the error that is new at each fix. Zero where fixes are too sparse to tell."""
    count, driving = 0, 0.0
    for i in range(1, len(fixes) - 1, len(fixes) // SAMPLES + 1):
        before, fix, after = fixes[i - 1], fixes[i], fixes[i + 1]
        if before.time < fix.time < after.time <= before.time + 11:
            share = (fix.time - before.time) / (after.time - before.time)
            east = fix.x - before.x - share * (after.x - before.x)
            north = fix.y - before.y - share * (after.y - before.y)
            gain = math.sqrt(1 + share**2 + (1 - share) ** 2)
            sizes[count], count = (abs(east) + abs(north)) / (2 * gain), count + 1
            driving += USUAL_SWERVE * (fix.time - before.time) * (after.time - fix.time)
    if count < 5:
        return 0.0
    return math.sqrt(max(0.0, robust_sigma(sizes, count) ** 2 - (driving / count) ** 2))


@step
def noise_on_route(states: Records, keys: Records, sizes: Floats) -> float:
    """After decoding: from how far the keys lie from their chosen states."""
    count = 0
    for i in range(0, len(keys), len(keys) // (4 * SAMPLES) + 1):
        state = states[keys[i].chosen]
        if state.edge >= 0 and state.seen_at == i and not keys[i].dead_reckoned:
            sizes[count], count = state.distance, count + 1
    return robust_sigma(sizes, count)


@inline
def shows_more_noise(fixes: Records, seen: float, assumed: float) -> bool:
    """A few seconds of fixes share one error, which says little about its usual size."""
    seconds = fixes[len(fixes) - 1].time - fixes[0].time
    return seen >= (1.3 + 10 / (seconds + 10)) * assumed + 2


@step
def share_out_accuracy(fixes: Records, sizes: Floats) -> None:
    """Reported accuracy is only loosely tied to the error, so only its rise above the usual counts."""
    count = 0
    for i in range(0, len(fixes), len(fixes) // SAMPLES + 1):
        if fixes[i].accuracy > 0 and not fixes[i].dead_reckoned:
            sizes[count], count = fixes[i].accuracy, count + 1
    usual = robust_sigma(sizes, count) / _MEAN_TO_SIGMA
    for fix in fixes:
        fix.extra_variance = fix.accuracy**2 - usual**2 if fix.accuracy > usual else 0.0


@step
def usual_interval(fixes: Records, sizes: Floats) -> float:
    count = 0
    for i in range(1, len(fixes), len(fixes) // SAMPLES + 1):
        if distance_between(fixes[i - 1], fixes[i]) > 0:
            sizes[count], count = fixes[i].time - fixes[i - 1].time, count + 1
    return max(robust_sigma(sizes, count) / _MEAN_TO_SIGMA, 1e-3)


@inline
def _nearest_road(index: Index, fix: Record, feet: Records) -> float:
    nearest = math.inf
    for radius in (12.0, 80.0):
        for i in range(find_feet(index, fix.x, fix.y, radius, feet)):
            nearest = min(nearest, feet[i].distance)
        if nearest < math.inf:
            break
    return nearest
