"""Confident matches as corrections for the GPS/DR filter."""

import math
from dataclasses import dataclass, field

import numpy as np

from mapmatch.fusion.live import Estimate, Filter
from mapmatch.live.registration import Fit, Lane, Line, register
from mapmatch.matching.result import MatchResult
from roadnets.network import Network

STRETCH_M = 160.0  # a new one starts at each half, so that every turn lies well inside one
STEP_M = 4.0
CONFIDENT = 0.9
LANE_M = 1.75  # half of a usual lane
WANDER_M = 1.5  # an error that successive stretches share: another lane, or a shifted map
LEAST_TURN_SIGMA_DEG = 0.3
MOST_SIGMA_M = 12.0  # a place that is less sure than this was not really seen
SIDE_MEMORY_S, MOST_SIDE_ODDS = 80.0, 6.0
SIDES = {"right": MOST_SIDE_ODDS, "left": -MOST_SIDE_ODDS, None: 0.0}


@dataclass
class _Stretch:
    """The path that the odometer and gyro alone give, whose shape no fix and no match has bent."""

    coasting: Filter
    start_time: float
    start_m: float
    lonlat: list[tuple[float, ...]] = field(default_factory=list)


class Feedback:
    def __init__(self, network: Network, driving_side: str | None) -> None:
        self._network = network
        self._stretches: list[_Stretch] = []
        self._driven_m = self._noted_m = 0.0
        self._learns_side, self._side_seen_at = driving_side is None, -math.inf
        self._side_odds = SIDES[driving_side]  # half of the log odds that traffic keeps right

    def predict(self, seconds: float, wheel_speed: float, yaw_rate: float) -> None:
        for stretch in self._stretches:
            stretch.coasting.predict(seconds, wheel_speed, yaw_rate)
        if not self._stretches:
            return
        if math.isnan(wheel_speed):  # the filter holds the last reading
            wheel_speed = np.nan_to_num(self._stretches[-1].coasting.estimate.speed)
        self._driven_m += abs(wheel_speed) * seconds
        if self._driven_m >= self._noted_m + STEP_M:
            self._noted_m = self._driven_m
            for stretch in self._stretches:
                stretch.lonlat.append(stretch.coasting.estimate[:2])
            if self._driven_m > self._stretches[0].start_m + 2 * STRETCH_M:
                del self._stretches[0]

    def correct(
        self, aided: Filter, recent: MatchResult, time: float, unaided: Estimate | None
    ) -> bool | None:
        """Whether the filter believed the map; None if the map had nothing to say.

        unaided: the estimate that has never seen the map, if it has just had a fix.
        """
        stretches, believed = self._stretches, None
        if stretches and self._driven_m >= stretches[0].start_m + STRETCH_M and _sure(recent, stretches[0]):
            stretch = stretches.pop(0)
            if fit := self._fit(stretch, recent):
                believed = self._apply(fit, stretch.coasting.estimate.heading, aided)
                if unaided and self._learns_side:
                    self._learn_side(fit, unaided, time)
        due = not stretches or self._driven_m >= stretches[-1].start_m + STRETCH_M / 2
        if due and math.isfinite(aided.estimate.heading):
            stretches.append(_Stretch(aided.copy(), time, self._driven_m))
        return believed

    def forget(self) -> None:
        self._stretches.clear()

    def _fit(self, stretch: _Stretch, recent: MatchResult) -> Fit | None:
        end = stretch.coasting.estimate
        path = self._in_plane([*stretch.lonlat[:-1], end[:2]])
        line = self._line(recent, stretch.start_time)
        if len(path) < 4 or not np.isfinite(path.sum() + end.heading) or not len(line.start):
            return None
        side = math.tanh(self._side_odds)
        return register(path, line, Lane(LANE_M * side, LANE_M * math.sqrt(1.2 - side**2)))

    def _line(self, recent: MatchResult, since: float) -> Line:
        route = recent.route
        legs = route[(route["piece"] == route["piece"][-1]) & (route["exit_time"] >= since)]
        legs["piece"] = np.arange(len(legs))  # for a line of its own
        lines = recent.lines_of(legs)
        points = self._in_plane(np.concatenate(lines))
        leg = np.arange(len(legs)).repeat([len(line) for line in lines])
        first = np.flatnonzero((leg[:-1] == leg[1:]) & (np.abs(np.diff(points)) > 0.01))
        return Line(points[first], points[first + 1], legs["two_way"][leg[first]])

    def _apply(self, fit: Fit, heading: float, aided: Filter) -> bool:
        frame = self._network.frame
        lon, lat = frame.to_lonlat(fit.place.real, fit.place.imag)[0]
        variances, axes = np.linalg.eigh(fit.covariance)
        across_m, along_m = np.sqrt(variances + WANDER_M**2)
        bearing = math.degrees(math.atan2(*axes[:, 1])) - frame.north(lon)[0]
        turn = heading + fit.turn_deg, math.hypot(fit.turn_sigma_deg, LEAST_TURN_SIGMA_DEG)
        along_m = along_m if along_m < MOST_SIGMA_M else math.inf
        # A road is believed whole or not at all.
        return (
            aided.copy().update_heading(*turn)
            and aided.update_position(lon=lon, lat=lat, heading=bearing, along_m=along_m, across_m=across_m)
            and aided.update_heading(*turn)
        )

    def _learn_side(self, fit: Fit, unaided: Estimate, time: float) -> None:
        aside_m = ((self._in_plane([unaided[:2]])[0] - fit.centre) * fit.right.conjugate()).real
        news = min(1.0, (time - self._side_seen_at) / SIDE_MEMORY_S)
        odds = self._side_odds + news * LANE_M * aside_m / (unaided.accuracy**2 + WANDER_M**2)
        self._side_odds, self._side_seen_at = min(max(odds, -MOST_SIDE_ODDS), MOST_SIDE_ODDS), time

    def _in_plane(self, lonlat: list[tuple[float, ...]] | np.ndarray) -> np.ndarray:
        return self._network.frame.to_xy(*np.transpose(lonlat)).view(np.complex128)[:, 0]


def _sure(recent: MatchResult, stretch: _Stretch) -> bool:
    confidence = recent.placed["confidence"]
    if confidence[-1] < CONFIDENT or recent.trace.time is None:
        return False
    return bool(confidence[recent.trace.time >= stretch.start_time].mean() >= CONFIDENT)
