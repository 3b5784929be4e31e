"""Files in and out: python -m benchmarks.files [formats] [start] [large] [--fixes N]

formats: each reader and writer. start: a warm match of one short GPX file. large: CSV to CSV beside pandas.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import mapmatch
import roadnets
import sim
from mapmatch import Trace
from sim.settings import SimSettings

_MATCH = [sys.executable, "-m", "mapmatch", "match", "--network", "helsinki"]
_PANDAS = """
import sys, time
import pandas as pd
log, folder, copy = sys.argv[1:]
tables = [pd.read_csv(f"{folder}/{name}.csv", engine="pyarrow") for name in ("points", "edges")]
start = time.perf_counter(), time.process_time()
pd.read_csv(log)
for table in tables:
    table.to_csv(copy, index=False)
print(time.perf_counter() - start[0], time.process_time() - start[1])
"""
# A child's peak memory counts its parent's at the fork, so a small process starts each command.
_METER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float = np.nan


def traces(fixes: int) -> Iterator[Trace]:
    """Simulated drives at 1 Hz, repeated under new ids and times, rounded as a receiver would."""
    drives = sim.simulate(roadnets.load("helsinki"), SimSettings(drives={"count": 100}), seed=7)
    for number, drive in enumerate(cycle(drives)):
        columns = drive.measurements.columns()
        rows = np.flatnonzero(np.isfinite(columns["lat"]))[:fixes]
        seen = {name: values[rows] for name, values in columns.items() if values is not None}
        yield Trace(
            seen["time"] + 3600 * number,
            seen["lat"].round(6),
            seen["lon"].round(6),
            seen["heading"].round(1),
            seen["speed"].round(2),
            trace_id=f"car-{number}",
        )
        fixes -= len(seen["time"])
        if fixes <= 0:
            return


def run(command: list[str | Path]) -> Cost:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    meter = [sys.executable, "-c", _METER, *command]
    return Cost(
        *map(float, subprocess.check_output(meter, env=environment, stderr=subprocess.DEVNULL).split())
    )


def large(folder: Path, fixes: int) -> None:
    log, out = folder / "large.csv", folder / "large"
    for count in (fixes // 10, fixes):
        mapmatch.write_traces(log, traces(count))
        ours = run([*_MATCH, log, "-o", out])
        print(f"{count:>11,} fixes: {ours.wall_s:.1f} s, {ours.cpu_s:.1f} s of CPU, {ours.peak_mb:.0f} MB")
    script = [sys.executable, "-c", _PANDAS, log, out, folder / "copy.csv"]
    theirs = Cost(*map(float, subprocess.check_output(script).split()))
    print(f"pandas, reading and writing the same: {theirs.wall_s:.1f} s, {theirs.cpu_s:.1f} s of CPU")
    print(f"ratio: {ours.wall_s / theirs.wall_s:.2f} by the clock, {ours.cpu_s / theirs.cpu_s:.2f} of CPU")


def start(folder: Path, _: int) -> None:
    mapmatch.write_traces(folder / "short.gpx", traces(300))
    commands = [
        [*_MATCH, folder / "short.gpx", "-o", folder / "short"],
        [sys.executable, "-c", "import numba, pandas"],
    ]
    rounds = [[run(command) for command in commands] for _ in range(10)][1:]
    for name in ("wall_s", "cpu_s"):
        ours, imports = (statistics.median(getattr(costs[side], name) for costs in rounds) for side in (0, 1))
        print(f"short GPX, {name}: {ours:.2f}; numba and pandas: {imports:.2f}; ratio {ours / imports:.2f}")


def formats(folder: Path, fixes: int) -> None:
    count = min(fixes, 300_000)
    logs = list(traces(count))

    def show(name: str, work: Callable[..., object], *arguments: object) -> None:
        began = time.process_time()
        work(*arguments)
        print(f"{name:<34}{count / (time.process_time() - began):>12,.0f} fixes/s", flush=True)

    def read(file: Path) -> None:
        assert sum(map(len, mapmatch.read_traces(file))) == count

    for suffix in (".csv", ".parquet", ".gpx", ".nmea"):
        mapmatch.write_traces(folder / f"log{suffix}", logs[:1])
        list(mapmatch.read_traces(folder / f"log{suffix}"))
        show(f"write {suffix}", mapmatch.write_traces, folder / f"log{suffix}", logs)
        show(f"read {suffix}", read, folder / f"log{suffix}")
    for file in other_spellings(pd.read_csv(folder / "log.csv"), folder):
        show(f"read {file.name}", read, file)
    results = list(map(mapmatch.Matcher(roadnets.load("helsinki")).match, logs))
    mapmatch.write_results(folder / "results", results[:1], ["gpkg", "parquet"])
    for name in ("csv", "parquet", "gpkg", "geojson", "gpx", "events"):
        show(f"write results, --format {name}", mapmatch.write_results, folder / name, results, [name])


def other_spellings(table: pd.DataFrame, folder: Path) -> Iterator[Path]:
    stamps = pd.to_datetime(table["time"], unit="s")
    table.assign(time=stamps).to_csv(file := folder / "iso-times.csv", index=False)
    yield file
    table.sort_values("lat").to_csv(file := folder / "shuffled.csv.gz", index=False)
    yield file
    german = table.assign(time=stamps.dt.strftime("%d.%m.%Y %H:%M:%S"))
    german.to_csv(file := folder / "spreadsheet.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    yield file
    (file := folder / "ragged.csv").write_text(table.to_csv(index=False).replace("1\n", "1,\n"))
    yield file
    lines = [
        (name, rows[["lon", "lat"]].to_numpy().tolist(), rows["time"].tolist())
        for name, rows in table.groupby("trace_id")
    ]
    porto = pd.DataFrame(
        [(n, t[0], json.dumps(p)) for n, p, t in lines], columns=["TRIP_ID", "TIMESTAMP", "POLYLINE"]
    )
    porto.to_csv(file := folder / "porto.csv", index=False)
    yield file
    shapes = {
        "lines": [({"trace_id": n, "times": t}, "LineString", p) for n, p, t in lines],
        "points": [
            ({"trace_id": n, "time": t}, "Point", p)
            for n, ps, ts in lines
            for p, t in zip(ps, ts, strict=True)
        ],
    }
    for name, parts in shapes.items():
        features = [
            {"type": "Feature", "properties": own, "geometry": {"type": kind, "coordinates": at}}
            for own, kind, at in parts
        ]
        (file := folder / f"{name}.geojson").write_text(
            json.dumps({"type": "FeatureCollection", "features": features})
        )
        yield file


def main() -> None:
    parts = {"formats": formats, "start": start, "large": large}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--fixes", type=int, default=10_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            parts[name](Path(folder), arguments.fixes)


if __name__ == "__main__":
    main()
