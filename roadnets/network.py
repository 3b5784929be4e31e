"""The road network: immutable flat arrays, in ground metres.

A *road* is a stretch of one way between two nodes, with one set of attributes. Every road has two
*edges*, allowed or not: `2 * road` follows its points and `2 * road + 1` runs against them. So
`edge >> 1` is the road and `edge ^ 1` the opposite edge. An *offset* is metres from an edge's start.
A *turn* leads from one edge to another that starts where it ends, its own opposite included.
"""

from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from roadnets.arrays import Bools, Floats, Ints
from roadnets.frame import Frame


class RoadClass(IntEnum):
    """OpenStreetMap's `highway` values. A link has the class of the road that it serves."""

    MOTORWAY = 0
    TRUNK = 1
    PRIMARY = 2
    SECONDARY = 3
    TERTIARY = 4
    UNCLASSIFIED = 5
    RESIDENTIAL = 6
    LIVING_STREET = 7
    SERVICE = 8
    TRACK = 9
    CYCLEWAY = 10
    PATH = 11


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Made by `roadnets.load`. Each array is named after what indexes it."""

    frame: Frame
    credit: str  # the attribution that a picture of this map must carry
    profile: str  # "car", "bike" or "foot"
    names: tuple[str, ...]  # names[0] is ""
    way_labels: tuple[str, ...]  # empty, unless the source's ids are text: way ids then index it

    node_id: Ints  # int64, the source's own id

    road_first_point: Ints  # int32, one more than there are roads
    road_length: Floats  # above zero
    road_speed: Floats  # m/s: the limit, or what is usual for the class
    road_class: Ints  # uint8, a RoadClass
    road_link: Bools  # a slip road
    road_way_id: Ints  # int64; show users `way_ids` instead
    road_back_way_id: Ints  # int64; differs only where the source numbers each direction
    road_name: Ints  # int32, into `names`
    road_tunnel: Bools
    road_bridge: Bools
    road_layer: Ints  # int8
    road_restricted: Bools  # private, or closed to this profile

    edge_start_node: Ints  # int32; an edge ends at `edge_start_node[edge ^ 1]`
    edge_allowed: Bools  # false against a one-way
    edge_first_turn: Ints  # int32, one more than there are edges

    turn_to_edge: Ints  # int32
    turn_angle: Ints  # int16, degrees, clockwise positive; 180 onto the opposite edge
    turn_banned: Bools  # by a turn restriction

    point_xy: Floats  # (points, 2); successive points of a road never coincide
    point_lonlat: Floats  # (points, 2)
    point_along: Floats  # metres from its road's first point
    point_signal: Bools  # traffic signals

    def __post_init__(self) -> None:
        for field in fields(self):
            if isinstance(value := getattr(self, field.name), np.ndarray):
                value.flags.writeable = False

    def __repr__(self) -> str:
        return f"<Network of {self.road_count:,} roads, {self.road_length.sum() / 1000:,.1f} km>"

    @property
    def road_count(self) -> int:
        return len(self.road_length)

    @property
    def edge_count(self) -> int:
        return len(self.edge_allowed)

    def way_ids(self, edges: ArrayLike) -> np.ndarray:
        """The id that the source gave each edge's way: int64, or `str` objects if its ids are text."""
        roads, backward = np.divmod(np.asarray(edges, np.intp), 2)
        ids = np.where(backward, self.road_back_way_id[roads], self.road_way_id[roads])
        return self._labels[ids] if self.way_labels else ids

    def edge_start_point(self) -> Ints:
        """The point at which each edge starts."""
        return end_points(self.road_first_point)

    def edge_points(self, edge: int) -> Floats:
        """The (k, 2) metres of an edge, in driving order."""
        first, end = self.road_first_point[edge >> 1], self.road_first_point[(edge >> 1) + 1]
        return self.point_xy[first:end][:: -1 if edge & 1 else 1]

    def locate(self, edges: ArrayLike, offsets: ArrayLike) -> tuple[Floats, Floats]:
        """The (n, 2) metres of places on edges, and the bearings of travel there, 0 to 360 in the plane.

        An offset beyond an end of its edge counts as that end.
        """
        edges, offsets = np.broadcast_arrays(np.atleast_1d(np.asarray(edges, np.intp)), offsets)
        roads, backward = np.divmod(edges, 2)
        length, first = self.road_length[roads], self.road_first_point[roads]
        along = np.clip(np.where(backward, length - offsets, offsets), 0.0, length)
        point = np.searchsorted(self._chainage, self._chainage[first] + along, side="right") - 1
        point = np.minimum(point, self.road_first_point[roads + 1] - 2)
        start, step = self.point_xy[point], self.point_xy[point + 1] - self.point_xy[point]
        share = (along - self.point_along[point]) / (self.point_along[point + 1] - self.point_along[point])
        return start + share[..., None] * step, (bearing_of(step) + 180.0 * backward) % 360.0

    def to_bytes(self) -> bytes:
        """The contents of a `.roadnet` file, which `roadnets.from_bytes` reads."""
        from roadnets.storage import pieces_of

        return b"".join(pieces_of(self))

    def __reduce__(self) -> tuple[Any, ...]:
        """Keep the arrays read-only in another process, where writable ones would recompile the kernels."""
        from roadnets.storage import from_bytes

        return from_bytes, (self.to_bytes(),)

    @cached_property
    def _labels(self) -> np.ndarray:
        return np.array(self.way_labels, dtype=object)

    @cached_property
    def _chainage(self) -> Floats:
        """Each point's distance along all roads laid end to end, a metre apart."""
        road_start = np.cumsum(self.road_length + 1.0) - self.road_length
        return road_start.repeat(np.diff(self.road_first_point)) + self.point_along


def end_points(first_point: Ints) -> Ints:
    """The first and the last point of each line in turn."""
    return np.column_stack([first_point[:-1], first_point[1:] - 1]).ravel()


def bearing_of(steps: Floats) -> Floats:
    """Degrees clockwise from the y axis, within ±180, of (..., 2) steps."""
    return np.degrees(np.arctan2(steps[..., 0], steps[..., 1]))
