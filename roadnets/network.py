"""The road network: immutable flat arrays, in ground metres.

A *road* is a stretch of one way between two nodes, with one set of attributes. Every road has two
*edges*, allowed or not: `2 * road` follows its points and `2 * road + 1` runs against them. So
`edge >> 1` is the road and `edge ^ 1` the opposite edge. An *offset* is metres from an edge's start.
A *turn* leads from one edge to another that starts where it ends, its own opposite included.
"""

from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np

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

    node_id: Ints  # int64, the source's own id

    road_first_point: Ints  # int32, one more than there are roads
    road_length: Floats  # above zero
    road_speed: Floats  # m/s: the limit, or what is usual for the class
    road_class: Ints  # uint8, a RoadClass
    road_link: Bools  # a slip road
    road_way_id: Ints  # int64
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

    def way_ids(self, edges: Ints) -> np.ndarray:
        """The id that the source gave each edge's way."""
        return self.road_way_id[edges >> 1]
