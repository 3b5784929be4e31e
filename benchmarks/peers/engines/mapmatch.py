"""This project, with its defaults. It is told nothing about the case."""

from pathlib import Path
from typing import Any

import numpy as np

import mapmatch
import roadnets
from benchmarks.peers.cases import Case
from benchmarks.peers.engines import Call, Match, Options
from benchmarks.peers.roads import SharedRoads
from sim.drive import Measurements


class Engine:
    def __init__(self, roads: SharedRoads, folder: Path) -> None:
        self.network = roadnets.load(roads.pbf)

    def choices(self, case: Case) -> dict[str, list[Any]]:
        return {}

    def prepare(self, case: Case, options: Options) -> Call:
        matcher = mapmatch.Matcher(self.network)

        def match(fixes: Measurements) -> Match:
            result = matcher.match(mapmatch.Trace(**fixes.columns()))
            return Match(np.column_stack([result.lon, result.lat]), result.route_lines())

        return match

    def read(self, answer: Match, fixes: int) -> Match:
        return answer
