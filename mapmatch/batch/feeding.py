"""Give a trace to a matcher: raw or fused, whole or one fix at a time."""

from typing import NamedTuple

import numpy as np

from mapmatch import fusion, live
from mapmatch.batch.settings import MatcherSetup
from mapmatch.fusion.settings import FusionSettings
from mapmatch.matching.matcher import Matcher
from mapmatch.matching.result import MatchResult
from mapmatch.traces.trace import FIX_COLUMNS, Trace


class Feed(NamedTuple):
    setup: MatcherSetup
    fusion: FusionSettings | None = None

    def match(self, matcher: Matcher, trace: Trace) -> MatchResult:
        """The result has a row for each of the trace's."""
        has_sensors = trace.can_dead_reckon()
        fuses = has_sensors and self.setup.dead_reckoning
        if self.setup.live:
            result = self._replay(matcher, trace, fuses)
        elif fuses:
            result = matcher.match(fusion.fuse(trace, self.fusion))
        else:
            return matcher.match(trace.select(slice(None), FIX_COLUMNS) if has_sensors else trace)
        result.trace = trace
        return result

    def _replay(self, matcher: Matcher, trace: Trace, fuses: bool) -> MatchResult:
        """In order of time. Rows of sensor readings between fixes are not placed."""
        from mapmatch.live.replaying import usual_epochs

        order = np.arange(len(trace)) if trace.time is None else np.argsort(trace.time, kind="stable")
        stream = trace.select(order)
        epochs = usual_epochs(stream)
        if fuses:
            settled = live.Navigator(matcher, self.setup.delay, fusion=self.fusion).replay(stream, epochs)
        else:
            settled = live.OnlineMatcher(matcher, self.setup.delay).replay(stream.select(epochs))
        rows, result = order[epochs], unmatched(matcher, trace)
        result.placed[rows], result.score[rows] = settled.placed, settled.score
        result.route, result.noise_m = settled.route, settled.noise_m
        result.fused = Trace(trace.time, result.trace.lat, result.trace.lon, trace_id=trace.trace_id)
        result.fused.lat[rows], result.fused.lon[rows] = settled.fused.lat, settled.fused.lon
        if settled.fused.dead_reckoned is not None:
            result.fused.dead_reckoned = np.isin(np.arange(len(trace)), rows[settled.fused.dead_reckoned])
        return result


def unmatched(matcher: Matcher, trace: Trace) -> MatchResult:
    """As if no row had a position."""
    lat, lon = np.full((2, len(trace)), np.nan)
    return matcher.match(Trace(None, lat, lon, trace_id=trace.trace_id, trip=trace.trip))
