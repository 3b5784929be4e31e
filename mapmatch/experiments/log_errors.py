"""A real log's position errors, to fit the simulator's GNSS to."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mapmatch.traces.arrow import as_column
from mapmatch.traces.numbers import read_numbers
from mapmatch.traces.trace import Trace
from roadnets.arrays import Floats
from roadnets.errors import InputError
from sim import errors_against

_LONGEST_GAP_INTERVALS = 2.5  # the reference is not interpolated across a longer one


class LogErrors(NamedTuple):
    time: Floats
    east: Floats
    north: Floats


def log_errors(
    log: Iterable[Trace], references: Iterable[Trace] | None = None
) -> tuple[LogErrors, list[str]]:
    """The errors of the log's longest trace, and notes. Without a reference, its own columns give them."""
    traces = list(log)
    trace = max(traces, key=len, default=Trace())
    if trace.time is None:
        raise InputError("it has no times. Name their column with --time-column, or give --interval-s.")
    notes = [f"Only the longest of {len(traces):,} traces was used: {trace.trace_id!r}."] * (len(traces) > 1)
    if references is not None:
        truth = _reference_at(trace.time, _reference_of(trace, list(references)))
    elif errors := _columns(trace, "err_east", "err_north"):
        return LogErrors(trace.time, *errors), notes
    elif not (truth := _columns(trace, "true_lon", "true_lat")):
        raise InputError(
            "it needs the columns true_lat and true_lon, or err_east and err_north in metres. "
            "Or give the true track with --reference FILE."
        )
    return LogErrors(trace.time, *errors_against(trace.lon, trace.lat, *truth)), notes


def _columns(trace: Trace, *names: str) -> list[Floats]:
    """All of these columns, or none."""
    own = {} if trace.extra is None else {str(name).lower(): cells for name, cells in trace.extra.items()}
    return [read_numbers(as_column(own[name])) for name in names] if own.keys() >= set(names) else []


def _reference_of(trace: Trace, references: list[Trace]) -> Trace:
    namesakes = [reference for reference in references if reference.trace_id == trace.trace_id]
    if len(namesakes or references) != 1:
        raise InputError(f"the reference must hold one trace, or one with the id {trace.trace_id!r}.")
    return (namesakes or references)[0]


def _reference_at(time: Floats, reference: Trace) -> list[Floats]:
    own_time = np.full(len(reference), np.nan) if reference.time is None else reference.time
    known = np.flatnonzero(np.isfinite(own_time + reference.lat + reference.lon))
    known_time, first = np.unique(own_time[known], return_index=True)
    if len(known_time) < 2 or not ((time >= known_time[0]) & (time <= known_time[-1])).any():
        raise InputError("the reference has no positions at its times. Give both on the same clock.")
    rows, gaps = known[first], np.diff(known_time)
    gap = gaps[(known_time.searchsorted(time) - 1).clip(0, len(gaps) - 1)]
    moments = np.where(gap > _LONGEST_GAP_INTERVALS * np.median(gaps), np.nan, time)
    axes = np.unwrap(reference.lon[rows], period=360), reference.lat[rows]
    return [np.interp(moments, known_time, axis, np.nan, np.nan) for axis in axes]
