"""The simulator's speed against the matcher's, its presets' errors, and GNSS settings fitted to real logs.

python -m benchmarks.simulating [MAP ...] [--fit LOG.csv ...]

A log has the columns t, err_east and err_north, or time, lat, lon, true_lat and true_lon.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import mapmatch
import roadnets
import sim


def compare_speed(source: str, count: int = 1000) -> None:
    network = roadnets.load(source)
    matcher = mapmatch.Matcher(network)
    matcher.match(mapmatch.Trace(**sim.simulate(network, indices=[0])[0].measurements.columns()))
    started = time.process_time()
    drives = sim.simulate(network, indices=range(count))
    simulating = time.process_time() - started
    traces = [mapmatch.Trace(**drive.measurements.columns()) for drive in drives]
    started = time.process_time()
    for trace in traces:
        matcher.match(trace)
    matching, fixes = time.process_time() - started, sum(map(len, drives))
    print(
        f"{Path(source).name}: {count:,} drives, {fixes:,} fixes; {simulating / fixes * 1e6:.2f} µs a fix to "
        f"simulate, {matching / fixes * 1e6:.2f} to match; ratio {simulating / matching:.1f}"
    )


def typical_errors(gnss: sim.GnssSettings, seconds: float, count: int = 200) -> np.ndarray:
    """The median summary of whole simulated drives, each cut to this length."""
    settings = sim.SimSettings(drives=sim.DriveSettings(parked_after_s=seconds), gnss=gnss)
    summaries = []
    for drive in sim.simulate(roadnets.load("grid"), settings, indices=range(count)):
        fixes, truth = drive.measurements, drive.truth
        kept = fixes.time <= fixes.time[0] + seconds
        errors = sim.errors_against(fixes.lon, fixes.lat, truth.lon, truth.lat)
        summaries.append(sim.summarise_errors(fixes.time[kept], *errors[:, kept]))
    return np.median(summaries, axis=0)


def describe(summary) -> str:
    return "median {:.2f} m, 95% {:.2f} m, correlation {:.1f} s".format(*summary)


def fit_log(path: str) -> None:
    log = pd.read_csv(path)
    if "err_east" in log:
        seconds, errors = log.t, (log.err_east, log.err_north)
    else:
        seconds, errors = log.time, sim.errors_against(log.lon, log.lat, log.true_lon, log.true_lat)
    started = time.process_time()
    gnss = sim.fit_gnss(seconds, *errors)
    print(
        f"{Path(path).name}, fitted in {time.process_time() - started:.1f} s:",
        gnss.model_dump(exclude_unset=True),
    )
    print("  log:      ", describe(sim.summarise_errors(seconds, *errors)))
    print("  simulated:", describe(typical_errors(gnss, np.ptp(seconds))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", default=["helsinki", "kotka"])
    parser.add_argument("--fit", nargs="+", default=[])
    arguments = parser.parse_args()
    for source in arguments.maps:
        compare_speed(source)
    for preset in "open", "phone", "urban", "canyon":
        print(f"{preset}:", describe(typical_errors(sim.GnssSettings(preset=preset), 1800)))
    for path in arguments.fit:
        fit_log(path)


if __name__ == "__main__":
    main()
