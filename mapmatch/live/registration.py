"""Lay a short dead-reckoned path on the matched route, to learn where it ends and which way it points.

One least-squares fit serves every shape of road. A straight fixes the heading and the place across the road;
a turn, however slight, also fixes the place along it. The covariance says which of them were seen.
"""

from typing import NamedTuple

import numpy as np

from roadnets.arrays import Bools, Floats

ROAD_SIGMA_M, ROAD_MEMORY_M = 0.5, 30.0  # how a car strays from its lane as the map has it, and for how far
WORST_MISFIT_M = 1.5  # the mean; beyond this the path has another shape than the road
LEAST_OVERLAP = 0.6
_VAGUE_M, _VAGUE_RADIANS = 30.0, 0.3  # what is assumed of the unknowns that the shape does not show
_STEPS = 3


class Line(NamedTuple):
    """A route's straight segments. Points are complex numbers: metres east, and north."""

    start: np.ndarray
    end: np.ndarray
    two_way: Bools


class Lane(NamedTuple):
    """How far right of a two-way road's centre the car keeps."""

    offset_m: float
    sigma_m: float


class Fit(NamedTuple):
    place: complex  # of the path's end
    covariance: Floats  # 2 x 2, of that place
    turn_deg: float  # clockwise, from the path as it was given
    turn_sigma_deg: float
    centre: complex  # the nearest point of the centre line
    right: complex  # the unit step to the right there; 0 on a one-way road


def register(path: np.ndarray, line: Line, lane: Lane) -> Fit | None:
    """None if the path does not fit the route."""
    steps = np.gradient(path)
    share = np.abs(steps) / ROAD_MEMORY_M  # of an independent measurement, for each point
    prior = np.array([_VAGUE_M, _VAGUE_M, _VAGUE_RADIANS, lane.sigma_m]) ** -2.0
    unknowns = np.zeros(4)  # east, north, anticlockwise turn about the end, and the lane's error
    for step in range(_STEPS):
        turn, end = np.exp(1j * unknowns[2]), path[-1] + complex(*unknowns[:2])
        arms = (path - path[-1]) * turn
        feet, right, two_way, beside = _find_feet(end + arms, steps * turn, line)
        if beside.mean() < LEAST_OVERLAP or not beside[-4:].any():
            return None
        misfit = _dot(end + arms - feet, right) - two_way * (lane.offset_m + unknowns[3])
        # Cars cut corners, so once the path lies on the route, points that still miss it count for little.
        weights = beside * share / (ROAD_SIGMA_M**2 + (misfit**2 if step else 0.0))
        slopes = np.array([right.real, right.imag, _dot(1j * arms, right), -1.0 * two_way])
        covariance = np.linalg.inv((slopes * weights) @ slopes.T + np.diag(prior))
        change = -covariance @ (slopes @ (weights * misfit) + prior * unknowns)
        unknowns += change
    left_over = np.abs(misfit + change @ slopes)[beside].mean()
    if not left_over < WORST_MISFIT_M:
        return None
    covariance *= 1 + (left_over / ROAD_SIGMA_M) ** 2
    turn_deg, turn_sigma_deg = np.degrees([-unknowns[2], np.sqrt(covariance[2, 2])])
    place = path[-1] + complex(*unknowns[:2])
    return Fit(place, covariance[:2, :2], turn_deg, turn_sigma_deg, feet[-1], right[-1] * two_way[-1])


def _find_feet(
    points: np.ndarray, steps: np.ndarray, line: Line
) -> tuple[np.ndarray, np.ndarray, Bools, Bools]:
    """On the nearest segment that runs the same way. The last array is false past either end of the route."""
    length = np.abs(line.end - line.start)
    ahead = (line.end - line.start) / length
    seen = (points[:, None] - line.start) * ahead.conj()
    overhang = seen.real - seen.real.clip(0, length)
    same_way = _dot(steps[:, None], ahead) > 0.5 * np.abs(steps)[:, None]
    rows, nearest = (
        np.arange(len(points)),
        np.where(same_way, overhang**2 + seen.imag**2, np.inf).argmin(axis=1),
    )
    beside = same_way[rows, nearest] & (np.abs(overhang[rows, nearest]) < 3.0)
    feet = line.start[nearest] + seen.real[rows, nearest] * ahead[nearest]
    return feet, -1j * ahead[nearest], line.two_way[nearest], beside


def _dot(a: np.ndarray, b: np.ndarray) -> Floats:
    return (a * b.conj()).real
