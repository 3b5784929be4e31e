"""Speed and memory at the extremes: python -m benchmarks.scale [MAP] [--parts NAME ...]

short: very many short traces on the map. long: one very long trace. large: a very large generated network.
table: preparing the map, beside fastmm's table of paths.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import numpy as np

import roadnets
import sim
from benchmarks.markdown import print_table
from benchmarks.meters import in_new_process, peak_mb, timed
from benchmarks.peers.engines import OURS, is_installed
from benchmarks.peers.preparation import CASE, measure_preparation
from benchmarks.peers.roads import shared_roads
from mapmatch import Matcher, Trace
from roadnets import Network
from roadnets.arrays import Floats

SHORT_TRACES, SHORT_FIXES, USUAL_FIXES, LONG_FIXES = 10_000, 20, 1000, 1_000_000
LONG_WAYPOINTS = 2000
LARGE_STREETS, SMALL_STREETS, GRID_DRIVES = 708, 60, 1000
INTERVALS_S = 1, 30
TURNS = 5

Log = dict[str, Floats]
Row = list[str]


def logs_on(network: Network, interval_s: int, **route: Any) -> Iterator[Log]:
    """Times and positions of one drive after another."""
    gnss = {"interval_s": interval_s, "reports_motion": False, "reports_accuracy": False}
    simulator = sim.Simulator(network, sim.SimSettings(drives=route, gnss=gnss), seed=interval_s)
    return (simulator.drive(number).measurements.columns() for number in count())


def cut(log: Log, fixes: int) -> Iterator[Log]:
    """Whole pieces only."""
    for end in range(fixes, len(log["time"]) + 1, fixes):
        yield {name: values[end - fixes : end] for name, values in log.items()}


def count_fixes(logs: Sequence[Log]) -> int:
    return sum(len(log["time"]) for log in logs)


def match_all(matcher: Matcher, logs: Sequence[Log]) -> None:
    for log in logs:
        matcher.match(Trace(**log)).route_lines()


def compare_times(label: str, *sides: tuple[Matcher, Sequence[Log]]) -> Row:
    """The two sides take turns, so that a busy moment of the machine falls on both."""
    for matcher, logs in sides:
        match_all(matcher, list(islice(cut(logs[0], 2), 1)))  # loads the kernels
    turns = [[timed(match_all, one, logs[turn::TURNS])[0] for one, logs in sides] for turn in range(TURNS)]
    micros = 1e6 * np.sum(turns, axis=0) / [count_fixes(logs) for _, logs in sides]
    return ratio_row(label, *micros, "{:.2f} µs a fix")


def ratio_row(label: str, measured: float, beside: float, form: str) -> Row:
    return [label, form.format(measured), form.format(beside), f"{measured / beside:#.3g}"]


def short(source: str) -> Iterator[Row]:
    matcher = Matcher(roadnets.load(source))
    for interval_s in INTERVALS_S:
        whole, pieces = [], []
        for log in islice(logs_on(matcher.network, interval_s, length_m=10_000 * interval_s), SHORT_TRACES):
            whole.append(log)
            pieces += cut(log, SHORT_FIXES)
            if len(pieces) >= SHORT_TRACES:
                break
        del pieces[SHORT_TRACES:]
        label = f"{len(pieces):,} traces of {SHORT_FIXES} fixes at {interval_s} s"
        label += f", beside traces of {count_fixes(whole) / len(whole):,.0f}"
        yield compare_times(label, (matcher, pieces), (matcher, whole))


def long(_: str) -> Iterator[Row]:
    """On a grid, since a clipped map has exits from which no way leads back."""
    matcher = Matcher(town(SMALL_STREETS))
    waypoints = np.random.default_rng(0).choice(matcher.network.point_lonlat, LONG_WAYPOINTS).tolist()
    whole = next(cut(next(logs_on(matcher.network, 1, waypoints=waypoints)), LONG_FIXES))
    label = f"One trace of {LONG_FIXES:,} fixes at 1 s on a grid, beside traces of {USUAL_FIXES:,}"
    yield compare_times(label, (matcher, [whole]), (matcher, list(cut(whole, USUAL_FIXES))))


def town(streets: int) -> Network:
    return roadnets.grid(rows=streets, columns=streets, jitter_m=20, oneway_share=0.3)


def large(_: str) -> Iterator[Row]:
    towns = town(LARGE_STREETS), town(SMALL_STREETS)
    logs = {
        interval_s: [
            list(islice(logs_on(network, interval_s, length_m=5000), GRID_DRIVES)) for network in towns
        ]
        for interval_s in INTERVALS_S
    }
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{name}.roadnet") for name in ("large", "small")]
        for network, file in zip(towns, files, strict=True):
            roadnets.save(network, file)
        yield from in_new_process(match_in_towns, files, logs)


def match_in_towns(files: list[Path], logs: dict[int, list[list[Log]]]) -> list[Row]:
    matchers = [Matcher(roadnets.load(file)) for file in files]
    label = "A grid of {:,} edges, beside one of {:,}".format(*(one.network.edge_count for one in matchers))
    rows = [
        compare_times(f"{label}, at {interval_s} s", *zip(matchers, both, strict=True))
        for interval_s, both in logs.items()
    ]
    return [*rows, ["Peak memory to load, prepare and match on both", f"{peak_mb():.0f} MB", "", ""]]


def table(source: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        roads = shared_roads(source, Path(folder))
        ours, theirs = (measure_preparation(name, roads) for name in (OURS, "fastmm"))
    label = f"`Matcher`, beside fastmm's table for fixes at {CASE.interval_s} s"
    yield ratio_row(label, ours.preparing_s, theirs.preparing_s, "{:.2f} s")
    totals_s = ours.reading_s + ours.preparing_s, theirs.reading_s + theirs.preparing_s
    yield ratio_row("The same, with reading the map", *totals_s, "{:.2f} s")
    yield ratio_row("The memory that each then holds", ours.memory_mb, theirs.memory_mb, "{:.0f} MB")
    yield ratio_row("Our memory, beside the table's file alone", ours.memory_mb, theirs.files_mb, "{:.0f} MB")


def main() -> None:
    parts = {"short": short, "long": long, "large": large, "table": table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", nargs="?", default="helsinki", help="a bundled map or a file")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    chosen = [parts[name] for name in arguments.parts if name != "table" or is_installed("fastmm")]
    rows = chain.from_iterable(part(arguments.map) for part in chosen)
    print_table([f"Work, on {Path(arguments.map).name}", "Measured", "Beside", "Ratio"], rows)


if __name__ == "__main__":
    main()
