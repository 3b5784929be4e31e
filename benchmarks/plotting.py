"""Time the pictures of small and large runs, in CPU seconds: `python -m benchmarks.plotting [MAP]`."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import roadnets
import sim
from mapmatch import Matcher, Trace, plots

SIZES = (3_000, 100_000, 1_000_000)
DISTINCT_DRIVES = 300  # larger runs repeat them, since simulating takes longer than all the rest


def command_seconds(*arguments: str) -> float:
    before = os.times()
    program = [sys.executable, "-c", "from mapmatch.cli import main; main()"]
    subprocess.run([*program, *arguments], check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def measure(matcher: Matcher, drives: list[sim.Drive], fixes: int, folder: Path) -> str:
    recorder, count, start = plots.Recorder(), 0, time.process_time()
    for number, drive in enumerate(cycle(drives)):
        result = matcher.match(Trace(**drive.measurements.columns(), trace_id=str(number)))
        # Scores are worked out on demand, and belong to the match.
        recorder.add(result, drive.truth, wrong=~result.accepted & (result.confidence < 0.5))
        if (count := count + len(result)) >= fixes:
            break
    matched = time.process_time()
    run = plots.Run([recorder.scene()])
    run.save(folder)
    saved = time.process_time()
    plots.draw_run(run, folder)
    drawn = time.process_time()
    whole = command_seconds("plot", str(folder), "-o", str(folder / "again"))
    sizes = [(folder / name).stat().st_size / 1e6 for name in (plots.RUN_FILE, "report.html")]
    return (
        f"{count:>9,} fixes: match {matched - start:.2f} s, "
        f"save {saved - matched:.2f} s ({sizes[0]:.1f} MB), "
        f"track.png and report.html {drawn - saved:.2f} s ({sizes[1]:.1f} MB), `mapmatch plot` {whole:.2f} s"
    )


def main(source: str = "helsinki") -> None:
    network = roadnets.load(source)
    settings = sim.SimSettings(drives={"count": DISTINCT_DRIVES}, gnss={"interval_s": 1})
    matcher, drives = Matcher(network), sim.simulate(network, settings, seed=5)
    for number, fixes in enumerate((1, *SIZES)):
        with tempfile.TemporaryDirectory() as folder:
            line = measure(matcher, drives, fixes, Path(folder))
        if number:  # the first loads the kernels and the fonts
            print(line)


if __name__ == "__main__":
    main(*sys.argv[1:])
