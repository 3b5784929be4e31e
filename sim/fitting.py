"""GNSS settings fitted to a real log that has a reference track."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roadnets.arrays import Floats
from roadnets.errors import InputError
from roadnets.frame import Frame
from sim.gnss import draw_errors
from sim.noise import stream
from sim.settings import GnssSettings

FEWEST_FIXES = 100
LONGEST_TRIAL = 4000  # fixes in a simulated log
TRIAL_LOGS = 15
MOST_TRIALS = 200
JUMP_OVER_MEDIAN = 4.0  # an error this many times the median one is a jump


class ErrorSummary(NamedTuple):
    median_m: float
    p95_m: float
    correlation_s: float  # when the autocorrelation, with the mean error taken out, falls to 1/e
    step_m: float  # the median change from one fix to the next


def errors_against(lon: ArrayLike, lat: ArrayLike, true_lon: ArrayLike, true_lat: ArrayLike) -> Floats:
    """Rows of metres east and north from a reference track to the fixes."""
    known = np.flatnonzero(np.isfinite(np.add(true_lon, true_lat)))
    if not len(known):
        raise InputError("The reference track has no positions.")
    middle = known[len(known) // 2]
    frame = Frame.at(np.asarray(true_lon)[middle], np.asarray(true_lat)[middle])
    return (frame.to_xy(lon, lat) - frame.to_xy(true_lon, true_lat)).T


def summarise_errors(time: ArrayLike, east: ArrayLike, north: ArrayLike) -> ErrorSummary:
    """The figures that `fit_gnss` matches. Rows may be in any order, with gaps and NaN."""
    return _summary(*_on_grid(time, east, north))


def fit_gnss(time: ArrayLike, east: ArrayLike, north: ArrayLike) -> GnssSettings:
    """Settings whose simulated logs are typically like one with these errors, in metres east and north.

    Jumps are counted in the log. The other errors are searched for, by simulating logs of the same length.
    """
    from scipy.optimize import minimize

    errors, interval_s = _on_grid(time, east, north)
    wanted = _summary(errors, interval_s)
    if min(wanted) <= 0:
        raise InputError(
            "The log's error hardly ever changes, so there is nothing to fit. Is it the reference?"
        )
    known = {
        "preset": "open",
        "interval_s": _rounded(interval_s),
        **_jumps(errors, interval_s, wanted.median_m),
    }
    bias_m = float(abs(np.nanmean(errors)))
    guess = {
        "sigma_m": max(math.sqrt(max(wanted.median_m**2 - bias_m**2, 0)), 0.5 * wanted.median_m),
        "correlation_s": wanted.correlation_s,
        "white_m": wanted.step_m / 3,
        "bias_m": max(bias_m / 2, 0.1 * wanted.median_m),
    }

    def settings_at(change: Floats) -> GnssSettings:
        values = {name: _rounded(guess[name] * math.exp(by)) for name, by in zip(guess, change, strict=True)}
        return GnssSettings.model_validate({**known, **values})

    def mismatch(change: Floats) -> float:
        found = _typical_summary(settings_at(change), min(len(errors), LONGEST_TRIAL))
        off = np.log(found / np.array(wanted)) * [1, 1, 1, 0.5]
        return float(off @ off + 1e-3 * change @ change)

    start = np.vstack([np.zeros(len(guess)), 0.7 * np.eye(len(guess))])
    options = {"initial_simplex": start, "maxfev": MOST_TRIALS, "xatol": 0.03, "fatol": 1e-3}
    return settings_at(minimize(mismatch, start[0], method="Nelder-Mead", options=options).x)


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _on_grid(time: ArrayLike, east: ArrayLike, north: ArrayLike) -> tuple[np.ndarray, float]:
    """The errors as complex numbers at even steps, NaN in gaps, and the step."""
    if not np.shape(time) == np.shape(east) == np.shape(north):
        raise InputError("Give one time, one east error and one north error for each fix.")
    seconds, errors = np.asarray(time, np.float64), np.asarray(east) + 1j * np.asarray(north)
    known = np.isfinite(seconds + errors)
    seconds, first = np.unique(seconds[known], return_index=True)
    if len(seconds) < FEWEST_FIXES:
        raise InputError(
            f"The log has {len(seconds)} fixes with a reference; at least {FEWEST_FIXES} are needed."
        )
    steps = np.diff(seconds)
    interval_s = float(steps[steps <= 1.75 * np.median(steps)].mean())
    # Long gaps are shortened: nothing is correlated across them, and they would only fill memory.
    slots = np.clip(np.rint(steps / interval_s), 1, len(seconds) // 10).astype(np.intp).cumsum()
    grid = np.full(slots[-1] + 1, np.nan, np.complex128)
    grid[np.concatenate(([0], slots))] = errors[known][first]
    return grid, interval_s


def _summary(errors: np.ndarray, interval_s: float) -> ErrorSummary:
    known = np.isfinite(errors)
    median_m, p95_m = np.percentile(abs(errors[known]), [50, 95])
    steps = abs(np.diff(errors[known]))
    spectrum = np.fft.fft(np.where(known, errors - errors[known].mean(), 0), 2 << len(errors).bit_length())
    covariance = np.fft.ifft(abs(spectrum) ** 2).real
    limit = covariance[0] / math.e
    lag = int(np.argmax(covariance < limit))
    lags = lag - (limit - covariance[lag]) / (covariance[lag - 1] - covariance[lag]) if lag else 0.0
    return ErrorSummary(float(median_m), float(p95_m), float(lags * interval_s), float(np.median(steps)))


def _jumps(errors: np.ndarray, interval_s: float, median_m: float) -> dict[str, object]:
    size = np.nan_to_num(abs(errors))
    changes = np.flatnonzero(np.diff(size > JUMP_OVER_MEDIAN * median_m, prepend=False, append=False))
    if not len(changes):
        return {"jumps_per_hour": 0.0}
    jumps = [size[first:end] for first, end in changes.reshape(-1, 2)]
    metres = [_rounded(math.sqrt(np.mean(jump**2))) for jump in jumps]
    seconds = [_rounded(len(jump) * interval_s) for jump in jumps]
    per_hour = min(3600.0, _rounded(3600 * len(jumps) / (np.count_nonzero(size) * interval_s)))
    return {
        "jumps_per_hour": per_hour,
        "jump_m": (min(metres), max(metres)),
        "jump_s": (min(seconds), max(seconds)),
    }


def _typical_summary(settings: GnssSettings, count: int) -> Floats:
    """The median figures of simulated logs, from the same random numbers at every call."""
    summaries = []
    for index in range(TRIAL_LOGS):
        east, north = np.add(*draw_errors(count, settings, stream(0, "fit", index)))
        summaries.append(_summary(east + 1j * north, settings.interval_s))
    return np.median(summaries, axis=0)
