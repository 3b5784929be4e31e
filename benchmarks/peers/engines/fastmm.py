"""fastmm, which looks up the paths between fixes in a table of all short paths."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import fastmm
import numpy as np

from benchmarks.peers.cases import Case
from benchmarks.peers.engines import Call, Match, Options
from benchmarks.peers.roads import SharedRoads, point_nodes
from roadnets import Network
from roadnets.arrays import Floats, Ints
from roadnets.frame import MAX_REACH_M
from sim.drive import Measurements

SHIFT_M = 2 * MAX_REACH_M  # on negative coordinates it is many times slower
TOWN_SPEED_MPS = 14.0


class Engine:
    def __init__(self, roads: SharedRoads, folder: Path) -> None:
        network = roads.network
        self.frame, self.folder = network.frame, folder
        self.shapes: list[Floats] = []
        self.matchers: dict[tuple[str, float], Any] = {}
        node, xy = point_nodes(network).tolist(), network.point_xy + SHIFT_M
        with _quietly():
            self.graph = fastmm.Network()
            for road, points in _edges(network):
                shape = list(map(tuple, xy[points].tolist()))
                ends = node[points[0]], node[points[-1]]
                self.graph.add_edge(len(self.shapes), *ends, shape, network.road_speed[road])
                self.shapes.append(xy[points])
            self.graph.finalize()

    def choices(self, case: Case) -> dict[str, list[Any]]:
        sigma = case.sigma_m
        return {
            "mode": ["SHORTEST", "FASTEST"],
            "candidate_search_radius": [round(15 + 5 * sigma), round(35 + 5 * sigma)],
            "max_candidates": [8, 16, 32],
            "gps_error": [round(times * sigma, 1) for times in (4, 1.5, 10)],
            "reverse_tolerance": [round(times * sigma) for times in (4, 8, 16)],
        }

    def prepare(self, case: Case, options: Options) -> Call:
        keywords = {**options, "reference_speed": TOWN_SPEED_MPS}
        matcher = self._matcher(keywords.pop("mode"), case.longest_step_m)

        def match(fixes: Measurements) -> Any:
            x, y = (self.frame.to_xy(fixes.lon, fixes.lat) + SHIFT_M).T.tolist()
            rows = list(zip(x, y, fixes.time.tolist(), strict=True))
            return matcher.match(fastmm.Trajectory.from_xyt_tuples(rows), **keywords)

        return match

    def read(self, answer: Any, fixes: int) -> Match:
        xy, lines = np.full((fixes, 2), np.nan), []
        for piece in answer.subtrajectories:
            if steps := piece.segments:
                places = [steps[0].p0, *(step.p1 for step in steps)]
                xy[piece.start_index : piece.end_index + 1] = [(place.x, place.y) for place in places]
                edges = [edge.edge_id for step in steps for edge in step.edges]
                lines.append(self._line(edges, places[0], places[-1]))
        return Match(self._in_degrees(xy), [self._in_degrees(line) for line in lines])

    def _matcher(self, mode: str, reach_m: float) -> Any:
        """Tables are large, so only those of one reach stay in memory."""
        self.matchers = {key: matcher for key, matcher in self.matchers.items() if key[1] == reach_m}
        if (mode, reach_m) not in self.matchers:
            with _quietly():
                self.matchers[mode, reach_m] = fastmm.FastMapMatch(
                    self.graph,
                    fastmm.TransitionMode.__members__[mode],
                    max_distance_between_candidates=reach_m if mode == "SHORTEST" else None,
                    max_time_between_candidates=reach_m / TOWN_SPEED_MPS if mode == "FASTEST" else None,
                    cache_dir=self.folder,
                )
        return self.matchers[mode, reach_m]

    def _line(self, edges: list[int], first: Any, last: Any) -> Floats:
        """Each edge once, so that its small steps backward along an edge do not count against it."""
        shapes = [self.shapes[edge] for before, edge in pairwise([None, *edges]) if edge != before]
        end = _points_before(shapes[-1], last.offset_from_start_of_edge)
        start = _points_before(shapes[0], first.offset_from_start_of_edge)
        shapes[-1] = shapes[-1][:end]
        shapes[0] = shapes[0][start:]
        return np.vstack([(first.x, first.y), *shapes, (last.x, last.y)])

    def _in_degrees(self, xy: Floats) -> Floats:
        return self.frame.to_lonlat(*(xy - SHIFT_M).T)


def _points_before(shape: Floats, offset: float) -> int:
    return 1 + int(np.sum(np.hypot(*np.diff(shape, axis=0).T).cumsum() <= offset))


def _edges(network: Network) -> Iterator[tuple[int, Ints]]:
    """Each edge's road and points. Its table knows a path by its nodes, so loops and twin roads are cut."""
    ends = list(map(frozenset, network.edge_start_node.reshape(-1, 2).tolist()))
    roads_between = Counter(ends)
    for road, (first, end) in enumerate(pairwise(network.road_first_point.tolist())):
        parts = 3 if len(ends[road]) == 1 else 2 if roads_between[ends[road]] > 1 else 1
        cuts = sorted({first + (end - 1 - first) * part // parts for part in range(parts + 1)})
        for start, stop in pairwise(cuts):
            points = np.arange(start, stop + 1)
            if network.edge_allowed[2 * road]:
                yield road, points
            if network.edge_allowed[2 * road + 1]:
                yield road, points[::-1]


@contextmanager
def _quietly() -> Iterator[None]:
    """Its C++ logs to standard output, among the tables."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "wb") as original, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 1)
