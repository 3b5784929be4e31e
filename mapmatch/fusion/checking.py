"""Catch sensors in the wrong unit or sign, which would make the fused track worse than the fixes.

Each minute of unaided dead reckoning is turned, scaled and moved to fit the fixes. The scale judges the
odometer, and what is left over the gyro.
"""

import math
from typing import NamedTuple

import numpy as np

from mapmatch.fusion.table import LAT, LON, TIME, WHEEL_SPEED, YAW_RATE, fix_interval
from mapmatch.fusion.unaided import reckon_from
from roadnets.arrays import Floats
from roadnets.errors import InputError
from roadnets.frame import Frame

WINDOW_S, WINDOW_FIXES = 60.0, 5
MOVING_SPREAD_M = 60.0  # fixes that spread less than this may be those of a parked car
POOR_FIT_M, HOPELESS_FIT_M = 10.0, 30.0
CLEARLY_BETTER = 0.5  # the share of the misfit that a correction must get below
BELIEVABLE_SCALES = 0.7, 1.4

GYRO_MISTAKES = {
    -1.0: "is positive in left turns. Negate it: clockwise is positive",
    math.degrees(1): "is in radians a second. Multiply it by 57.296",
    -math.degrees(1): "is in radians a second, positive in left turns. Multiply it by -57.296",
}


class Fit(NamedTuple):
    """For each window in which the fixes move."""

    spread_m: Floats
    misfit_m: Floats
    scale: Floats  # the odometer's distance over that of the fixes


def check_sensors(table: Floats, trace_id: str) -> None:
    """Raise InputError if the fixes clearly contradict the gyro or the odometer."""
    fit = _fit_to_fixes(table)
    if len(fit.scale) >= 2 and (problem := _gyro_problem(table, fit) or _odometer_problem(fit)):
        raise InputError(f"Trace {trace_id!r}: the fixes show that {problem}.")


def _gyro_problem(table: Floats, fit: Fit) -> str | None:
    if fit.misfit_m.mean() < POOR_FIT_M or not fit.scale.any():
        return None
    if fit.misfit_m.mean() > HOPELESS_FIT_M and not np.nan_to_num(table[YAW_RATE]).any():
        return "the car turns, but `yaw_rate` is always 0. Leave it out"
    mended = table.copy()
    for factor, advice in GYRO_MISTAKES.items():
        mended[YAW_RATE] = factor * table[YAW_RATE]
        if _fit_to_fixes(mended).misfit_m.mean() < CLEARLY_BETTER * fit.misfit_m.mean():
            return f"`yaw_rate` {advice}"
    return None


def _odometer_problem(fit: Fit) -> str | None:
    if not fit.scale.any():
        stuck = np.count_nonzero(fit.spread_m > 2 * MOVING_SPREAD_M) >= 2
        return "the car moves, but `wheel_speed` is always 0. Leave it out" if stuck else None
    scales = fit.scale[fit.misfit_m < 0.25 * fit.spread_m]
    believable = (BELIEVABLE_SCALES[0] < scales) & (scales < BELIEVABLE_SCALES[1])
    if len(scales) < 2 or believable.mean() > 0.1:
        return None
    return (
        f"`wheel_speed` is {np.median(scales):.2f} times the speed in m/s (km/h is 3.6, mph 2.24). Convert it"
    )


def _fit_to_fixes(table: Floats) -> Fit:
    rows = np.flatnonzero(np.isfinite(table[LON] + table[LAT]))
    if len(rows) < 2 * WINDOW_FIXES:
        return Fit(*np.empty((3, 0)))
    window_s = max(WINDOW_S, (WINDOW_FIXES + 1) * fix_interval(table))
    window = np.unique(table[TIME] // window_s, return_inverse=True)[1]
    silences = np.bincount(window, np.isnan(table[WHEEL_SPEED] + table[YAW_RATE]))
    window = window[rows]
    fixes = np.bincount(window, minlength=len(silences))

    def mean(values: np.ndarray) -> np.ndarray:
        total = np.zeros(len(fixes), values.dtype)
        np.add.at(total, window, values)
        return total / np.maximum(fixes, 1)

    def centred(lon: Floats, lat: Floats) -> np.ndarray:
        points = Frame.at(np.median(lon), np.median(lat)).to_xy(lon, lat).view(np.complex128)[:, 0]
        return points - mean(points)[window]

    seen = centred(table[LON, rows], table[LAT, rows])
    reckoned = centred(*reckon_from(table, 0.0, 0.0, 0.0)[:2, rows])
    seen_m2, reckoned_m2 = mean(abs(seen) ** 2), mean(abs(reckoned) ** 2)
    explained_m2 = abs(mean(seen * reckoned.conj())) ** 2 / np.maximum(reckoned_m2, 1e-9)
    usable = (
        (fixes >= WINDOW_FIXES) & (seen_m2 > MOVING_SPREAD_M**2) & (silences <= 2) & np.isfinite(explained_m2)
    )
    seen_m2, reckoned_m2, explained_m2 = seen_m2[usable], reckoned_m2[usable], explained_m2[usable]
    return Fit(np.sqrt(seen_m2), np.sqrt(abs(seen_m2 - explained_m2)), np.sqrt(reckoned_m2 / seen_m2))
