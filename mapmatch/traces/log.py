"""One log, read in bounded memory as far as its traces follow one another."""

import lzma
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.traces import names
from mapmatch.traces.arrow import is_text
from mapmatch.traces.fixes import Fixes, number_repeats
from mapmatch.traces.formats.delimited import no_positions
from mapmatch.traces.formats.opening import open_source
from mapmatch.traces.formats.shapes import with_positions
from mapmatch.traces.formats.source import LINE, PLACE_IN_LINE, PROBLEM, Source, whole
from mapmatch.traces.formats.tables import read_frame
from mapmatch.traces.layout import KEY_SEPARATOR, find_layout
from mapmatch.traces.numbers import with_decimal_points
from mapmatch.traces.settings import ReadSettings
from roadnets.arrays import Ints
from roadnets.errors import InputError

MAX_TRACE_FIXES = 50_000_000
CHUNK_ROWS = 50_000
_SAMPLE_ROWS = (100_000, 500_000)


class Log:
    """A file or a table whose layout is known. `label` names the traces that it does not name."""

    def __init__(
        self, origin: Path | Any, settings: ReadSettings, label: str, is_one_of_many: bool = False
    ) -> None:
        self.name = shown_name(origin) if isinstance(origin, Path) else "The table"
        self._label, self._is_one_of_many = label, is_one_of_many
        with naming_the_file(self.name):
            source = open_source(origin, label, settings) if isinstance(origin, Path) else read_frame(origin)
            source, sample = _sampled(source)
            if not _has_coordinates(sample, _merged(source, settings)):
                source, sample = _sampled(with_positions(source, sample))
            self.source, self._settings = source, _merged(source, settings)
            self.layout = find_layout(source, sample[: _SAMPLE_ROWS[0]], self._settings)
            if self.layout.has_untold_units and len(larger := _first_rows(source, _SAMPLE_ROWS[1])) > len(
                sample
            ):
                self.layout = find_layout(source, larger, self._settings)
            self._survey()

    def __str__(self) -> str:
        traces = f"{self.trace_count:,} trace{'s' * (self.trace_count != 1)}"
        return f"{self.name}: {self.source.kind}, {self.row_count:,} rows, {traces}; {self.layout}"

    def chunks(self) -> Iterator[Fixes]:
        with naming_the_file(self.name):
            waiting: list[pa.Table] = []
            start = end = 0
            trip_counts = dict.fromkeys(self._shared_ids, 0)
            cuts = iter(self._cuts)
            cut = next(cuts, None)
            for part in self.source.parts():
                waiting.append(part)
                end += len(part)
                while cut is not None and cut <= end:
                    rows = pa.concat_tables(waiting)
                    fixes = Fixes.of(rows[: cut - start], self.layout, self._trace_id, self._settings.stop_s)
                    for number, trace_id in enumerate(fixes.trace_ids):
                        if trace_id in trip_counts:
                            [fixes.trips[number]] = number_repeats([trace_id], trip_counts)
                    yield fixes
                    waiting, start, cut = [rows[cut - start :]], cut, next(cuts, None)
            if end != self.row_count:
                raise InputError("it changed while it was being read.")

    def own_columns(self, fixes: Fixes, *, without_sensors: bool = False) -> pa.Table:
        """The user's columns, but for those that a result repeats under the same name and unchanged."""
        layout, clock = self.layout, self.layout.clock
        repeated = {PROBLEM, LINE, PLACE_IN_LINE}
        if without_sensors:
            repeated |= {*layout.columns.values(), *[clock.column if clock else ""]}
        if not layout.crs and layout.degree_unit == "deg":
            repeated |= {
                layout.columns[role] for role in ("lat", "lon") if layout.columns[role].lower() == role
            }
        if clock and clock.unit == "s" and clock.column.lower() == "time" and not layout.interval_s:
            repeated.add(clock.column)
        if len(layout.id_columns) == 1 and (without_sensors or layout.id_columns[0].lower() == "trace_id"):
            repeated.add(layout.id_columns[0])
        own = fixes.table.select([name for name in fixes.table.column_names if name not in repeated])
        if layout.decimal_comma and own.num_columns:
            own = pa.table(
                [with_decimal_points(c) if is_text(c) else c for c in own.columns], own.column_names
            )
        return own

    def _survey(self) -> None:
        """Find each trace's first and last row, and so the rows at which no trace is under way."""
        spans, self.row_count = [], 0
        for part in self.source.parts():
            runs = pc.run_end_encode(self.layout.keys(part))
            ends = self.row_count + runs.run_ends.to_numpy().astype(np.int64)
            starts = np.append(self.row_count, ends)[:-1]
            spans.append(_merged_spans(runs.values, starts, ends, ends - starts))
            self.row_count += len(part)
        keys, *columns = zip(*spans, strict=True)
        keys, starts, ends, sizes = _merged_spans(pa.concat_arrays(keys), *map(np.concatenate, columns))
        if sizes.max() > MAX_TRACE_FIXES:
            raise InputError(
                f"one trace has {sizes.max():,} fixes; the limit is {MAX_TRACE_FIXES:,}. "
                "Name the column that tells vehicles apart with --id-column."
            )
        self.trace_count = len(keys)
        reach = np.maximum.accumulate(ends)
        free = np.append(starts[1:][starts[1:] >= reach[:-1]], self.row_count)
        self._cuts = free[np.append(np.diff(free // CHUNK_ROWS, prepend=0)[:-1] > 0, True)].tolist()
        self._choose_ids(pc.split_pattern(keys, KEY_SEPARATOR))

    def _choose_ids(self, keys: pa.ListArray) -> None:
        """A trip's id serves alone unless several vehicles use it. Lines may share an id."""
        count = len(self.layout.id_columns)
        self._id_parts, self._shared_ids = slice(count), []
        if count == 2 and self._settings.id_column is None:
            trips = pc.list_element(keys, 1).unique()
            if len(trips) == len(keys) and trips.index("").as_py() < 0:
                self._id_parts = slice(1, 2)
        elif count == 1:
            ids, uses = pc.list_element(keys, 0).value_counts().flatten()
            self._shared_ids = [self._trace_id(key) for key in ids.filter(pc.greater(uses, 1)).to_pylist()]

    def _trace_id(self, key: str) -> str:
        parts = key.split(KEY_SEPARATOR)
        if not self.layout.id_columns:
            return f"{self._label}/{int(key) + 1}" if key and self.trace_count > 1 else self._label
        name = "/".join(parts[self._id_parts])
        if self.source.has_labels and self._is_one_of_many:
            return self._label if self.trace_count == 1 else f"{self._label}/{name}"
        return name[1:] if re.match(r"'\s*[=+\-@]", name) else name  # undo the guard against formulas


@contextmanager
def naming_the_file(name: str) -> Iterator[None]:
    """Whatever goes wrong in reading a file becomes an InputError that starts with its name."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "one")
        raise InputError(
            f"{name}: not all of it is text in {encoding}. Name another, as in --encoding cp1252."
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, pa.ArrowException) as error:
        cause = str(getattr(error, "strerror", None) or error).strip().split("\n")[0].rstrip(".")
        raise InputError(f"{name}: it cannot be read: {cause}.") from None


def shown_name(file: str | Path) -> str:
    """A path as text that can be written anywhere, even if its bytes are not UTF-8."""
    return os.fsencode(file).decode(errors="replace")


def _merged(source: Source, settings: ReadSettings) -> ReadSettings:
    given = settings.model_dump(exclude_unset=True, exclude_none=True)
    return settings.model_copy(update=source.settings | given)


def _sampled(source: Source) -> tuple[Source, pa.Table]:
    """The first part. A source that has no other is kept in memory."""
    first, *second = list(islice(filter(len, source.parts()), 2)) or [None]
    if first is None:
        raise InputError("it has no rows.")
    return (source if second else replace(source, parts=whole(first))), first


def _first_rows(source: Source, count: int) -> pa.Table:
    parts = []
    for part in source.parts():
        parts.append(part)
        if sum(map(len, parts)) >= count:
            break
    return pa.concat_tables(parts)[:count]


def _has_coordinates(sample: pa.Table, settings: ReadSettings) -> bool:
    """False if the positions share one column."""
    columns = sample.column_names
    has_shapes = bool(names.candidates("geometry", columns) or names.candidates("pair", columns))
    found = [names.chosen(role, columns, settings) for role in ("lat", "lon")]
    if all(found):
        return not (has_shapes and settings.lat_column is None and len(names.plain(found[0][0].column)) == 1)
    if not has_shapes:
        raise no_positions(columns)
    return False


def _merged_spans(keys: pa.Array, starts: Ints, ends: Ints, sizes: Ints) -> tuple[pa.Array, Ints, Ints, Ints]:
    """One span for each key, in the order in which they start."""
    encoded = keys.dictionary_encode()
    group, count = encoded.indices.to_numpy(), len(encoded.dictionary)
    first, last = np.full(count, np.iinfo(np.int64).max), np.zeros(count, np.int64)
    np.minimum.at(first, group, starts)
    np.maximum.at(last, group, ends)
    return encoded.dictionary, first, last, np.bincount(group, sizes, count).astype(np.int64)
