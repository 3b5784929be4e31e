"""Keys: the points that are decoded. Each is the mean of a run of fixes too close to tell apart.

A parked car is one key however long it stands, and dense sampling costs no more to decode than it adds.
"""

import math
from typing import NamedTuple

import numpy as np

from mapmatch.matching.fixes import STANDING_SPEED, TOP_SPEED, distance_between
from mapmatch.scorers.contract import REFERENCE_HEADING_NOISE_DEG, REFERENCE_NOISE_M
from roadnets.arrays import Record, Records
from roadnets.frame import wrap_degrees
from roadnets.jit import inline, step

PASSING_S = 3.0  # a moving car is within a key for no longer than this, either side of its middle

KEY = np.dtype(
    [
        ("time", "f8"),
        ("standing_s", "f8"),  # how long before and after that time the car was seen to stand here
        ("x", "f8"),
        ("y", "f8"),
        ("odometer", "f8"),  # metres driven by the measured speeds; NaN without them
        ("noise", "f8"),
        ("white", "f8"),  # the share of its variance that is new at this key
        ("renewed", "f8"),  # the share of the slow error that is new since its neighbours
        ("weight", "f8"),
        ("heading", "f8"),
        ("heading_scale", "f8"),  # 1 for a heading of the reference quality, 0 for none
        ("first_fix", "i4"),
        ("end_fix", "i4"),
        ("after_silence", "?"),
        ("dead_reckoned", "?"),
        # Filled by the decoder
        ("first_state", "i8"),
        ("first_link", "i8"),
        ("first_path_edge", "i8"),
        ("chosen", "i8"),  # the state on the best path
        ("margin", "f8"),  # how much dearer the best path through another road is
        ("leg", "i8"),
        ("along", "f8"),
    ],
    align=True,
)


class _Limits(NamedTuple):
    spacing: float  # how far from a key's mean its next fix may lie
    straight_spacing: float
    sag: float  # how far a straight key's mean may lie from the line through its ends
    stray: float
    silence_s: float


@step
def make_keys(
    model: Record, fixes: Records, noise: float, jitter: float, interval: float, keys: Records
) -> int:
    """Fill `keys` and return their number. The first and last fixes are keys of their own."""
    noise = math.hypot(noise, model.least_noise_m)
    limits = _Limits(
        model.key_spacing_m + model.key_spacing_per_noise * noise + model.key_spacing_per_jitter * jitter,
        model.straight_key_m / max(interval, 1.0),
        model.sag_m + model.sag_per_jitter * jitter,
        model.stray_per_jitter * jitter,
        2.0 + 1.5 * interval,
    )
    count, first, odometer = 0, 0, 0.0
    while first < len(fixes):
        key = keys[count]
        _gather(fixes, first, limits, key)
        key.after_silence = first > 0 and fixes[first].time - fixes[first - 1].time > limits.silence_s
        odometer = _average(fixes, key, count, noise, odometer)
        key.white = model.drift_floor + model.drift_jitter * (jitter / key.noise) ** 2 / min(
            key.end_fix - first, 4
        )
        count, first = count + 1, key.end_fix
    for i in range(count):
        before, key, after = keys[max(i - 1, 0)], keys[i], keys[min(i + 1, count - 1)]
        seconds = max(key.time - before.time, after.time - key.time, interval)
        if 0 < i < count - 1:
            seconds = (after.time - before.time) / 2
        key.renewed = seconds / (seconds + model.drift_s)
        fresh = min(1.0, model.weight_per_jitter * (jitter / key.noise) ** 2)
        key.weight = model.most_weight * (seconds + fresh * model.memory_s) / (seconds + model.memory_s)
        _find_heading(model, fixes, before, key, after)
    return count


@inline
def distance_scale(noise: float) -> float:
    return REFERENCE_NOISE_M / noise


@inline
def angle_between(heading: float, bearing: float) -> float:
    """Δθ', from 0 to 180."""
    return abs(wrap_degrees(heading - bearing))


@inline
def measured_heading_scale(model: Record, fix: Record) -> float:
    """A receiver's course is its velocity noise over its speed. Zero where it is no use."""
    if math.isnan(fix.heading) or fix.speed < STANDING_SPEED:
        return 0.0
    slow_error = 10.0 if math.isnan(fix.speed) else math.degrees(0.7 / fix.speed)
    return REFERENCE_HEADING_NOISE_DEG / math.sqrt(model.measured_heading_deg**2 + slow_error**2)


@inline
def _gather(fixes: Records, first: int, limits: _Limits, key: Record) -> None:
    key.x, key.y, end = fixes[first].x, fixes[first].y, first + 1
    while first > 0 and end < len(fixes) - 1:
        fix = fixes[end]
        if fix.time - fixes[end - 1].time > limits.silence_s:
            break
        if not (_belongs(fixes[first], key, fix, limits) or _strays(fixes, first, end, key, limits)):
            break
        end += 1
        key.x += (fix.x - key.x) / (end - first)
        key.y += (fix.y - key.y) / (end - first)
    key.first_fix, key.end_fix = first, end


@inline
def _belongs(first: Record, key: Record, fix: Record, limits: _Limits) -> bool:
    """A key may be longer where the track is straight, since its mean then still lies on the track."""
    distance = distance_between(key, fix)
    if distance <= limits.spacing or distance > limits.straight_spacing:
        return distance <= limits.spacing
    east, north = fix.x - first.x, fix.y - first.y
    aside = (key.x - first.x) * north - (key.y - first.y) * east
    return aside**2 < limits.sag**2 * (east**2 + north**2)


@inline
def _strays(fixes: Records, first: int, end: int, key: Record, limits: _Limits) -> bool:
    """Whether white noise threw this fix out of the key. After a longer stand, more may follow."""
    returns = False
    if distance_between(key, fixes[end]) < limits.stray:
        for i in range(end + 1, min(end + 2 + min((end - first) // 8, 3), len(fixes))):
            returns |= distance_between(key, fixes[i]) < limits.spacing
    return returns


@inline
def _average(fixes: Records, key: Record, number: int, noise: float, odometer: float) -> float:
    """Fill in the means of the key's fixes, and return the odometer at its last."""
    time = driven = variance = 0.0
    key.dead_reckoned, measured = False, not key.after_silence
    for i in range(key.first_fix, key.end_fix):
        fix, before = fixes[i], fixes[max(i - 1, 0)]
        advance = (fix.speed + before.speed) / 2 * (fix.time - before.time)
        if math.isnan(advance):
            measured = False
        else:
            odometer += advance
        time, driven, variance = time + fix.time, driven + odometer, variance + fix.extra_variance
        fix.key, key.dead_reckoned = number, key.dead_reckoned or fix.dead_reckoned
    share = 1 / (key.end_fix - key.first_fix)
    key.time, key.odometer = time * share, driven * share if measured else math.nan
    key.standing_s = max(0.0, (fixes[key.end_fix - 1].time - fixes[key.first_fix].time) / 2 - PASSING_S)
    key.noise = math.sqrt(noise**2 + variance * share)
    return odometer


@inline
def _find_heading(model: Record, fixes: Records, before: Record, key: Record, after: Record) -> None:
    middle = fixes[(key.first_fix + key.end_fix - 1) // 2]
    key.heading, key.heading_scale = middle.heading, measured_heading_scale(model, middle)
    if key.heading_scale > 0:
        return
    east, north = after.x - before.x, after.y - before.y
    span, seconds = math.sqrt(east**2 + north**2), after.time - before.time
    key.heading = math.degrees(math.atan2(east, north))
    first, second = distance_between(before, key), distance_between(key, after)
    if STANDING_SPEED * seconds < span < TOP_SPEED * seconds and not middle.speed < STANDING_SPEED:
        # The track's direction is blurred by noise, by a bend here, and by what happened between the keys.
        bend = math.degrees(math.sqrt(max(0.0, (first + second) ** 2 - span**2) / (first * second + 1e-9)))
        variance = (
            model.track_heading_deg**2
            + math.degrees(model.track_heading_per_noise * key.noise / span) ** 2
            + (model.track_heading_per_bend * bend) ** 2
            + (model.track_heading_deg_per_s * seconds) ** 2
        )
        key.heading_scale = REFERENCE_HEADING_NOISE_DEG / math.sqrt(variance)
