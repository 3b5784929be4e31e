"""Match many logs into one set of files. A bad file or trace is listed, and the rest go on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from mapmatch.batch.chunk import Chunk, Matched, match_chunk
from mapmatch.batch.diagnosis import likely_datum, why_unmatched
from mapmatch.batch.feeding import Feed
from mapmatch.matching.matcher import Matcher
from mapmatch.matching.result import MatchResult
from mapmatch.outputs.results import Tables, write_tables
from mapmatch.parallel import Workers
from mapmatch.progress import Report, silent
from mapmatch.traces.fixes import number_repeats
from mapmatch.traces.log import Log, shown_name
from mapmatch.traces.settings import ReadSettings
from roadnets.errors import InputError

_MOST_DIAGNOSES = 10  # each searches the whole map


class Problem(NamedTuple):
    file: str
    trace_id: str | None
    problem: str

    def __str__(self) -> str:
        trace = "" if self.trace_id is None else f", trace {self.trace_id}"
        return f"{self.file}{trace}: {self.problem}."


@dataclass
class Summary:
    files: dict[str, str] = field(default_factory=dict)  # what was understood of each
    traces: int = 0
    trips: int = 0
    rows: int = 0
    placed: int = 0
    accepted: int = 0
    route_m: float = 0.0
    breaks: int = 0  # between the pieces of a trip's route
    statuses: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)


@dataclass
class Batch:
    """files: each log with its label, as `find_files` gives them.

    on_log, on_doubt, on_result: told of each log as it is opened, of what the user should check, and of
    each trip's result.
    """

    files: dict[Path, str]
    matcher: Matcher
    feed: Feed
    reading: ReadSettings
    formats: Sequence[str] = ()
    report: Report = silent
    on_log: Callable[[Log], None] = lambda log: None
    on_doubt: Callable[[str], None] = lambda text: None
    on_result: Callable[[MatchResult], None] = lambda result: None
    summary: Summary = field(default_factory=Summary, init=False)

    def write(self, folder: Path, workers: int | None = None, cluster: str | None = None) -> Summary:
        matcher = self.matcher
        settings = matcher.settings.model_dump(exclude={"scorer"})
        remote = partial(Matcher, matcher.network, matcher.scorer, **settings)
        with Workers(remote if cluster else lambda: matcher, count=workers, cluster=cluster) as pool:
            write_tables(folder, self._tallied(pool.map(match_chunk, self._chunks())), self.formats)
        return self.summary

    def _chunks(self) -> Iterator[Chunk]:
        is_many = len(self.files) > 1
        trip_counts: dict[str, int] = {}  # a vehicle's trips go on counting in its next file
        for number, (file, label) in enumerate(self.files.items()):
            try:
                log = Log(file, self.reading, label, is_many)
                self._note(log)
                done = 0
                for fixes in log.chunks():
                    if is_many:
                        fixes.trips = number_repeats(fixes.trace_ids, trip_counts)
                    if not done and not log.layout.crs:
                        self._check_datum(log, fixes.values["lon"], fixes.values["lat"])
                    self.report("Matching", number + done / log.row_count, len(self.files))
                    yield Chunk(
                        log.name, fixes, log.own_columns(fixes), is_many, tuple(self.formats), self.feed
                    )
                    done += len(fixes)
            except InputError as error:
                name = shown_name(file)
                cause = str(error).removeprefix(f"{name}: ").rstrip(".")
                self.summary.problems.append(Problem(name, None, cause))

    def _note(self, log: Log) -> None:
        self.summary.files[log.name] = str(log).removeprefix(f"{log.name}: ")
        self.summary.traces += log.trace_count
        if log.source.damage:
            self.summary.problems.append(Problem(log.name, None, log.source.damage))
        self.on_log(log)

    def _check_datum(self, log: Log, lon: np.ndarray, lat: np.ndarray) -> None:
        if len(self.summary.files) <= _MOST_DIAGNOSES and (
            crs := likely_datum(self.matcher.network, lon, lat)
        ):
            self.on_doubt(f"{log.name}: the fixes lie at a steady offset from the roads. Try --crs {crs}.")

    def _tallied(self, chunks: Iterable[Matched]) -> Iterator[Tables]:
        summary = self.summary
        for matched in chunks:
            points = matched.tables.points
            summary.trips += len(matched.results)
            summary.rows += len(points)
            summary.placed += sum(matched.placed)
            summary.accepted += pc.sum(points["accepted"]).as_py()
            summary.route_m += pc.sum(matched.tables.routes["length_m"], min_count=0).as_py()
            summary.breaks += int(np.count_nonzero(matched.tables.routes["piece"]))
            summary.statuses.update(
                {c["values"]: c["counts"] for c in points["status"].value_counts().to_pylist()}
            )
            self._list_bad_traces(matched)
            for result in matched.results:
                result.matcher = self.matcher
                self.on_result(result)
            yield matched.tables
        if not summary.rows:
            others = f" {len(summary.problems) - 1:,} other files cannot be read either."
            raise InputError(f"{summary.problems[0]}{others if len(self.files) > 1 else ''}")
        self.report("Writing", 0, None)

    def _list_bad_traces(self, matched: Matched) -> None:
        traces = [result.trace for result in matched.results]
        accounted_for = {
            trace.trace_id for trace, placed in zip(traces, matched.placed, strict=True) if placed
        }
        for number, failure in matched.failures.items():
            self.summary.problems.append(Problem(matched.file, traces[number].trace_id, failure.rstrip(".")))
            accounted_for.add(traces[number].trace_id)
        for trace in traces:
            if trace.trace_id not in accounted_for:
                accounted_for.add(trace.trace_id)
                is_early = len(self.summary.problems) < _MOST_DIAGNOSES
                cause = why_unmatched(self.matcher.network, trace) if is_early else "no fix was placed"
                self.summary.problems.append(Problem(matched.file, trace.trace_id, cause))
