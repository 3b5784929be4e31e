"""The matcher: a network, a scorer and a decoder, prepared once and used for any number of traces."""

import threading
from functools import partial
from os import PathLike, fspath
from typing import Any, NamedTuple

import numpy as np

from mapmatch import fusion
from mapmatch.matching.calibration import cost_table
from mapmatch.matching.fixes import LATEST_TIME, PLACED, Columns
from mapmatch.matching.model import Model
from mapmatch.matching.pipeline import NEEDS_ORDER, match_route
from mapmatch.matching.pointwise import find_candidates, place_winners
from mapmatch.matching.result import MatchResult
from mapmatch.matching.roads import Roads, prepare_roads
from mapmatch.matching.settings import MatcherSettings
from mapmatch.matching.workspace import Workspace
from mapmatch.scorers import checked_scores, find_scorer, scorer_name
from mapmatch.scorers.contract import Scorer
from mapmatch.traces.trace import Trace
from mapmatch.validation import validated
from roadnets.arrays import Floats, Ints, Records
from roadnets.errors import InputError
from roadnets.network import Network

KEPT_ROWS = 4096  # a longer trace gets a workspace of its own, which is freed afterwards
_NO_COLUMN, _NO_ORDER = np.empty(0), np.empty(0, np.int64)


class Candidates(NamedTuple):
    """One entry for each fix and allowed edge near it, grouped by fix."""

    fix: Ints  # the row of the trace
    edge: Ints
    offset: Floats
    raw_inputs: Floats  # (n, 2): D in metres, Δθ' in degrees
    inputs: Floats  # the same, scaled to the reference noise


class Matcher:
    """Keywords are the fields of `MatcherSettings`; `scorer` may also be an object. Threads may share one."""

    def __init__(
        self, network: Network, scorer: str | PathLike[str] | Scorer = "fnn", **settings: Any
    ) -> None:
        if not isinstance(network, Network):
            raise InputError(f"Matcher: give it `roadnets.load(...)`, not a {type(network).__name__}.")
        self.network = network
        self.scorer = find_scorer(scorer)
        name = fspath(scorer) if isinstance(scorer, str | PathLike) else scorer_name(self.scorer)
        self.settings = validated(MatcherSettings, {"scorer": name, **settings}, "Matcher")
        model = Model(
            given_noise_m=self.settings.noise_m or np.nan, given_radius_m=self.settings.radius_m or np.nan
        )
        self._model = model.as_record()
        self._table = cost_table(self.scorer)
        self._first_roads = prepare_roads(network, model, self.settings.rules)
        self._this_thread = threading.local()
        self._this_thread.memory = self._first_roads, Workspace.for_rows(KEPT_ROWS)
        self.shapes = self._first_roads.shapes

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, as for another process, prepares the network again."""
        return partial(Matcher, **self.settings.model_dump(exclude={"scorer"})), (self.network, self.scorer)

    def match(self, trace: Trace, model: Records | None = None) -> MatchResult:
        """Every row of the trace gets a row in the result, whatever its order or state.

        model: from `copy_model`, with what earlier fixes of a live trace have shown.
        """
        model = self._model if model is None else model
        fused, placed = _fused(trace), np.empty(len(trace), PLACED)
        columns, timed = _columns(fused)
        if self.settings.decoder == "pointwise":
            result = self._match_pointwise(trace, fused, _in_order(columns), placed)
        else:
            roads, work = self._memory(len(placed))
            legs, noise = match_route(roads, model, self._table, columns, work, placed)
            if noise == NEEDS_ORDER:
                legs, noise = match_route(roads, model, self._table, _in_order(columns), work, placed)
            result = MatchResult(self, trace, fused, placed, legs, noise)
        if not timed:
            result.route["enter_time"] = result.route["exit_time"] = _only_time(fused)
        return result

    def copy_model(self) -> Records:
        return self._model.copy()

    def candidates(self, trace: Trace) -> Candidates:
        columns = _in_order(_columns(_fused(trace))[0])
        roads, work = self._memory(len(trace))
        found, _, _ = find_candidates(roads, self._model, columns, work, np.empty(len(trace), PLACED))
        return Candidates(*(found[name].copy() for name in ("row", "edge", "offset", "raw_inputs", "inputs")))

    def _match_pointwise(self, trace: Trace, fused: Trace, columns: Columns, placed: Records) -> MatchResult:
        roads, work = self._memory(len(trace))
        found, fixes, noise = find_candidates(roads, self._model, columns, work, placed)
        inputs = found["raw_inputs" if getattr(self.scorer, "raw_inputs", False) else "inputs"]
        scores = np.array(checked_scores(self.scorer, inputs))
        legs, winners = place_winners(roads, self._table, fixes, found, scores, placed)
        result = MatchResult(self, trace, fused, placed, legs, noise)
        result.score = np.full(len(trace), np.nan)
        result.score[found["row"][winners]] = scores[winners]
        return result

    def _memory(self, rows: int) -> tuple[Roads, Workspace]:
        """Each thread searches and works in memory of its own."""
        if not hasattr(self._this_thread, "memory"):
            roads = self._first_roads._replace(graph=self._first_roads.graph.fresh_copy())
            self._this_thread.memory = roads, Workspace.for_rows(KEPT_ROWS)
        roads, kept = self._this_thread.memory
        return roads, kept if rows <= KEPT_ROWS else Workspace.for_rows(rows)


def _fused(trace: Trace) -> Trace:
    if not isinstance(trace, Trace):
        raise InputError(
            f"Matcher: give one `Trace`, not a {type(trace).__name__}. "
            "`mapmatch.read_traces` yields them from a file or a data frame."
        )
    return fusion.fuse(trace) if trace.can_dead_reckon() else trace


def _columns(trace: Trace) -> tuple[Columns, bool]:
    """The kernels' view of a trace, and whether its times tell its fixes apart."""
    time = trace.time
    if time is not None and len(time) and time[0] > LATEST_TIME and LATEST_TIME < np.median(time) < 1e20:
        raise InputError(f"Trace: `time` is {time[0]:.4g}; give seconds since 1970, not a smaller unit.")
    if time is not None and not (len(time) and time[0] < time[-1]) and not (time > _only_time(trace)).any():
        time = None
    dead_reckoned = None if trace.dead_reckoned is None else trace.dead_reckoned.astype(np.float64)
    given = time, trace.lat, trace.lon, trace.heading, trace.speed, trace.accuracy, dead_reckoned
    # The kernels take one kind of array, and a user may have replaced a column with any other.
    usable = [_NO_COLUMN if c is None else c if _is_plain(c) else np.array(c, np.float64) for c in given]
    return Columns._make([*usable, _NO_ORDER]), time is not None


def _is_plain(column: Floats) -> bool:
    return column.flags.carray and column.dtype is _NO_COLUMN.dtype


def _only_time(trace: Trace) -> float:
    """The earliest, or NaN."""
    return np.nan if trace.time is None else np.fmin.reduce(trace.time, initial=np.nan)


def _in_order(columns: Columns) -> Columns:
    return columns._replace(order=np.argsort(columns.time, kind="stable"))
