"""The recent fixes, which are matched again whenever one is added.

The window holds the fixes that are not yet settled, and enough settled ones to show how the car came there.
What older fixes said is carried in two ways: as the noise level, and as a hold on the edge to start from.
"""

import math
from bisect import bisect_left, bisect_right

import numpy as np

from mapmatch.live.limits import MOST_UNSETTLED
from mapmatch.matching.matcher import Matcher
from mapmatch.matching.result import MatchResult
from mapmatch.traces.trace import Trace

Fix = tuple[float, float, float, float, float, float, bool]  # the first arguments of `OnlineMatcher.update`

SHORTEST_STEP_S = 0.75  # closer fixes share their error, and are placed between their neighbours
CONTEXT_S, CONTEXT_M, CONTEXT_ROWS = 50.0, 100.0, 4  # the settled part is at least this long
MOST_CONTEXT, APPROACH_ROWS = 80, 30  # for a car that stands
CUT_S = 8.0  # the start moves on in steps, which leaves a choice of where
NOISE_ROWS = 30, 200  # the noise is carried once there are so many fixes, and remembered for so many
SURE = 0.99
HOLD = 12.0  # what it costs to start on another road, of which the dropped rows can say nothing
BETTER_FIT, LET_GO_S = 2.5, 60.0  # a held road is given up for one that fits so much better for so long


class Window:
    def __init__(self, matcher: Matcher) -> None:
        self.times: list[float] = []
        self._columns = np.empty((7, MOST_CONTEXT + MOST_UNSETTLED + 16))
        self._matcher, self._models = matcher, matcher.copy_model()
        self._model = self._models[0]
        self._end_lean = self._model["end_lean"]
        self._model["ongoing"], self._model["end_lean"] = True, 0.0
        self._models_without_past = self._models.copy()
        self._start_confidence = 1.0  # no later row is surer than the start that it was reached from
        self._start_moved, self._fitted_at = False, math.inf
        # The pointwise decoder hands back the noise that it is given, so it would never learn.
        self._carries_noise = matcher.settings.noise_m is None and matcher.settings.decoder == "route"
        self.noise_m, self._noise_rows = math.nan, 0
        self.result: MatchResult  # of these very rows, once there are any

    def add(self, fix: Fix) -> None:
        """Match again with a fix that is later than all the others."""
        times = self.times
        replaces = len(times) > 1 and times[-1] - times[-2] < SHORTEST_STEP_S
        if replaces:
            del times[-1]
        self._columns[:, len(times)] = fix
        times.append(fix[0])
        self._match()
        if not replaces and self.result.noise_m > 0:
            self._learn_noise(self.result.noise_m)

    def close(self) -> None:
        """Match as a trace that ends here."""
        self._model["ongoing"], self._model["end_lean"] = False, self._end_lean
        self._match()

    def spare_rows(self, settled_time: float) -> slice | None:
        """The rows that are no longer needed, if there are enough to be worth dropping."""
        times = self.times
        settled = bisect_right(times, settled_time)
        latest = min(bisect_right(times, settled_time - CONTEXT_S), settled - CONTEXT_ROWS)
        if (latest < 1 or times[latest] - times[0] < CUT_S) and settled <= MOST_CONTEXT:
            return None
        latest, along = max(latest, 1), self.result.placed["along"].tolist()
        while latest > 0 and along[settled - 1] - along[latest] < CONTEXT_M:
            latest -= 1
        if times[latest] - times[0] >= CUT_S:
            earliest = max(bisect_left(times, times[latest] - CUT_S / 2), 1)
            confidence = self.result.placed["confidence"]
            return slice(0, max(range(latest, earliest - 1, -1), key=confidence.item))
        return slice(APPROACH_ROWS, settled - APPROACH_ROWS) if settled > MOST_CONTEXT else None

    def drop(self, rows: slice) -> None:
        """Call `add` next, since `result` still has these rows."""
        if rows.start == 0:
            self._start_from(rows.stop)
        rest = self._columns[:, rows.stop : len(self.times)]
        self._columns[:, rows.start : rows.start + rest.shape[1]] = rest
        del self.times[rows]

    def _match(self) -> None:
        time, lat, lon, heading, speed, accuracy, dead_reckoned = self._columns[:, : len(self.times)]
        trace = Trace(time, lat, lon, heading, speed, accuracy=accuracy, dead_reckoned=dead_reckoned)
        self.result = self._matcher.match(trace, self._models)
        if self._start_moved:
            self._start_moved = False
            self._weigh_start(self._matcher.match(trace, self._models_without_past))
        if self._start_confidence < SURE:
            confidence = self.result.placed["confidence"]
            np.minimum(confidence, self._start_confidence, out=confidence)

    def _start_from(self, row: int) -> None:
        """Once a road is sure, each start is held, or the match would leap to roads that it cannot reach."""
        placed = self.result.placed
        edge, confidence = placed["edge"].item(row), placed["confidence"].item(row)
        held = edge >= 0 and (self._model["start_margin"] > 0 or confidence >= SURE)
        self._model["start_edge"], self._model["start_margin"] = edge, HOLD * held
        self._start_confidence, self._start_moved = confidence if held else 1.0, held

    def _weigh_start(self, without_past: MatchResult) -> None:
        """The same rows, matched with no held start, may confirm it or show that it was wrong."""
        agrees = without_past.edge == self.result.edge
        confirmed = without_past.placed["confidence"][agrees].max(initial=0.0)
        self._start_confidence = max(self._start_confidence, float(confirmed))
        if agrees.mean() > 0.5 or not BETTER_FIT * without_past.noise_m < self.result.noise_m:
            self._fitted_at = self.times[-1]
        elif self.times[-1] - self._fitted_at > LET_GO_S:
            self._models[:], self.result = self._models_without_past, without_past
            self._start_confidence, self._fitted_at, self._noise_rows = 1.0, math.inf, 0

    def _learn_noise(self, noise_m: float) -> None:
        self._noise_rows = min(self._noise_rows + 1, NOISE_ROWS[1])
        if self._noise_rows <= NOISE_ROWS[0]:
            self.noise_m = noise_m
            return
        self.noise_m += (noise_m - self.noise_m) / (self._noise_rows - NOISE_ROWS[0] + 1)
        if self._carries_noise:
            self._model["given_noise_m"] = self.noise_m
