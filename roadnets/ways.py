"""What every reader hands to the builder: polylines whose shared node ids say where they meet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roadnets.arrays import Floats, Ints, Records

OSM_CREDIT = "© OpenStreetMap contributors"
SAME_PLACE_M = 0.001


class Traits(NamedTuple):
    """All that is the same along a way, but for its id and name."""

    road_class: int
    link: bool
    speed: float
    forward: bool
    backward: bool
    tunnel: bool
    bridge: bool
    layer: int
    restricted: bool


TRAITS = np.dtype(list(zip(Traits._fields, ["u1", "?", "f8", "?", "?", "?", "?", "i1", "?"], strict=True)))


class Restriction(NamedTuple):
    from_way: int
    via_node: int
    to_way: int
    only: bool  # the turn is compulsory, not forbidden
    u_turn: bool


@dataclass(frozen=True)
class Ways:
    way_id: Ints
    name: Sequence[str]
    traits: Records
    point_count: Ints
    point_node: Ints
    points: Floats  # (points, 2) degrees or metres; NaN where an extract lacks the node
    back_way_id: Ints | None = None
    way_labels: tuple[str, ...] = ()
    signal_nodes: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    restrictions: Sequence[Restriction] = ()
    credit: str = ""

    @property
    def back_ids(self) -> Ints:
        return self.way_id if self.back_way_id is None else self.back_way_id


def place_ids(xy: ArrayLike) -> Ints:
    """One node id for each square millimetre within a frame's reach."""
    x, y = np.rint(np.asarray(xy, np.float64).reshape(-1, 2) / SAME_PLACE_M).astype(np.int64).T
    return (y << 32) + x


def number_ids(ids: Sequence[Any]) -> tuple[Ints, tuple[str, ...]]:
    """Users' ids as (`way_id`, `way_labels`): themselves if all fit in int64, or else indexes into text."""
    if all(isinstance(one, int | np.integer) and -(2**63) <= one < 2**63 for one in ids):
        return np.array(ids, np.int64), ()
    return number_texts([str(one) for one in ids])


def number_texts(texts: Sequence[str], first: Sequence[str] = ()) -> tuple[Ints, tuple[str, ...]]:
    """The place of each text among the distinct ones, and those."""
    place = {text: i for i, text in enumerate(dict.fromkeys([*first, *texts]))}
    return np.fromiter(map(place.__getitem__, texts), np.int64, len(texts)), tuple(place)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """`start`, `start + 1`, ... `count` times, for each pair in turn."""
    indexes = (starts - boundaries(counts)[:-1]).astype(np.int32).repeat(counts)
    indexes += np.arange(len(indexes), dtype=np.int32)
    return indexes


def boundaries(counts: Ints) -> Ints:
    """Where each group starts in a flat array, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
