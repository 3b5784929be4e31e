"""Whether `confidence` is the probability of the right road: python -m benchmarks.confidence [PBF]

The drives have a seed and a purpose that no fitting has used.
"""

import itertools
import sys
from collections.abc import Iterable

import numpy as np

import roadnets
import sim
from benchmarks.markdown import print_table
from mapmatch import Matcher
from mapmatch.experiments.measures import judge
from mapmatch.experiments.world import as_trace
from roadnets.arrays import Bools, Floats

PRESETS, INTERVALS_S = ("open", "phone", "urban", "canyon"), (1, 4, 15, 30)
DRIVES, BINS = 100, 10


def judged_fixes(sources: Iterable[str], preset: str, drives: int) -> tuple[Floats, Bools]:
    """Each fix's confidence and whether it is right, over the maps and intervals. Outages are left out."""
    confidence, right = [], []
    for source, interval_s in itertools.product(sources, INTERVALS_S):
        matcher = Matcher(roadnets.load(source))
        settings = sim.SimSettings(gnss={"preset": preset, "interval_s": interval_s})
        for drive in sim.simulate(matcher.network, settings, 11, "confidence", range(drives)):
            result, heard = matcher.match(as_trace(drive)), np.isfinite(drive.measurements.lat)
            confidence.append(result.confidence[heard])
            right.append(judge(result, drive.truth).right[heard])
    return np.concatenate(confidence), np.concatenate(right)


def reliability(confidence: Floats, right: Bools) -> tuple[float, float, float]:
    """The calibration error; the same below 0.9; and the share of wrong fixes in the least confident 5%."""
    doubtful, least_sure = confidence < 0.9, np.argsort(confidence, kind="stable")[: len(confidence) // 20]
    return (
        calibration_error(confidence, right),
        calibration_error(confidence[doubtful], right[doubtful]),
        np.count_nonzero(~right[least_sure]) / np.count_nonzero(~right),
    )


def calibration_error(confidence: Floats, right: Bools) -> float:
    bins = np.minimum((confidence * BINS).astype(np.int64), BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(confidence))


def table_row(name: str, confidence: Floats, right: Bools) -> list[str]:
    error, doubtful_error, caught = reliability(confidence, right)
    shares = f"{1 - right.mean():.2%}", f"{error:.3f}", f"{doubtful_error:.3f}", f"{caught:.0%}"
    return [name, f"{len(right):,}", *shares]


def main() -> None:
    sources = ["helsinki", "kotka", *sys.argv[1:]]
    fixes = {f"`{preset}`": judged_fixes(sources, preset, DRIVES) for preset in PRESETS}
    fixes["All"] = tuple(np.concatenate(part) for part in zip(*fixes.values(), strict=True))
    header = "GNSS", "Fixes", "Wrong", "Calibration error", "Below 0.9", "Wrong ones in the least sure 5%"
    print_table(header, (table_row(name, *judged) for name, judged in fixes.items()))


if __name__ == "__main__":
    main()
