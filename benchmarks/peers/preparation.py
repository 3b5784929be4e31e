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

CASE = CASES["urban-30s"]  # fastmm's table grows with the time between fixes


class Preparation(NamedTuple):
    reading_s: float  # from the PBF file to the matcher's own graph
    preparing_s: float  # from there to being ready: for fastmm, its table of paths
    memory_mb: float  # that both add to the process
    files_mb: float


def measure_preparation(name: str, roads: SharedRoads) -> Preparation:
    return in_new_process(_prepare, name, roads)


def _prepare(name: str, roads: SharedRoads) -> Preparation:
    make_engine = engine_class(name)
    mapmatch.Matcher(roadnets.load("kotka"))  # loads the kernels, as importing a peer loads its code
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MAPMATCH_CACHE"] = folder
        before_mb = resident_mb()
        reading_s, engine = timed(make_engine, roads, Path(folder))
        preparing_s, _ready = timed(engine.prepare, CASE, first_choices(engine, CASE))
        files_mb = sum(file.lstat().st_size for file in Path(folder).rglob("*")) / 1e6
        return Preparation(reading_s, preparing_s, resident_mb() - before_mb, files_mb)
