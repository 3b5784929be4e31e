"""A route: the edges that a car drives, and their centre line as one polyline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from roadnets.arrays import Bools, Floats, Ints
from roadnets.errors import InputError
from roadnets.jit import kernel
from roadnets.network import Network

SHORTEST_ROUTE_M = 1.0
_SAME_POINT_M = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Route:
    """Edges in the order driven, each from its start offset to its end offset.

    Only the first and last edges, and those on either side of a U-turn in mid-road, are driven in part.
    """

    network: Network
    edges: Ints
    start_offsets: Floats
    end_offsets: Floats

    @classmethod
    def along(
        cls, network: Network, edges: ArrayLike, start_offset: float = 0.0, end_offset: float | None = None
    ) -> "Route":
        """The route over connected edges, such as those that a recorded track was matched to."""
        edges = np.array(edges, np.int32)
        if edges.ndim != 1 or not len(edges) or edges.min() < 0 or edges.max() >= network.edge_count:
            raise InputError(f"A route needs a list of edges numbered 0 to {network.edge_count - 1}.")
        gaps = np.flatnonzero(network.edge_start_node[edges[:-1] ^ 1] != network.edge_start_node[edges[1:]])
        if len(gaps):
            raise InputError(
                f"The route breaks: edge {edges[gaps[0]]} does not lead to {edges[gaps[0] + 1]}."
            )
        starts, ends = np.zeros(len(edges)), network.road_length[edges >> 1]
        starts[0] = min(max(start_offset, 0.0), ends[0])
        if end_offset is not None:
            ends[-1] = min(max(end_offset, starts[-1]), ends[-1])
        return cls(network, edges, starts, ends)

    def __repr__(self) -> str:
        return f"<Route of {len(self.edges):,} edges, {self.length:,.0f} m>"

    @cached_property
    def edge_along(self) -> Floats:
        """Metres from the route's start to where each edge is entered, and then to the route's end."""
        along = np.zeros(len(self.edges) + 1)
        (self.end_offsets - self.start_offsets).cumsum(out=along[1:])
        return along

    @property
    def length(self) -> float:
        return float(self.edge_along[-1])

    @property
    def way_ids(self) -> Ints:
        return self.network.way_ids(self.edges)

    @property
    def line(self) -> Floats:
        """The centre line, as a (k, 2) array of longitude and latitude."""
        xy = self.centre_line[0]
        return self.network.frame.to_lonlat(xy[:, 0], xy[:, 1])

    @cached_property
    def centre_line(self) -> tuple[Floats, Floats, Floats]:
        """The points in the plane, their metres along the route, and those of the traffic signals."""
        network = self.network
        points = network.road_first_point, network.point_xy, network.point_along, network.point_signal
        return _join_edges(self.edges, self.start_offsets, self.end_offsets, *points)

    def places(self, along: Floats) -> tuple[Ints, Floats, Floats]:
        """The edge, the offset and the (n, 2) point in the plane at ascending distances along the route."""
        visit = self.edge_along[1:-1].searchsorted(along, side="right")
        offset = along - self.edge_along[visit] + self.start_offsets[visit]
        return self.edges[visit], offset, points_at(self.centre_line[0], self.centre_line[1], along)


@kernel
def points_at(line_xy: Floats, line_along: Floats, along: Floats) -> Floats:
    """The points at ascending distances along a line, which runs straight on past its ends."""
    xy, segment = np.empty((len(along), 2)), 0
    for i in range(len(along)):
        while segment < len(line_along) - 2 and line_along[segment + 1] < along[i]:
            segment += 1
        share = (along[i] - line_along[segment]) / (line_along[segment + 1] - line_along[segment])
        for axis in range(2):
            xy[i, axis] = line_xy[segment, axis] * (1 - share) + line_xy[segment + 1, axis] * share
    return xy


@kernel
def _join_edges(
    edges: Ints,
    start_offsets: Floats,
    end_offsets: Floats,
    road_first_point: Ints,
    point_xy: Floats,
    point_along: Floats,
    point_signal: Bools,
) -> tuple[Floats, Floats, Floats]:
    most = 1
    for edge in edges:
        most += road_first_point[(edge >> 1) + 1] - road_first_point[edge >> 1]
    xy, along, signals = np.empty((most, 2)), np.empty(most), np.empty(most)
    count, signal_count, entered = 0, 0, 0.0
    for visit, edge in enumerate(edges):
        first, last = road_first_point[edge >> 1], road_first_point[(edge >> 1) + 1] - 1
        origin, direction = (last, -1) if edge & 1 else (first, 1)
        start, end = start_offsets[visit], end_offsets[visit]
        for segment in range(last - first):
            a, b = origin + direction * segment, origin + direction * (segment + 1)
            at_a, at_b = abs(point_along[a] - point_along[origin]), abs(point_along[b] - point_along[origin])
            if at_b < start or at_a > end:
                continue
            for offset in (max(at_a, start), min(at_b, end)):
                if count == 0 or entered + offset - start > along[count - 1] + _SAME_POINT_M:
                    share = (offset - at_a) / (at_b - at_a)
                    for axis in range(2):
                        xy[count, axis] = point_xy[a, axis] + share * (point_xy[b, axis] - point_xy[a, axis])
                    along[count] = entered + offset - start
                    count += 1
            if point_signal[b] and at_b <= end + _SAME_POINT_M:
                signals[signal_count] = entered + at_b - start
                signal_count += 1
        entered += end - start
    return xy[:count], along[:count], signals[:signal_count]
