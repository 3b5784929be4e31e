"""What each matcher costs before its first fix."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import mapmatch
import roadnets
from benchmarks.meters import in_new_process, resident_mb, timed
from benchmarks.peers.cases import CASES
from benchmarks.peers.engines import engine_class, first_choices
from benchmarks.peers.roads import SharedRoads
from sim.drive import Measurements

CASE = CASES["urban-30s"]  # fastmm's table grows with the time between fixes


class Preparation(NamedTuple):
    reading_s: float  # from the PBF file to the matcher's own graph
    preparing_s: float  # from there to being ready: for fastmm, its table of paths
    memory_mb: float  # that the process has gained after those and some matching
    files_mb: float


def measure_preparation(name: str, roads: SharedRoads) -> Preparation:
    drives = [drive.measurements for drive in CASE.drives(roads.network, "test")]
    return in_new_process(_prepare, name, roads, drives)


def _prepare(name: str, roads: SharedRoads, drives: list[Measurements]) -> Preparation:
    make_engine = engine_class(name)
    # This loads the kernels, as importing a peer loads its code.
    mapmatch.Matcher(roadnets.load("kotka")).match(mapmatch.Trace(**drives[0].columns())).route_lines()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MAPMATCH_CACHE"] = folder
        before_mb = resident_mb()
        reading_s, engine = timed(make_engine, roads, Path(folder))
        preparing_s, call = timed(engine.prepare, CASE, first_choices(engine, CASE))
        for fixes in drives:  # some read their files only when they need them
            call(fixes)
        files_mb = sum(file.lstat().st_size for file in Path(folder).rglob("*")) / 1e6
        return Preparation(reading_s, preparing_s, resident_mb() - before_mb, files_mb)
