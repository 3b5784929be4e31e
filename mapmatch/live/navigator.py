"""Live navigation: the GPS/DR filter and the online matcher, each helping the other.

Two filters get every reading and fix, and only one of them gets the map. The matcher sees the other, so that
a wrong match cannot become evidence for itself, until a long outage leaves that one too unsure to be of use.
"""

import math
from typing import Any, Literal

import numpy as np

from mapmatch.fusion.live import Estimate, Filter
from mapmatch.fusion.settings import FusionSettings
from mapmatch.fusion.table import FASTEST_TURN_DEG_PER_S, FASTEST_WHEELS_MPS
from mapmatch.live.feedback import SIDES, WANDER_M, Feedback
from mapmatch.live.online import OnlineMatcher, as_numbers, is_position
from mapmatch.live.placing import place_beside
from mapmatch.live.replaying import as_result, rows_of, usual_epochs
from mapmatch.live.updates import Update
from mapmatch.live.watching import ClockWatch, SensorWatch
from mapmatch.matching.matcher import Matcher
from mapmatch.matching.result import MatchResult
from mapmatch.traces.trace import FIX_COLUMNS, SENSORS, Trace
from mapmatch.validation import validated
from roadnets.arrays import Bools
from roadnets.errors import InputError
from roadnets.frame import EQUATOR_RADIUS_M
from roadnets.network import Network

VAGUER = 2.0  # the matcher leans on the aided filter once the other's error is this many times as large
MOST_REFUSALS = 3  # in a row, by the aided filter: of the map, or of fixes that the other believed
APART_SIGMAS = 4.0
LATEST_FIX_S = 2.0  # behind the readings; the filter has no use for an older fix


class Navigator:
    """Follows one vehicle that has a receiver, an odometer and a gyro, through tunnels too.

    roads, delay and `Matcher`'s keywords: as for `OnlineMatcher`.
    feedback: whether confident matches correct the filter.
    driving_side: learnt from the fixes if left out, which takes some minutes.
    """

    _time: float  # of the latest readings

    def __init__(
        self,
        roads: Network | Matcher,
        delay: int | None = None,
        *,
        fusion: FusionSettings | None = None,
        feedback: bool = True,
        driving_side: Literal["right", "left"] | None = None,
        **settings: Any,
    ) -> None:
        if driving_side not in SIDES:
            raise InputError(f"Navigator: `driving_side` is {driving_side!r}; give 'right' or 'left'.")
        fusion = validated(FusionSettings, fusion or {}, "Navigator: fusion")
        self._online = OnlineMatcher(roads, delay, **settings)
        self.matcher = self._online.matcher
        self._choices: dict[str, Any] = {"fusion": fusion, "feedback": feedback, "driving_side": driving_side}
        self._start_trip()

    @property
    def estimate(self) -> Estimate:
        """The car itself, in its lane or off the road, at the latest reading."""
        return self._aided.estimate

    @property
    def unaided(self) -> Estimate:
        """The same with no help from the map."""
        return self._unaided.estimate

    @property
    def recent(self) -> MatchResult | None:
        """As for `OnlineMatcher`."""
        return self._online.recent

    def sense(self, time: float, wheel_speed: float | None = None, yaw_rate: float | None = None) -> None:
        """Take the odometer's and gyro's means since their last readings. A late reading is ignored."""
        time, wheel_speed, yaw_rate = as_numbers(time, wheel_speed, yaw_rate)
        if self._clock.was_set_back(time, self._time):
            self._time = -math.inf
        if not self._time <= time < math.inf:
            return
        if abs(wheel_speed) <= FASTEST_WHEELS_MPS:
            self._wheel_speed = wheel_speed
        if abs(yaw_rate) <= FASTEST_TURN_DEG_PER_S:
            self._yaw_rate = yaw_rate
        if time > self._time:
            self._predict(time)

    def update(
        self,
        time: float,
        lat: float | None = None,
        lon: float | None = None,
        heading: float | None = None,
        speed: float | None = None,
        *,
        accuracy: float | None = None,
        wheel_speed: float | None = None,
        yaw_rate: float | None = None,
    ) -> Update:
        """Take a fix, and any readings of the same moment, and match. In an outage, give no position."""
        time, lat, lon, heading, speed, accuracy = as_numbers(time, lat, lon, heading, speed, accuracy)
        self.sense(time, wheel_speed, yaw_rate)
        has_fix = is_position(lat, lon)
        believed = has_fix and self._take_fix(time, lat, lon, heading, speed, accuracy)
        seen = self._seen_by_matcher()
        if math.isnan(seen.lat) or not self._time - LATEST_FIX_S <= time <= self._time:
            self._matched = (time, lat, lon, heading, speed, accuracy, False)
            return self._online.update(time, lat, lon, heading, speed, accuracy=accuracy)
        if believed and math.isnan(seen.heading):
            seen = seen._replace(heading=heading, speed=speed)
        seen = _moved(seen, time - self._time)
        self._matched = (time, seen.lat, seen.lon, seen.heading, seen.speed, seen.accuracy, not believed)
        update = self._online.update(*self._matched[:5], accuracy=seen.accuracy, dead_reckoned=not believed)
        recent = self._online.recent
        if not (self._choices["feedback"] and recent and update.present.time == time):
            return update
        self._feed_back(recent, time, believed)
        if update.present.edge < 0:
            return update
        car = _moved(self.estimate, time - self._time)
        return update._replace(present=place_beside(update.present, recent, car.lon, car.lat, _reach_m(seen)))

    def finish(self) -> Update:
        """End the trip and settle all that is left. The next fix begins another."""
        self._start_trip()
        return self._online.finish()

    def replay(self, trace: Trace, epochs: Bools | None = None) -> MatchResult:
        """What would have been settled, had this log arrived in this order. It leaves any trip alone.

        The result has the rows of `epochs`: by default those with a fix, and one a second between them.
        """
        twin = Navigator(self.matcher, self._online.delay, **self._choices)
        epochs = usual_epochs(trace) if epochs is None else epochs
        updates, matched = [], []
        for row, due in zip(rows_of(trace, *SENSORS), epochs, strict=True):
            time, lat, lon, heading, speed, accuracy, wheel_speed, yaw_rate, reckoned = row
            if not due:
                twin.sense(time, wheel_speed, yaw_rate)
                continue
            fix = (math.nan, math.nan) if reckoned > 0 else (lat, lon, heading, speed)
            updates.append(
                twin.update(time, *fix, accuracy=accuracy, wheel_speed=wheel_speed, yaw_rate=yaw_rate)
            )
            matched.append(twin._matched)
        noise_m, given = twin._online.noise_m, trace.select(epochs, FIX_COLUMNS)
        given.extra = None if trace.extra is None else trace.extra[epochs].reset_index(drop=True)
        track = np.reshape(matched, (-1, 7)).T
        fused = Trace(*track[:5], accuracy=track[5], dead_reckoned=track[6], trace_id=trace.trace_id)
        return as_result(self.matcher, given, fused, [*updates, twin.finish()], noise_m)

    def _start_trip(self) -> None:
        self._unaided = Filter(self._choices["fusion"])
        self._aided = self._unaided.copy()
        self._feedback = Feedback(self.matcher.network, self._choices["driving_side"])
        self._clock, self._time = ClockWatch(), -math.inf
        self._wheel_speed = self._yaw_rate = math.nan  # read, and not yet used
        self._refused_fixes = self._refused_roads = 0
        self._sensors = SensorWatch()

    def _predict(self, time: float) -> None:
        # Where the clock starts or was set back, a long gap makes the filter start again.
        step = (
            min(time - self._time, 2 * self._unaided.settings.longest_gap_s),
            self._wheel_speed,
            self._yaw_rate,
        )
        self._time, self._wheel_speed, self._yaw_rate = time, math.nan, math.nan
        self._unaided.predict(*step)
        self._aided.predict(*step)
        self._feedback.predict(*step)
        self._sensors.add_readings(time, *step[1:])

    def _take_fix(
        self, time: float, lat: float, lon: float, heading: float, speed: float, accuracy: float
    ) -> bool:
        if not self._time - LATEST_FIX_S <= time <= self._time:
            return False
        # Receivers report a fraction of a second late.
        lon, lat = _moved(self._unaided.estimate._replace(lon=lon, lat=lat), self._time - time)[:2]
        fix = {"lon": lon, "lat": lat, "accuracy": accuracy, "heading": heading, "speed": speed}
        believed = self._unaided.update(**fix)
        self._refused_fixes = 0 if self._aided.update(**fix) else self._refused_fixes + believed
        self._sensors.add_fix(lat, lon)
        return believed

    def _seen_by_matcher(self) -> Estimate:
        unaided, aided = self._unaided.estimate, self._aided.estimate
        if not unaided.accuracy > VAGUER * aided.accuracy or math.isnan(aided.heading):
            return unaided
        kept = (VAGUER * aided.accuracy / unaided.accuracy) ** 2
        return aided._replace(
            lon=aided.lon + kept * math.remainder(unaided.lon - aided.lon, 360),
            lat=aided.lat + kept * (unaided.lat - aided.lat),
            accuracy=VAGUER * aided.accuracy,
        )

    def _feed_back(self, recent: MatchResult, time: float, has_fix: bool) -> None:
        unaided = self._unaided.estimate
        believed = self._feedback.correct(self._aided, recent, time, unaided if has_fix else None)
        if believed is not None:
            self._refused_roads = 0 if believed else self._refused_roads + 1
        strayed = _metres_between(self._aided.estimate, unaided) > _reach_m(unaided)
        if strayed or max(self._refused_fixes, self._refused_roads) >= MOST_REFUSALS:
            self._aided, self._refused_fixes, self._refused_roads = self._unaided.copy(), 0, 0
            self._feedback.forget()


def _moved(estimate: Estimate, seconds: float) -> Estimate:
    """Straight on, or back."""
    if not seconds or math.isnan(estimate.heading + estimate.speed):
        return estimate
    degrees, heading = (
        math.degrees(estimate.speed * seconds / EQUATOR_RADIUS_M),
        math.radians(estimate.heading),
    )
    east = degrees * math.sin(heading) / math.cos(math.radians(estimate.lat))
    return estimate._replace(lon=estimate.lon + east, lat=estimate.lat + degrees * math.cos(heading))


def _reach_m(estimate: Estimate) -> float:
    """How far from an estimate the car may be on the map, which has errors of its own."""
    return APART_SIGMAS * math.hypot(estimate.accuracy, WANDER_M)


def _metres_between(a: Estimate, b: Estimate) -> float:
    east = math.remainder(a.lon - b.lon, 360) * math.cos(math.radians(a.lat))
    return EQUATOR_RADIUS_M * math.radians(math.hypot(east, a.lat - b.lat))
