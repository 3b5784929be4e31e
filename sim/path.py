"""The smooth path of a car: a route's centre line with its corners rounded, moved into the lane.

The centre line is sampled at even steps and averaged over a moving window. That rounds any corner, however
short the segments round it, and leaves every sample tied to its own place on the centre line. The samples
are then the control points of a quadratic B-spline, whose heading never jumps.
"""

import math

import numpy as np

from roadnets.arrays import Floats
from roadnets.jit import inline, kernel
from sim.route import Route, points_at
from sim.settings import DriveSettings

# The columns of a path, which has one row for each knot of the spline.
X, Y, TANGENT_X, TANGENT_Y, BEARING, TRAVELLED = range(6)

HALF_WINDOW = 5  # samples on either side of the one being averaged
_WINDOW = 2 * HALF_WINDOW + 1
_PACE_AT_RIGHT_ANGLE = math.sqrt(0.5)  # metres of path for each metre of centre line, at the corner's tip
_SWING_SAMPLES = HALF_WINDOW  # how far from a hairpin's tip the car is furthest out


def smooth_path(route: Route, settings: DriveSettings) -> tuple[Floats, Floats]:
    """The knots of the path, and their evenly spaced distances along the route."""
    window_m = 2 * settings.corner_radius_m / _PACE_AT_RIGHT_ANGLE
    spans = max(4, math.ceil(route.length / window_m * _WINDOW))
    step_m = route.length / spans
    # Each knot lies between two control points, and each of those needs a neighbour for its direction.
    along = (np.arange(-HALF_WINDOW - 2, spans + HALF_WINDOW + 2) + 0.5) * step_m
    side = 1.0 if settings.driving_side == "right" else -1.0
    lanes = side * settings.lane_offset_m * route.network.edge_allowed[route.edges ^ 1]
    centre = points_at(*route.centre_line[:2], along)
    knots = _shape_path(centre, value_by_edge(route.edge_along, lanes, along), step_m, side)
    return knots, np.arange(spans + 1, dtype=np.float64) * step_m


@kernel
def value_by_edge(edge_along: Floats, values: Floats, along: Floats) -> Floats:
    """The value of the route's edge at each of these ascending distances."""
    found, visit = np.empty(len(along)), 0
    for i in range(len(along)):
        while visit < len(values) - 1 and edge_along[visit + 1] <= along[i]:
            visit += 1
        found[i] = values[visit]
    return found


@kernel
def _shape_path(centre: Floats, lane: Floats, step_m: float, side: float) -> Floats:
    rounded = np.empty((len(centre) - 2 * HALF_WINDOW, 3))
    for i in range(len(rounded)):
        x, y, offset = 0.0, 0.0, 0.0
        for j in range(_WINDOW):
            x, y, offset = x + centre[i + j, 0], y + centre[i + j, 1], offset + lane[i + j]
        rounded[i, 0], rounded[i, 1], rounded[i, 2] = x / _WINDOW, y / _WINDOW, offset / _WINDOW
    widened = rounded.copy()
    _swing_wide(rounded, widened, step_m, side)
    controls, knots = np.empty((len(widened) - 2, 2)), np.empty((len(widened) - 3, 6))
    for i in range(len(controls)):
        east, north = _tangent(widened, i + 1)
        sideways = widened[i + 1, 2] / max(norm(east, north), 1e-9)
        controls[i, 0] = widened[i + 1, 0] + sideways * north
        controls[i, 1] = widened[i + 1, 1] - sideways * east
    _fill_knots(controls, knots)
    return knots


@inline
def norm(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inline
def _tangent(points: Floats, i: int) -> tuple[float, float]:
    return (points[i + 1, 0] - points[i - 1, 0]) / 2, (points[i + 1, 1] - points[i - 1, 1]) / 2


@inline
def _swing_wide(rounded: Floats, widened: Floats, step_m: float, side: float) -> None:
    """Averaging pinches a hairpin to a point. Open each one until it is as round as a right angle."""
    wanted = _PACE_AT_RIGHT_ANGLE * step_m
    tip, least = -1, 0.9 * wanted
    for i in range(1, len(rounded) - 1):
        east, north = _tangent(rounded, i)
        pace = norm(east, north)
        if pace < least:
            tip, least = i, pace
        elif tip >= 0 and (pace >= 0.9 * wanted or i == len(rounded) - 2):
            _open_hairpin(rounded, widened, tip, wanted, side)
            tip, least = -1, 0.9 * wanted


@inline
def _open_hairpin(rounded: Floats, widened: Floats, tip: int, wanted: float, side: float) -> None:
    inward_x = rounded[tip + 1, 0] - 2 * rounded[tip, 0] + rounded[tip - 1, 0]
    inward_y = rounded[tip + 1, 1] - 2 * rounded[tip, 1] + rounded[tip - 1, 1]
    size = max(norm(inward_x, inward_y), 1e-9)
    across_x, across_y = side * inward_y / size, -side * inward_x / size  # the way that a U-turn crosses
    east, north = _tangent(rounded, tip)
    pace = east * across_x + north * across_y
    lane_inside = pace < -0.02 * wanted
    push = (-wanted if lane_inside else wanted) - pace
    reach = 5 * HALF_WINDOW
    for i in range(max(0, tip - reach), min(len(rounded), tip + reach + 1)):
        swing = push * (i - tip) * math.exp(-0.5 * ((i - tip) / _SWING_SAMPLES) ** 2)
        widened[i, 0] += swing * across_x
        widened[i, 1] += swing * across_y
        if lane_inside:  # keeping to the lane would tighten the turn again
            widened[i, 2] *= 1 - math.exp(-0.5 * ((i - tip) / (1.5 * _SWING_SAMPLES)) ** 2)


@inline
def turn_between(east: float, north: float, next_east: float, next_north: float) -> float:
    """Radians clockwise from one direction to the next."""
    cross, dot = north * next_east - east * next_north, east * next_east + north * next_north
    if abs(cross) < 0.02 * dot:  # most of a path is nearly straight, and atan2 is slow
        return cross / dot * (1 - (cross / dot) ** 2 / 3)
    return math.atan2(cross, dot)


@inline
def _fill_knots(controls: Floats, knots: Floats) -> None:
    last_east, last_north, last_pace, bearing, travelled = 0.0, 1.0, 0.0, 0.0, 0.0
    for i in range(len(knots)):
        east, north = controls[i + 1, 0] - controls[i, 0], controls[i + 1, 1] - controls[i, 1]
        pace = norm(east, north)
        bearing += turn_between(last_east, last_north, east, north)
        if i > 0:  # Simpson's rule
            travelled += (last_pace + 2 * norm(east + last_east, north + last_north) + pace) / 6
        knots[i, X], knots[i, Y] = controls[i, 0] + east / 2, controls[i, 1] + north / 2
        knots[i, TANGENT_X], knots[i, TANGENT_Y] = east, north
        knots[i, BEARING], knots[i, TRAVELLED] = bearing, travelled
        last_east, last_north, last_pace = east, north, pace


@inline
def point_in_span(knots: Floats, span: int, share: float) -> tuple[float, float, float, float]:
    """x, y, the unwrapped bearing and the spline's parameter, a share of the way along a span's length."""
    east, north = knots[span, TANGENT_X], knots[span, TANGENT_Y]
    more_east, more_north = knots[span + 1, TANGENT_X] - east, knots[span + 1, TANGENT_Y] - north
    pace, end_pace = norm(east, north), norm(east + more_east, north + more_north)
    pace_there = math.sqrt(pace**2 + share * (end_pace**2 - pace**2))
    u = share * (pace + end_pace) / max(pace + pace_there, 1e-12)
    x, y = knots[span, X] + u * (east + u * more_east / 2), knots[span, Y] + u * (north + u * more_north / 2)
    turned = turn_between(east, north, east + u * more_east, north + u * more_north)
    return x, y, knots[span, BEARING] + turned, u
