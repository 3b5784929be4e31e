"""One measure for every matcher: its coordinates are laid on the roads, and judged as scenarios are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from benchmarks.peers.engines import Match
from mapmatch.experiments.measures import ON_ROUTE_M, Stretches, right_fixes, route_mismatch_m
from roadnets import Network
from roadnets.arrays import Floats, Ints
from sim import Drive

ROUNDING_M = 0.2  # peers round coordinates to six decimals


class Errors(NamedTuple):
    route_percent: float
    wrong_road_percent: float
    position_m: float


class Judge:
    """A *segment* is the straight part of a road from one point to the next."""

    def __init__(self, network: Network) -> None:
        self.network = network
        point_road = np.arange(network.road_count).repeat(np.diff(network.road_first_point))
        starts = np.flatnonzero(point_road[:-1] == point_road[1:])
        self.road, self.along = point_road[starts], network.point_along[starts]
        self.length = network.point_along[starts + 1] - self.along
        ends = network.point_xy[np.column_stack([starts, starts + 1])]
        self.origin, self.direction = ends[:, 0], (ends[:, 1] - ends[:, 0]) / self.length[:, None]
        self.segments = shapely.STRtree(shapely.linestrings(ends))

    def errors(self, drives: Sequence[Drive], matches: Sequence[Match]) -> Errors:
        right, distances = [], []
        for drive, match in zip(drives, matches, strict=True):
            truth, xy = drive.truth, self._in_metres(match.points)
            segment = self._segments_under(xy)
            edge = np.where(segment < 0, -1, 2 * self.road[segment])
            right.append(right_fixes(truth, edge, self._road_offsets(segment, xy)))
            distances.append(np.hypot(*(xy - self.network.frame.to_xy(truth.road_lon, truth.road_lat)).T))
        wrong_m = sum(map(self.wrong_length_m, drives, matches))
        return Errors(
            100 * wrong_m / sum(drive.truth.route.length for drive in drives),
            100 * (1 - np.concatenate(right).mean()),
            np.nanmean(np.concatenate(distances)),
        )

    def wrong_length_m(self, drive: Drive, match: Match) -> float:
        """Length of route added plus length missed."""
        route = drive.truth.route
        found, off_road_m = self._stretches(match.lines)
        return (
            route_mismatch_m(Stretches(route.edges, route.start_offsets, route.end_offsets), found)
            + off_road_m
        )

    def _stretches(self, lines: list[Floats]) -> tuple[Stretches, float]:
        """What the lines cover of the roads, and their length that lies on no road."""
        steps = np.vstack([np.empty((0, 4)), *(np.hstack([line[:-1], line[1:]]) for line in lines)])
        start, end = self._in_metres(steps[:, :2]), self._in_metres(steps[:, 2:])
        segment = self._segments_under((start + end) / 2)
        offsets = np.array([self._road_offsets(segment, xy) for xy in (start, end)])
        backward, road = offsets[1] < offsets[0], self.road[segment]
        offsets = np.where(backward, self.network.road_length[road] - offsets, offsets)
        on_road = segment >= 0
        uncovered = np.hypot(*(end - start).T) - on_road * (offsets[1] - offsets[0])
        stretches = Stretches((2 * road + backward)[on_road], *offsets[:, on_road])
        return stretches, uncovered[uncovered > 2 * ROUNDING_M].sum()

    def _segments_under(self, xy: Floats) -> Ints:
        """The nearest to each point, or -1."""
        segment, there = np.full(len(xy), -1), np.flatnonzero(np.isfinite(xy[:, 0]))
        near, found = self.segments.query_nearest(shapely.points(xy[there]), ON_ROUTE_M, all_matches=False)
        segment[there[near]] = found
        return segment

    def _road_offsets(self, segment: Ints, xy: Floats) -> Floats:
        into, length = np.sum((xy - self.origin[segment]) * self.direction[segment], 1), self.length[segment]
        nearer_end = np.where(into < length / 2, 0.0, length)
        at_end = (into < ROUNDING_M) | (into > length - ROUNDING_M)
        return self.along[segment] + np.where(at_end, nearer_end, into)

    def _in_metres(self, lonlat: Floats) -> Floats:
        return self.network.frame.to_xy(*lonlat.T)
