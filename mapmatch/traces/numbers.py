"""Numbers as people and spreadsheets spell them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.traces.arrow import Column, as_text, flat
from roadnets.arrays import Bools, Floats

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_UNIT_AFTER = r"(?i)^([^a-z]*\d) ?(°/s|°|deg/s|rad/s|deg|km/h|kph|mph|m/s|knots|kn|kts?|m|s)$"
_NOTHING = r"(?i)^\s*(|nan?|#?n/a|null|none|nil|nat|<na>|\\n|[-–—?.]+)\s*$"
_ANGLE = re.compile(r"([NSEW-]?) ?([\d.]+)(?:[°d: ]+([\d.]+)(?:['′’: ]+([\d.]+))?)?[°'′’\"″” ]*([NSEW]?)")


def read_numbers(column: Column, decimal_comma: bool = False) -> Floats:
    """NaN for a cell that is blank, infinite or no number."""
    numbers = _cast(column)
    return (
        _cast_where_possible(_without_groups(_tidied(column), decimal_comma)) if numbers is None else numbers
    )


def read_degrees(column: Column) -> Floats:
    """Like `read_numbers`, and also 41.15N, W 8.61 and 41°09'12"N."""
    numbers = _cast(column)
    if numbers is not None:
        return numbers
    text = pc.replace_substring(_tidied(column), ",", ".")
    numbers = _cast_where_possible(text)
    rows = np.flatnonzero(np.isnan(numbers) & ~is_blank(text))
    numbers[rows] = [_angle(cell) for cell in as_text(column).take(rows).to_pylist()]
    return numbers


def is_blank(column: Column) -> Bools:
    """True where a cell is empty, or holds a word such as NULL."""
    return pc.match_substring_regex(as_text(column), _NOTHING).fill_null(True).to_numpy(zero_copy_only=False)


def with_decimal_points(column: Column) -> Column:
    return pc.replace_substring_regex(column, r"^(-?\d+),(\d+(?:[eE][+-]?\d+)?)$", r"\1.\2")


def number_type(column: Column) -> pa.DataType:
    """The type that holds a text column without loss. Ids with leading zeros or 19 digits stay text."""
    if column.null_count == len(column):
        return pa.null()
    for kind, pattern in [
        (pa.int64(), r"^(0|-?[1-9]\d{0,14})$"),
        (pa.float64(), r"^-?(0|[1-9]\d{0,14})(\.\d+([eE][+-]?\d\d?)?|[eE]-\d+)?$"),
    ]:
        if all(
            pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py()
            for part in (column[:9], column)
        ):
            return kind
    return column.type


def _cast(column: Column) -> Floats | None:
    try:
        first = column[:20].cast(pa.float64(), safe=False)  # a failure costs as much as its cells
        numbers = flat(first if len(column) <= 20 else column.cast(pa.float64(), safe=False))
    except pa.ArrowException:
        return None
    values = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.isinf(values), np.nan, values)


def _cast_where_possible(text: pa.Array) -> Floats:
    numbers = _cast(text)
    if numbers is None:
        text = pc.replace_substring_regex(text, _UNIT_AFTER, r"\1")
        text = pc.replace_substring_regex(text, r"^\(([\d.]+)\)$|^([\d.]+)-$", r"-\1\2")
        numbers = _cast(pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None))
    assert numbers is not None
    return numbers


def _tidied(column: Column) -> pa.Array:
    text = as_text(column)
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–]", "-")
    return pc.ascii_trim(text, " \t'")


def _without_groups(text: pa.Array, decimal_comma: bool) -> pa.Array:
    """Remove thousands separators. Whether 1,234 has one depends on the file's decimal mark."""
    group, mark = (r"\.", ",") if decimal_comma else (",", r"\.")
    grouped = pc.match_substring_regex(
        text, rf"^-?[1-9]\d{{0,2}}((([ ']|{group})\d{{3}})+({mark}\d+)?|([.,]\d{{3}}){{2,}})$"
    )
    if pc.any(grouped).as_py():
        ungrouped = pc.replace_substring_regex(text, f"[ ']|{group}", "")
        repeated = pc.greater(pc.count_substring_regex(ungrouped, mark), 1)
        ungrouped = pc.if_else(repeated, pc.replace_substring_regex(ungrouped, mark, ""), ungrouped)
        text = pc.if_else(grouped, ungrouped, text)
    return pc.replace_substring(text, ",", ".")


def _angle(cell: str) -> float:
    match = _ANGLE.fullmatch(cell.strip().upper().replace(",", ".").replace("º", "°"))
    if match is None:
        return np.nan
    before, *parts, after = match.groups()
    try:
        degrees, minutes, seconds = (float(part or 0) for part in parts)
    except ValueError:
        return np.nan
    if minutes >= 60 or seconds > 60:
        return np.nan
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if {before, after} & {"S", "W", "-"} else 1)
