"""The work on one chunk of a log, which may be done on another machine."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.batch.feeding import Feed, unmatched
from mapmatch.matching.matcher import Matcher
from mapmatch.matching.result import MatchResult
from mapmatch.outputs.results import Tables
from mapmatch.traces.arrow import as_column, beside, flat, labels
from mapmatch.traces.fixes import Fixes
from roadnets.errors import InputError


class Chunk(NamedTuple):
    file: str
    fixes: Fixes
    own: pa.Table  # the user's columns
    names_file: bool
    formats: tuple[str, ...]
    feed: Feed


@dataclass
class Matched:
    file: str
    tables: Tables
    results: list[MatchResult]
    failures: dict[int, str]  # by the number of the result
    placed: list[int]  # fixes of each result

    def __getstate__(self) -> dict[str, Any]:
        """The matcher stays behind; the receiver has its own."""
        for result in self.results:
            del result.matcher
        return vars(self)


def match_chunk(matcher: Matcher, chunk: Chunk) -> Matched:
    fixes = chunk.fixes
    results, failures = [], {}
    for number, trace in enumerate(fixes.traces()):
        try:
            results.append(chunk.feed.match(matcher, trace))
        except Exception as error:  # one bad trace never ends a batch
            failures[number] = str(error) if isinstance(error, InputError) else repr(error)
            results.append(unmatched(matcher, trace))
    tables = Tables.of(results, chunk.formats)
    is_placed = np.asarray(tables.points["way_id"].is_valid())
    placed = np.add.reduceat(is_placed, fixes.bounds[:-1], dtype=np.int64).tolist()
    tables = tables._replace(points=_in_input_order(tables.points, fixes, failures))
    if chunk.names_file:
        tables = Tables(
            *(t.append_column("source_file", labels([chunk.file], np.zeros(len(t), int))) for t in tables)
        )
    return Matched(
        chunk.file, tables._replace(points=beside(tables.points, chunk.own)), results, failures, placed
    )


def _in_input_order(points: pa.Table, fixes: Fixes, failures: dict[int, str]) -> pa.Table:
    position = np.empty_like(fixes.order)
    position[fixes.order] = np.arange(len(position))
    if (np.diff(position) != 1).any():
        points = points.take(position)
    columns = dict(zip(points.column_names, points.columns, strict=True)) | {"reason": fixes.problems}
    if failures:
        trip = np.searchsorted(fixes.bounds, position, "right") - 1
        failure = pa.array(map(failures.get, range(len(fixes.trace_ids))), pa.string()).take(trip)
        status = pc.if_else(failure.is_valid(), "failed", flat(points["status"]).cast(pa.string()))
        columns |= {"status": status.dictionary_encode(), "reason": pc.coalesce(failure, fixes.problems)}
    columns |= {
        name: as_column(fixes.values[name]) for name in ("time", "lat", "lon") if name in fixes.values
    }
    return pa.table(columns)
