"""Successive rows of a log that hold whole traces: as columns in the file's order, and as trips."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from mapmatch.traces.dates import DAY_S
from mapmatch.traces.layout import Layout
from mapmatch.traces.trace import Trace
from mapmatch.traces.trips import number_trips
from roadnets.arrays import Floats, Ints


@dataclass
class Fixes:
    """`order[bounds[i]:bounds[i + 1]]` are the rows of the i-th trip, in the file's order."""

    table: pa.Table  # as the file has it
    values: dict[str, Floats]
    problems: pa.Array
    order: Ints
    bounds: Ints
    trace_ids: list[str]
    trips: list[int]

    @classmethod
    def of(cls, table: pa.Table, layout: Layout, name_of: Callable[[str], str], stop_s: float) -> "Fixes":
        values = layout.read(table)
        problems = layout.problems(table, values)
        keys = layout.keys(table).dictionary_encode()
        trace = keys.indices.to_numpy()
        order = np.argsort(trace, kind="stable")
        trace = trace[order]
        bounds = _bounds(trace)
        if "time" not in values and layout.interval_s:
            values["time"] = np.empty(len(order))
            values["time"][order] = (np.arange(len(order)) - bounds[trace]) * layout.interval_s
        elif layout.clock and layout.clock.unit == "text":
            values["time"][order] = _past_midnight(values["time"][order], bounds[trace])
        needed: dict[str, Floats] = {
            name: values[name][order] for name in ("time", "lat", "lon", "wheel_speed") if name in values
        }
        trip = number_trips(needed, bounds, stop_s)
        if trip.any():
            by_trip = np.lexsort((trip, trace))
            order, trip = order[by_trip], trip[by_trip]
            bounds = _bounds(trace.astype(np.int64) << 32 | trip)
        ids = [name_of(key) for key in keys.dictionary.to_pylist()]
        trace_ids = [ids[number] for number in trace[bounds[:-1]].tolist()]
        return cls(table, values, problems, order, bounds, trace_ids, number_repeats(trace_ids, {}))

    def __len__(self) -> int:
        return len(self.order)

    def traces(self, extra: pa.Table | None = None) -> list[Trace]:
        """A `Trace` for each trip, with arrays of its own and without the sensors that it never has."""
        known = {
            name: np.logical_or.reduceat(np.isfinite(values)[self.order], self.bounds[:-1]).tolist()
            for name, values in self.values.items()
        }
        known["lat"] = known["lon"] = [True] * len(self.trips)
        extra = None if extra is None else extra.take(self.order)
        traces = []
        for number, (first, end) in enumerate(pairwise(self.bounds.tolist())):
            rows, own = self.order[first:end], None if extra is None else extra[first:end]
            columns = {name: values[rows] for name, values in self.values.items() if known[name][number]}
            traces.append(
                Trace(**columns, trace_id=self.trace_ids[number], trip=self.trips[number], extra=own)
            )
        return traces


def number_repeats(trace_ids: list[str], counts: dict[str, int]) -> list[int]:
    """How often each id came before, here or according to `counts`, which is brought up to date."""
    numbers = []
    for trace_id in trace_ids:
        numbers.append(number := counts.get(trace_id, 0))
        counts[trace_id] = number + 1
    return numbers


def _bounds(groups: Ints) -> Ints:
    return np.concatenate(([0], np.flatnonzero(np.diff(groups)) + 1, [len(groups)]))


def _past_midnight(time: Floats, first_of_trace: Ints) -> Floats:
    """Times of day that have no date go on counting after 24:00."""
    if np.any(np.abs(time) > 2 * DAY_S):
        return time
    latest = time[np.maximum.accumulate(np.where(np.isnan(time), 0, np.arange(len(time))))]
    steps = np.diff(latest, prepend=np.nan)
    days = np.cumsum(np.where(np.abs(steps) > 0.8 * DAY_S, -np.sign(steps), 0))
    return time + DAY_S * (days - days[first_of_trace])
