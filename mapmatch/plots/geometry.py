"""Boxes and bundles of lines, in a network's metres."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roadnets.arrays import Bools, Floats, Ints
from roadnets.ways import boundaries, ranges


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, *points: Floats) -> "Box | None":
        """The least box that holds the finite ones of some (n, 2) arrays."""
        x, y = np.concatenate([np.empty((0, 2)), *points]).T
        if not np.isfinite(x).any():
            return None
        return cls(*(float(end.reduce(axis)) for end in (np.fmin, np.fmax) for axis in (x, y)))

    @property
    def width(self) -> float:
        return self.east - self.west

    @property
    def height(self) -> float:
        return self.north - self.south

    @property
    def span(self) -> float:
        return max(self.width, self.height)

    @property
    def centre(self) -> Floats:
        return np.array([self.west + self.east, self.south + self.north]) / 2

    def grown(self, metres: float) -> "Box":
        return Box(self.west - metres, self.south - metres, self.east + metres, self.north + metres)

    def shaped(self, aspect: float, least_span: float = 0.0) -> "Box":
        """The least box around this one that is `aspect` times as wide as it is high."""
        height = max(self.height, self.width / aspect, least_span / max(aspect, 1.0))
        half = np.array([height * aspect, height]) / 2
        return Box(*(self.centre - half).tolist(), *(self.centre + half).tolist())

    def holds(self, xy: Floats) -> Bools:
        x, y = xy[:, 0], xy[:, 1]
        return (x >= self.west) & (x <= self.east) & (y >= self.south) & (y <= self.north)


class Lines(NamedTuple):
    """Lines laid end to end. None is empty."""

    xy: Floats
    first_point: Ints  # one more than there are lines
    owner: Ints  # for each line, its trace or its road

    @classmethod
    def of(cls, lines: Sequence[Floats], owners: Sequence[int]) -> "Lines":
        counts = np.array([len(line) for line in lines], np.int32)
        xy = np.concatenate([np.empty((0, 2)), *lines])
        return cls(xy, boundaries(counts[counts > 0]), np.array(owners, np.int32)[counts > 0])

    def only(self, chosen: Bools) -> "Lines":
        counts = np.diff(self.first_point)[chosen]
        points = ranges(self.first_point[:-1][chosen], counts)
        return Lines(self.xy[points], boundaries(counts), self.owner[chosen])

    def near(self, box: Box) -> Bools:
        """The lines whose own boxes meet this one."""
        low = np.minimum.reduceat(self.xy, self.first_point[:-1])
        high = np.maximum.reduceat(self.xy, self.first_point[:-1])
        overlaps = (high >= box[:2]) & (low <= box[2:])
        return overlaps[:, 0] & overlaps[:, 1]

    def step_starts(self) -> Ints:
        """The points that have a next one on their line."""
        return np.delete(np.arange(len(self.xy)), self.first_point[1:] - 1)

    def without_repeats(self, by_owner: bool = False) -> "Lines":
        """The same picture with each step drawn once, so that its size is bounded by the network's."""
        starts = self.step_starts()
        x, y = np.rint(self.xy * 10).astype(np.int64).T
        point = np.unique((x << 32) + y, return_inverse=True)[1]
        if by_owner:
            owners = self.owner.repeat(np.diff(self.first_point))
            point = np.unique((point << 32) + owners, return_inverse=True)[1]
        one, other = point[starts], point[starts + 1]
        step = (np.minimum(one, other) << 32) + np.maximum(one, other)
        starts = np.sort(starts[np.unique(step, return_index=True)[1]])
        opens = np.flatnonzero(np.diff(starts, prepend=-2) > 1)
        counts = np.diff(opens, append=len(starts)) + 1
        owner = self.owner[np.searchsorted(self.first_point, starts[opens], side="right") - 1]
        return Lines(self.xy[ranges(starts[opens], counts)], boundaries(counts), owner)


def runs_of(flags: Bools) -> tuple[Ints, Ints]:
    """Where each run of true values starts, and where it has ended."""
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return changes[::2], changes[1::2]


def spread(values: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the values, evenly spaced."""
    return values if len(values) <= most else values[np.linspace(0, len(values) - 1, most).astype(np.intp)]
