"""When a car is where: its speed along the path, within the limits of the road and of its tyres."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roadnets.arrays import Floats
from roadnets.jit import inline, kernel
from sim.path import BEARING, TRAVELLED, point_in_span, smooth_path, value_by_edge
from sim.route import Route
from sim.settings import DriveSettings

# The columns of a schedule, which has one row for each knot of the path.
SPEED, ARRIVE, LEAVE = range(3)

TRAFFIC_CHANGES_M = 200.0  # the distance over which the cruising speed changes
ONE_JUNCTION_M = 50.0  # signals this close to the one before turn green with it
STOP_LINE_M = 5.0  # how far before a signal a car waits
CRAWL_MPS = 0.1
FASTEST_TURN = 1.0  # radians a second


class States(NamedTuple):
    """The car at a series of moments, in the network's plane."""

    x: Floats
    y: Floats
    bearing: Floats  # radians clockwise from the plane's y axis, never wrapped
    speed: Floats
    travelled: Floats
    along: Floats


@dataclass(frozen=True, eq=False)
class Motion:
    """A car's whole movement. It starts and ends at rest, and accelerates evenly between knots."""

    route: Route
    knots: Floats
    knot_along: Floats
    schedule: Floats

    @property
    def duration_s(self) -> float:
        return float(self.schedule[-1, LEAVE])

    def at(self, seconds: Floats) -> States:
        """The states at ascending times since the start. After the end the car stays parked."""
        return States(*_states_at(self.knots, self.schedule, self.knot_along[1], seconds))


def plan_motion(route: Route, settings: DriveSettings, random: np.random.Generator) -> Motion:
    knots, along = smooth_path(route, settings)
    cruise = value_by_edge(route.edge_along, route.network.road_speed[route.edges >> 1], along)
    cruise *= _speed_factors(along, settings, random)
    limits = settings.acceleration_mps2, settings.braking_mps2, settings.cornering_mps2
    return Motion(
        route, knots, along, _schedule(knots, cruise, _waits(route, along, settings, random), *limits)
    )


def _speed_factors(along: Floats, settings: DriveSettings, random: np.random.Generator) -> Floats:
    """The driver's own pace, times that of the traffic."""
    places = np.arange(0.0, along[-1] + TRAFFIC_CHANGES_M, TRAFFIC_CHANGES_M)
    spread = settings.speed_spread * random.standard_normal(len(places) + 1)
    return np.interp(along, places, settings.speed_factor * np.exp(spread[0] + spread[1:]))


def _waits(route: Route, along: Floats, settings: DriveSettings, random: np.random.Generator) -> Floats:
    """Seconds spent standing at each knot."""
    stops, previous = [], -math.inf
    for signal in route.centre_line[2].tolist():
        if signal - previous > ONE_JUNCTION_M:
            previous = signal
            if random.random() < settings.red_light_share:
                stops.append((signal - STOP_LINE_M, _draw(settings.red_light_s, random)))
    for _ in range(settings.parking_stops):
        stops.append((_draw((0, route.length), random), _draw(settings.parking_s, random)))
    waits, step_m = np.zeros(len(along)), float(along[1])
    waits[0], waits[-1] = settings.parked_before_s, settings.parked_after_s
    for place, seconds in stops:
        # A car must move between two stops, so only every other knot can be one, and none next to an end.
        knot = 2 * max(0, int(place / step_m / 2))
        waits[-1 if knot >= len(along) - 2 else knot] += seconds
    return waits


def _draw(span: tuple[float, float], random: np.random.Generator) -> float:
    """`random.uniform` at a tenth of its cost."""
    return span[0] + (span[1] - span[0]) * random.random()


@kernel
def _schedule(
    knots: Floats, cruise: Floats, waits: Floats, acceleration: float, braking: float, cornering: float
) -> Floats:
    count = len(knots)
    squared = cruise * cruise
    squared[0] = squared[-1] = 0.0
    for i in range(count - 1):
        length = _span_length(knots, i)
        radius = length / (abs(knots[i + 1, BEARING] - knots[i, BEARING]) + 1e-12)
        in_bend = max(radius * min(cornering, FASTEST_TURN**2 * radius), CRAWL_MPS**2)
        squared[i] = 0.0 if waits[i] > 0 else min(squared[i], in_bend)
        squared[i + 1] = min(squared[i + 1], in_bend, squared[i] + 2 * acceleration * length)
    for i in range(count - 2, -1, -1):
        squared[i] = min(squared[i], squared[i + 1] + 2 * braking * _span_length(knots, i))
    schedule, clock = np.empty((count, 3)), 0.0
    for i in range(count):
        schedule[i, SPEED] = math.sqrt(squared[i])
        if i > 0:
            clock += 2 * _span_length(knots, i - 1) / (schedule[i - 1, SPEED] + schedule[i, SPEED])
        schedule[i, ARRIVE], schedule[i, LEAVE] = clock, clock + waits[i]
        clock += waits[i]
    return schedule


@inline
def _span_length(knots: Floats, span: int) -> float:
    return max(knots[span + 1, TRAVELLED] - knots[span, TRAVELLED], 1e-9)


@kernel
def _states_at(knots: Floats, schedule: Floats, step_m: float, seconds: Floats) -> Floats:
    states, span = np.empty((6, len(seconds))), 0
    for i, now in enumerate(seconds):
        while span < len(knots) - 2 and schedule[span + 1, ARRIVE] <= now:
            span += 1
        first, last = schedule[span, SPEED], schedule[span + 1, SPEED]
        time_share = (now - schedule[span, LEAVE]) / (schedule[span + 1, ARRIVE] - schedule[span, LEAVE])
        time_share = min(max(time_share, 0.0), 1.0)
        speed = first + time_share * (last - first)
        share = time_share * (first + speed) / (first + last)
        states[0, i], states[1, i], states[2, i], parameter = point_in_span(knots, span, share)
        states[3, i] = speed
        states[4, i] = knots[span, TRAVELLED] + share * _span_length(knots, span)
        states[5, i] = (span + parameter) * step_m
    return states
