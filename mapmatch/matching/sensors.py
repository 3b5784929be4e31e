"""Drop a heading or speed column that the track contradicts: all zeros, another unit, another convention."""

import math

from mapmatch.matching.fixes import distance_between
from mapmatch.matching.keys import angle_between
from mapmatch.matching.noise import SAMPLES
from roadnets.arrays import Records
from roadnets.jit import inline, step

LEAST_STRETCHES = 4  # fewer prove nothing
DENSE_S = 8.0  # between sparser fixes, a car may turn or stop unseen


@step
def distrust_sensors(fixes: Records, noise: float) -> None:
    """Compare both with a sample of stretches, each long enough to stand out from the noise."""
    headings = good_headings = speeds = good_speeds = 0
    stride = len(fixes) // (SAMPLES // 2) + 1
    for first in range(0, len(fixes) - 1, stride):
        start = fixes[first]
        if math.isnan(start.heading) and math.isnan(start.speed):
            continue
        last, driven = _stretch(fixes, first, min(first + 4 * stride, len(fixes) - 1), 10 + 6 * noise)
        end = fixes[last]
        chord, dense = distance_between(start, end), end.time - start.time <= DENSE_S * (last - first)
        if chord < 10 + 6 * noise:
            continue
        if not math.isnan(driven):
            speeds += 1
            good_speeds += 0.65 * chord < driven < 1.5 * chord if dense else 0.3 * chord < driven < 3 * chord
        if not math.isnan(start.heading):
            bearing = math.degrees(math.atan2(end.x - start.x, end.y - start.y))
            headings += 1
            agrees = angle_between(start.heading, bearing) < (35 if dense else 90)
            good_headings += agrees and not start.heading == end.heading == 0
    if headings >= LEAST_STRETCHES and good_headings < 0.4 * headings:
        for fix in fixes:
            fix.heading = math.nan
    if speeds >= LEAST_STRETCHES and good_speeds < 0.4 * speeds:
        for fix in fixes:
            fix.speed = math.nan


@inline
def _stretch(fixes: Records, first: int, farthest: int, length: float) -> tuple[int, float]:
    """The first fix so far from `first`, and the metres that the speeds up to it add up to."""
    last, driven = first, 0.0
    while last < farthest and distance_between(fixes[first], fixes[last]) < length:
        driven += (fixes[last].speed + fixes[last + 1].speed) / 2 * (fixes[last + 1].time - fixes[last].time)
        last += 1
    return last, driven
