"""Which columns of a log hold its time, and how they are to be read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.traces import names
from mapmatch.traces.arrow import Column, as_text, is_text, joined
from mapmatch.traces.dates import CLOCK, DAY_S, date_order, read_dates, to_utc
from mapmatch.traces.names import Named
from mapmatch.traces.numbers import is_blank, read_numbers
from mapmatch.traces.settings import ReadSettings
from roadnets.arrays import Floats
from roadnets.errors import InputError

_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_SPREADSHEET_DAYS_TO_1970 = 25_569
_YEAR_1990, _YEAR_2100 = 6.3e8, 4.1e9
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Clock:
    """unit: one of the settings' time units, or "text", or "hhmmss" for a time of day with no colons."""

    column: str
    unit: str
    date_column: str | None = None
    date_order: str | None = None
    zone: str | None = None
    decimal_comma: bool = False
    unit_is_assumed: bool = False  # the times count from an unknown start, and nothing names their unit

    def __str__(self) -> str:
        columns = f"{self.date_column} and {self.column}" if self.date_column else self.column
        order = {"dmy": ", day first", "mdy": ", month first"}.get(self.date_order or "", "")
        if self.unit in _PER_SECOND:
            return f"{columns} in {self.unit}"
        days = " in spreadsheet days" if self.unit == "days" else ""
        return f"{columns}{days} ({self.zone or 'UTC'} unless stated{order})"

    def read(self, table: pa.Table) -> Floats:
        if self.unit in ("text", "hhmmss"):
            return read_dates(self.text(table), self.date_order, self.zone)
        column = table[self.column]
        if pa.types.is_duration(column.type):
            return read_numbers(column.cast(pa.int64())) / _PER_SECOND[column.type.unit]
        numbers = read_numbers(column, self.decimal_comma)
        if self.unit == "days":
            return to_utc(np.round((numbers - _SPREADSHEET_DAYS_TO_1970) * DAY_S, 3), self.zone)
        return numbers / _PER_SECOND[self.unit]

    def text(self, table: pa.Table) -> Column:
        column = table[self.column]
        if self.unit == "hhmmss":
            padded = pc.replace_substring_regex(joined("00000", as_text(column)), r"^0*(\d{6})\b", r"\1")
            column = pc.replace_substring_regex(padded, r"^(\d\d)(\d\d)", r"\1:\2:")
            column = pc.if_else(table[self.column].is_valid(), column, None)
        if self.date_column is None:
            return column
        day = pc.replace_substring_regex(as_text(table[self.date_column]), r"[ T]0?0:00(:[0.]+)?$", "")
        return pc.binary_join_element_wise(day, as_text(column), " ")


def find_clock(
    sample: pa.Table, parts: Callable[[], Iterator[pa.Table]], settings: ReadSettings, decimal_comma: bool
) -> Clock | None:
    """Of several time columns, the first that gives a full date. `parts` is read only to settle dates."""
    columns = sample.column_names
    found = names.chosen("time", columns, settings)
    dates = [named.column for named in names.candidates("date", columns)]
    if settings.time_column is None:
        found += [Named(name, None) for name in dates if _is_epoch(sample[name]) or _has_clock(sample[name])]
        found = [named for named in found if sample[named.column].null_count < len(sample)]
        found = found or [Named(name, None) for name in columns if _is_a_moment_for_each_row(sample[name])]
    elif len(found) == 2:
        dates, found = [found[0].column], found[1:]

    clocks, unreadable = [], []
    for named in found:
        cells = sample.filter(sample[named.column].is_valid())[:_SAMPLE_ROWS]
        cells = cells.filter(~is_blank(cells[named.column]))
        if not len(cells):
            continue
        clock = _clock_of(named, cells, dates, settings, decimal_comma)
        if clock.unit in ("text", "hhmmss") and not pa.types.is_timestamp(cells[named.column].type):
            order = settings.date_order or date_order(_texts(clock, cells, parts))
            clock = replace(clock, date_order=order)
        seconds = clock.read(cells)
        if np.isfinite(seconds).mean() < 0.5:
            unreadable.append((named.column, cells[named.column][int(np.isnan(seconds).argmax())]))
        elif _YEAR_1990 < np.nanmedian(seconds) < _YEAR_2100:
            return clock
        else:
            clocks.append(clock)
    if unreadable and not clocks:
        column, cell = unreadable[0]
        raise InputError(
            f"`{names.shortened(cell)}` in the column `{column}` is no time that mapmatch can read. "
            "Name another column with --time-column, or give --time-column none."
        )
    return clocks[0] if clocks else None


def _texts(clock: Clock, cells: pa.Table, parts: Callable[[], Iterator[pa.Table]]) -> Iterator[Column]:
    yield clock.text(cells)
    yield from map(clock.text, parts())


def _clock_of(
    named: Named, cells: pa.Table, dates: list[str], settings: ReadSettings, decimal_comma: bool
) -> Clock:
    column = cells[named.column]
    clock = Clock(named.column, "text", zone=settings.timezone, decimal_comma=decimal_comma)
    if pa.types.is_duration(column.type):
        return replace(clock, unit=column.type.unit)
    if pa.types.is_timestamp(column.type):
        return clock
    date_column = next((name for name in dates if name != named.column and _is_date(cells[name])), None)
    if _mostly(column, CLOCK):
        return replace(clock, date_column=date_column) if _mostly(column, r"^\s*\d\d?:[^/]*$") else clock
    numbers = read_numbers(column, decimal_comma)
    if np.isfinite(numbers).mean() < 0.5:
        return clock
    if settings.time_unit:
        return replace(clock, unit=settings.time_unit)
    if _mostly(column, r"^(19|20)\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d[0-5]\d(\.\d+)?$"):
        return clock
    if _mostly(column, r"^\d[.,]\d{1,6}[eE]\+?(09|1\d)$"):
        raise InputError(
            f"a spreadsheet has rounded the times in `{named.column}`, such as {column[0]}. "
            "Use the original file, or give --time-column none."
        )
    numbers = numbers[np.isfinite(numbers)]
    if date_column and not named.unit and _are_hhmmss(numbers):
        return replace(clock, unit="hhmmss", date_column=date_column)
    size = np.median(np.abs(numbers))
    for unit, per_second in _PER_SECOND.items():
        if _YEAR_1990 < size / per_second < _YEAR_2100 and (unit != "s" or named.unit in (None, "s")):
            return replace(clock, unit=unit)
    steps = np.diff(np.unique(numbers))
    if not named.unit and 30_000 < size < 70_000 and len(steps) and np.median(steps) < 0.0049:
        return replace(clock, unit="days")  # as seconds, that would be over 200 fixes in each
    return replace(clock, unit=named.unit or "s", unit_is_assumed=named.unit is None)


def _are_hhmmss(numbers: Floats) -> bool:
    return bool(
        np.all((numbers >= 0) & (numbers < 240_000) & (numbers % 100 < 60) & (numbers % 10_000 < 6000))
    )


def _is_date(column: Column) -> bool:
    return _mostly(column, r"\d[/.-] ?\d+[/.-] ?\d|[A-Za-z]{3}.*\d\d|^(19|20)\d{6}$|年")


def _is_epoch(column: Column) -> bool:
    return _mostly(column, r"^\d{10,}(\.\d+)?$|^\d{5}[.,]\d+$")


def _has_clock(column: Column) -> bool:
    return _mostly(column, CLOCK)


def _is_a_moment_for_each_row(column: Column) -> bool:
    if not pa.types.is_timestamp(column.type) and not (
        is_text(column) and _mostly(column, r"\d{4}.*" + CLOCK)
    ):
        return False
    return len(column.unique()) > 1


def _mostly(column: Column, pattern: str) -> bool:
    text = as_text(column[:_SAMPLE_ROWS]).drop_null()
    return 2 * (pc.sum(pc.match_substring_regex(text, pattern)).as_py() or 0) > len(text)
