"""The online matcher: the offline one, run on a window that follows the car."""

import math
from bisect import bisect_right
from collections import deque
from numbers import Integral
from typing import Any, NamedTuple

from mapmatch.live.limits import MOST_UNSETTLED, MOST_WAITING
from mapmatch.live.placing import place_in_time
from mapmatch.live.replaying import as_result, rows_of
from mapmatch.live.stitching import Stitcher
from mapmatch.live.updates import Leg, Place, Update
from mapmatch.live.watching import ClockWatch
from mapmatch.live.window import SURE, Window
from mapmatch.matching.fixes import LATEST_TIME
from mapmatch.matching.matcher import Matcher
from mapmatch.matching.result import MatchResult
from mapmatch.matching.status import Status
from mapmatch.traces.trace import Trace
from roadnets.errors import InputError
from roadnets.network import Network

# A fix is beyond doubt when it is sure, and the car has gone on by all of these.
HINDSIGHT_S, HINDSIGHT_M, HINDSIGHT_ROWS = 20.0, 50.0, 3


class _Waiting(NamedTuple):
    number: int
    time: float
    fault: Status | None


class OnlineMatcher:
    """Matches one vehicle's fixes as they arrive, in bounded memory and time for each.

    roads: a network, with `Matcher`'s keywords; or a `Matcher`, which any number of vehicles may share.
    delay: settle each fix once this many more have come, if it is not beyond doubt before.
    """

    def __init__(self, roads: Network | Matcher, delay: int | None = None, **settings: Any) -> None:
        if isinstance(roads, Matcher) and settings:
            raise InputError(f"OnlineMatcher: give `{next(iter(settings))}` to the Matcher itself.")
        if delay is not None and not (isinstance(delay, Integral) and 0 <= delay <= MOST_WAITING):
            raise InputError(f"OnlineMatcher: `delay` is {delay!r}; give 0 to {MOST_WAITING} whole fixes.")
        self.matcher = roads if isinstance(roads, Matcher) else Matcher(roads, **settings)
        self.delay = delay
        self._pointwise = self.matcher.settings.decoder == "pointwise"
        self._start_trip()

    @property
    def recent(self) -> MatchResult | None:
        """The present best guess for the last minute or so, settled or not. Use it before the next update."""
        return self._window.result if self._window.times else None

    @property
    def noise_m(self) -> float:
        """The position error along each axis that the last few minutes show; NaN before the first fix."""
        return self._window.noise_m

    def update(
        self,
        time: float,
        lat: float | None,
        lon: float | None,
        heading: float | None = None,
        speed: float | None = None,
        *,
        accuracy: float | None = None,
        dead_reckoned: bool = False,
    ) -> Update:
        """Take one fix, in the units of a `Trace`. None or NaN marks a missing value."""
        time, lat, lon, heading, speed, accuracy = as_numbers(time, lat, lon, heading, speed, accuracy)
        if not self._window.times and LATEST_TIME < time < math.inf:
            raise InputError(f"update: `time` is {time:.4g}; give seconds since 1970, not a smaller unit.")
        fault = _fault(time, lat, lon)
        settled: list[Place] = []
        legs: list[Leg] = []
        if fault is None and self._window.times and self._clock.was_set_back(time, self._window.times[-1]):
            settled, legs = self._settle_all()
            self._start_window()
        if fault is None and self._window.times and time <= self._window.times[-1]:
            fault = None if time == self._window.times[-1] else Status.OUTLIER
        elif fault is None:
            self._make_room()
            self._window.add((time, lat, lon, heading, speed, accuracy, bool(dead_reckoned)))
        fix = _Waiting(self._count, time, fault)
        self._count += 1
        self._waiting.append(fix)
        if fault is not Status.OUTLIER:  # a late fix does not move the car back
            self._present = self._place(fix)
        now_settled, now_legs = self._settle(
            self._sure_until(), MOST_WAITING if self.delay is None else self.delay
        )
        return Update(self._present, settled + now_settled, legs + now_legs)

    def finish(self) -> Update:
        """End the trip and settle all that is left. The next fix begins another."""
        settled, legs = self._settle_all()
        present = next((place for place in settled if place.number == self._present.number), self._present)
        self._start_trip()
        return Update(present, settled, legs)

    def replay(self, trace: Trace) -> MatchResult:
        """What would have been settled, had these fixes arrived in this order. It leaves any trip alone."""
        twin = OnlineMatcher(self.matcher, self.delay)
        rows = rows_of(trace, "time", "lat", "lon", "heading", "speed", "accuracy", "dead_reckoned")
        updates = [twin.update(*row[:5], accuracy=row[5], dead_reckoned=row[6] > 0) for row in rows]
        noise_m = twin.noise_m
        return as_result(self.matcher, trace, trace, [*updates, twin.finish()], noise_m)

    def _start_trip(self) -> None:
        self._count = 0
        self._waiting: deque[_Waiting] = deque()
        self._stitcher = Stitcher(self.matcher.network)
        self._present = Place(self.matcher, -1, math.nan, Status.NO_FIX)
        self._start_window()

    def _start_window(self) -> None:
        self._window, self._settled_time = Window(self.matcher), -math.inf
        self._clock = ClockWatch()
        self._stitcher.forget()

    def _make_room(self) -> None:
        window = self._window
        if rows := window.spare_rows(self._settled_time):
            if rows.start == 0:
                start = window.result.placed[rows.stop]
                place = window.times[rows.stop], int(start["edge"]), float(start["offset"])
                self._stitcher.cut(window.result.route, *place)
            window.drop(rows)

    def _sure_until(self) -> float:
        """The time up to which fixes can settle. Nothing later can change what lies before a sure fix."""
        times = self._window.times
        if len(times) <= HINDSIGHT_ROWS:
            return -math.inf
        first = bisect_right(times, self._settled_time)
        end = min(bisect_right(times, times[-1] - HINDSIGHT_S), len(times) - HINDSIGHT_ROWS)
        if first < end:
            if self._pointwise:  # later fixes tell only the heading
                return times[end - 1]
            placed = self._window.result.placed
            along, confidence = placed["along"].tolist(), placed["confidence"].tolist()
            for row in range(end - 1, first - 1, -1):
                if confidence[row] >= SURE and along[-1] - along[row] >= HINDSIGHT_M:
                    return times[row]
        return times[-MOST_UNSETTLED - 1] if len(times) > MOST_UNSETTLED else -math.inf

    def _settle(self, until: float, most_waiting: int) -> tuple[list[Place], list[Leg]]:
        waiting, places, before = self._waiting, [], self._settled_time
        while waiting and (len(waiting) > most_waiting or waiting[0].time <= until or waiting[0].fault):
            fix = waiting.popleft()
            places.append(self._place(fix))
            if fix.fault is None:
                self._settled_time = max(self._settled_time, fix.time)
        if self._settled_time == before:
            return places, []
        return places, self._stitcher.settle(self._window.result.route, self._settled_time)

    def _settle_all(self) -> tuple[list[Place], list[Leg]]:
        if not self._window.times:
            return self._settle(math.inf, 0)
        self._window.close()
        places, legs = self._settle(math.inf, 0)
        return places, legs + self._stitcher.settle(self._window.result.route, math.inf)

    def _place(self, fix: _Waiting) -> Place:
        times = self._window.times
        if fix.fault in (Status.NO_FIX, Status.NO_TIME) or not times or not times[0] <= fix.time <= times[-1]:
            return Place(self.matcher, fix.number, fix.time, fix.fault or Status.OUTLIER)
        place = place_in_time(self._window.result, times, fix.number, fix.time)
        place.status = fix.fault or place.status
        return place


def as_numbers(*values: Any) -> list[float]:
    try:
        return [math.nan if value is None else float(value) for value in values]
    except (TypeError, ValueError) as error:
        raise InputError(f"update: give numbers, with the time in seconds since 1970 ({error}).") from None


def is_position(lat: float, lon: float) -> bool:
    """Receivers write 0, 0 when they have none."""
    return abs(lat) <= 90 and abs(lon) <= 360 and not lat == lon == 0


def _fault(time: float, lat: float, lon: float) -> Status | None:
    if not is_position(lat, lon):
        return Status.NO_FIX
    return None if abs(time) < LATEST_TIME else Status.NO_TIME
