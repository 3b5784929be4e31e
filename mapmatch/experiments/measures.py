"""One match against the truth: which fixes are right, and how much of the route is wrong."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from roadnets.arrays import Bools, Floats, Ints
from roadnets.jit import inline, kernel

if TYPE_CHECKING:
    from mapmatch.matching.result import MatchResult
    from sim.drive import Truth
    from sim.map_errors import FaultyMap

WINDOW_M = 75.0  # of true route, either side of the car, that count as the right road
ON_ROUTE_M = 1.0  # a place this near the route, past its end or into a side road, is on it


class Stretches(NamedTuple):
    """A route as the parts of edges that it covers. Offsets are metres from each edge's start."""

    edges: Ints
    start_offsets: Floats
    end_offsets: Floats

    @classmethod
    def of(cls, result: MatchResult) -> Stretches:
        return cls(result.route["edge"], result.route["from_offset"], result.route["to_offset"])

    @property
    def length_m(self) -> float:
        return float(np.sum(self.end_offsets - self.start_offsets))


class Verdict(NamedTuple):
    """The arrays have a value for each fix."""

    right: Bools  # on the true route, within WINDOW_M along it of the car
    same_edge: Bools  # on the very road segment that the car was on, and in its direction
    position_error_m: Floats  # from the car's place on the centre line; NaN where there is no match
    wrong_length_m: float  # of route added or missed
    true_length_m: float


def judge(result: MatchResult, truth: Truth, faulty_map: FaultyMap | None = None) -> Verdict:
    """`truth` has the result's rows. Give `faulty_map` if the matcher had one."""
    edge, offset, found = result.edge, result.offset, Stretches.of(result)
    if faulty_map and faulty_map.network is not faulty_map.true_network:
        edge, offset = faulty_map.true_edges(edge), faulty_map.true_offsets(edge, offset)
        offsets = (faulty_map.true_offsets(found.edges, ends) for ends in found[1:])
        found = Stretches(faulty_map.true_edges(found.edges), *offsets)
    route, frame = truth.route, truth.route.network.frame
    shift = frame.to_xy(result.lon, result.lat) - frame.to_xy(truth.road_lon, truth.road_lat)
    return Verdict(
        right_fixes(truth, edge, offset),
        edge == truth.edge,
        np.hypot(shift[:, 0], shift[:, 1]),
        route_mismatch_m(Stretches(route.edges, route.start_offsets, route.end_offsets), found),
        route.length,
    )


def route_error(true: Stretches, found: Stretches) -> float:
    """Newson and Krumm's measure: length wrongly added plus length missed, over the true length."""
    return route_mismatch_m(true, found) / true.length_m


def route_mismatch_m(true: Stretches, found: Stretches) -> float:
    """Length added plus length missed. Direction counts, and so does each repeat of a road."""
    edges = np.concatenate([true.edges, true.edges, found.edges, found.edges])
    offsets = np.concatenate([true.start_offsets, true.end_offsets, found.start_offsets, found.end_offsets])
    changes = np.repeat([1, -1, -1, 1], [len(true.edges)] * 2 + [len(found.edges)] * 2)
    order = np.lexsort((offsets, edges))
    surplus = changes[order].cumsum()[:-1]  # back at 0 after each edge's last offset
    return float(np.sum(np.abs(surplus) * np.diff(offsets[order])))


def right_fixes(truth: Truth, edge: Ints, offset: Floats) -> Bools:
    """For each row of the truth, whether this place is on the true route, within 75 m along it of the car.

    Either direction of a road will do, since both lead to the same place. A negative edge is wrong.
    """
    if not len(edge) == len(offset) == len(truth.along):
        raise ValueError(f"The truth has {len(truth.along)} rows, and the match has {len(edge)}.")
    route, network = truth.route, truth.route.network
    return _right_fixes(
        Stretches(route.edges.astype(np.int64), route.start_offsets, route.end_offsets),
        route.edge_along,
        network.road_length,
        network.edge_start_node,
        np.array(truth.along, np.float64),
        np.array(edge, np.int64),
        np.array(offset, np.float64),
    )


@kernel
def _right_fixes(
    route: Stretches,
    entered: Floats,
    road_length: Floats,
    start_node: Ints,
    car_along: Floats,
    edges: Ints,
    offsets: Floats,
) -> Bools:
    right, first = np.zeros(len(edges), np.bool_), 0
    for i in range(len(edges)):
        while first > 0 and entered[first] > car_along[i] - WINDOW_M:
            first -= 1
        while first < len(route.edges) - 1 and entered[first + 1] < car_along[i] - WINDOW_M:
            first += 1
        for visit in range(first, len(route.edges)):
            if edges[i] < 0 or entered[visit] > car_along[i] + WINDOW_M:
                break
            offset = _offset_on(route.edges[visit], edges[i], offsets[i], road_length, start_node)
            start, end = route.start_offsets[visit], route.end_offsets[visit]
            near_car = abs(entered[visit] + offset - start - car_along[i]) <= WINDOW_M
            right[i] |= near_car and start - ON_ROUTE_M <= offset <= end + ON_ROUTE_M
    return right


@inline
def _offset_on(target: int, edge: int, offset: float, road_length: Floats, start_node: Ints) -> float:
    """Where a place on `edge` lies on `target`, which may share its road or a junction; otherwise NaN."""
    remaining = road_length[edge >> 1] - offset
    if edge >> 1 == target >> 1:
        return offset if edge == target else remaining
    if min(offset, remaining) <= ON_ROUTE_M:
        junction = start_node[edge if offset < remaining else edge ^ 1]
        if junction == start_node[target]:
            return 0.0
        if junction == start_node[target ^ 1]:
            return road_length[target >> 1]
    return np.nan
