"""Figures over many drives, with intervals from resampling whole drives."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mapmatch.matching.status import Status
from roadnets.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from mapmatch.experiments.measures import Verdict
    from mapmatch.matching.result import MatchResult

Row = dict[str, Any]

RESAMPLES = 1000
DECIMALS = 6
_VALUES_AT_ONCE = 2_000_000

_SUMS = "fixes", "right", "same_edge", "placed", "error_m", "wrong_m", "true_m", "outage", "right_in_outage"
_SUMS_BY_THRESHOLD = "accepted", "right_and_accepted"
# Each metric is one sum over all drives, divided by another.
METRICS = {
    "match_rate": ("right", "fixes"),
    "same_edge_rate": ("same_edge", "fixes"),
    "accepted_rate": ("accepted", "fixes"),
    "accepted_accuracy": ("right_and_accepted", "accepted"),
    "route_error": ("wrong_m", "true_m"),
    "position_error_m": ("error_m", "placed"),
    "outage_match_rate": ("right_in_outage", "outage"),
}
COLUMNS = ("drives", "fixes", *(name + end for name in METRICS for end in ("", "_low", "_high")))
GAIN_COLUMNS = "accuracy_gain", "accuracy_gain_low", "accuracy_gain_high", "unfiltered_accuracy"


def tally(result: MatchResult, verdict: Verdict, outage: Bools, thresholds: ArrayLike) -> Floats:
    """One drive's sums. Those of acceptance are counted for every threshold, from one set of scores."""
    placed, count = np.isfinite(verdict.position_error_m), np.count_nonzero
    sums = [len(result), count(verdict.right), count(verdict.same_edge), count(placed)]
    lengths = [verdict.position_error_m[placed].sum(), verdict.wrong_length_m, verdict.true_length_m]
    eligible = result.status == Status.MATCHED
    accepted = [_reaching(result.score[rows], thresholds) for rows in (eligible, eligible & verdict.right)]
    return np.concatenate([sums, lengths, [count(outage), count(outage & verdict.right)], *accepted])


def summarise(tallies: Sequence[Floats] | Floats, against_last: bool = False) -> list[Row]:
    """The metrics of these drives, for each threshold. One that is undefined is None.

    against_last: the last threshold accepts everything. It gets no row, and the others get `GAIN_COLUMNS`.
    """
    table = np.asarray(tallies)
    # The first row is of the drives as they are, and the others are of resamples.
    totals = _by_name(np.vstack([table.sum(axis=0), _resampled_totals(table)]))
    with np.errstate(invalid="ignore"):
        ratios = {name: totals[part] / totals[whole] for name, (part, whole) in METRICS.items()}
    accuracy = ratios["accepted_accuracy"]
    if against_last:
        ratios["accuracy_gain"] = accuracy - accuracy[:, -1:]
    columns: dict[str, list[Any]] = {"drives": [len(table)], "fixes": [int(totals["fixes"][0, 0])]}
    for name, values in ratios.items():
        low, high = _interval(values[1:], len(table))
        columns |= {name: _cells(values[0]), f"{name}_low": _cells(low), f"{name}_high": _cells(high)}
    if against_last:
        columns["unfiltered_accuracy"] = columns["accepted_accuracy"][-1:]
    rows = range(accuracy.shape[1] - against_last)
    return [{name: cells[row % len(cells)] for name, cells in columns.items()} for row in rows]


def _cells(figures: Floats) -> list[float | None]:
    return [None if math.isnan(figure) else figure for figure in (figures.round(DECIMALS) + 0.0).tolist()]


def _reaching(scores: Floats, thresholds: ArrayLike) -> Ints:
    return len(scores) - np.sort(scores).searchsorted(thresholds)


def _by_name(sums: Floats) -> dict[str, Floats]:
    columns = np.hsplit(sums[:, : len(_SUMS)], len(_SUMS)) + np.hsplit(sums[:, len(_SUMS) :], 2)
    return dict(zip(_SUMS + _SUMS_BY_THRESHOLD, columns, strict=True))


def _resampled_totals(table: Floats) -> Floats:
    """The same draws every time, so that all matchers and all points are resampled alike."""
    drives, random = len(table), np.random.default_rng(0)
    blocks = np.array_split(np.arange(RESAMPLES), min(RESAMPLES, 1 + RESAMPLES * drives // _VALUES_AT_ONCE))
    chances = np.full(drives, 1 / drives)
    return np.vstack([random.multinomial(drives, chances, len(block)) @ table for block in blocks])


def _interval(draws: Floats, drives: int) -> tuple[Floats, Floats]:
    """The middle 95% of each column's defined values. One drive shows no spread, and so has no interval."""
    ordered = np.sort(draws if drives > 1 else draws * np.nan, axis=0)
    last = (np.count_nonzero(~np.isnan(ordered), axis=0) - 1).clip(0)
    beyond, columns = (0.025 * last).astype(int), np.arange(ordered.shape[1])
    return ordered[beyond, columns], ordered[last - beyond, columns]
