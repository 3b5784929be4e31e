"""CSV and its relatives. Every cell stays text, so that nothing is lost before its meaning is known."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from mapmatch.traces import names
from mapmatch.traces.arrow import joined
from mapmatch.traces.formats.source import PROBLEM, Source
from mapmatch.traces.formats.text import MAX_LINE_CHARACTERS, TextFile
from mapmatch.traces.settings import ReadSettings
from roadnets.errors import InputError

MAX_COLUMNS = 10_000
_HEADER_WITHIN_LINES = 200
_SEPARATORS = ",;\t| "
_NUMBER = r"\s*-?\d+[.,]?\d*\s*"
# An id, a time, a number that no latitude reaches, and one that a latitude does.
_T_DRIVE = re.compile(
    r'[^,;\t]+([,;\t])[^,;\t]*:\d\d"?\1"?-?(9\d|1[0-7]\d)[.,]\d+"?\1"?-?[1-8]?\d[.,]\d+"?\s*'
)
_CABSPOTTING = re.compile(r"(-?[\d.]+ ){2}[01] \d{10}\s*")


@dataclass(frozen=True)
class Dialect:
    separator: str
    columns: list[str]
    skipped_lines: int = 0
    header: str = ""  # as written; it may come again where files were joined
    is_padded: bool = False  # spaces follow the separators


def read_delimited(text: TextFile, settings: ReadSettings) -> Source:
    lines = _first_lines(text)
    if lines[0].lower().startswith("geolife"):
        columns = ["lat", "lon", "reserved", "altitude_ft", "days", "date", "time"]
        return _source("GeoLife PLT", text, Dialect(",", columns, 6))
    is_header = partial(names.has_positions, settings=settings)
    if settings.columns is None and (dialect := _find_header(lines, is_header)):
        return _source("CSV", text, dialect)
    kind, dialect = _without_header(lines, settings)
    return _source(kind, text, dialect)


def read_named_table(text: TextFile, role: str) -> pa.Table | None:
    """The whole of a table that has a column for `role` but no positions; None for any other file."""
    lines = _first_lines(text)
    if _find_header(lines, partial(names.has_positions, settings=ReadSettings.model_construct())):
        return None
    dialect = _find_header(lines, lambda columns: bool(names.candidates(role, columns)))
    return dialect and pa.concat_tables(_source("CSV", text, dialect).parts())


def parse_block(block: str, dialect: Dialect) -> pa.Table:
    """Arrow reads a regular block. One with a ragged row or a stray quote is read row by row."""
    table = None if dialect.is_padded else _parse_regular(block, dialect)
    return _without_filler(_parse_irregular(block, dialect) if table is None else table, dialect)


def _source(kind: str, text: TextFile, dialect: Dialect) -> Source:
    if len(dialect.columns) > MAX_COLUMNS:
        raise InputError(f"it has {len(dialect.columns):,} columns; the limit is {MAX_COLUMNS:,}.")

    def parts() -> Iterator[pa.Table]:
        skipped = dialect.skipped_lines
        for block in text.blocks():
            lines = block.split("\n", skipped) if skipped else [block]
            skipped -= len(lines) - 1
            yield parse_block(lines[-1], dialect)

    return Source(kind if text.encoding == "utf_8" else f"{kind} in {text.encoding}", parts)


def _first_lines(text: TextFile) -> list[str]:
    return re.split("\r\n?|\n", text.start, maxsplit=_HEADER_WITHIN_LINES)[:_HEADER_WITHIN_LINES]


def _cells(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line[:100_000].strip(" ")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _find_header(lines: list[str], is_header: Callable[[list[str]], bool]) -> Dialect | None:
    """Notes above the header may name a position too, so the widest such line wins."""
    found = []
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            columns = _cells(line.lstrip("# "), separator)
            is_prose = separator == " " and len(columns) != len(_cells(_typical(lines[number:]), " "))
            if not is_prose and len(columns) < 2 * MAX_COLUMNS and is_header(columns):
                found.append((-len(list(filter(None, columns))), number, separator, columns))
                break
        if found and number > found[0][1] + 10:
            break
    if not found:
        return None
    _, number, separator, columns = min(found, key=lambda entry: entry[:2])
    below = _cells(lines[number + 1], separator) if number + 1 < len(lines) else []
    has_units = len(below) == len(columns) and any(below) and not re.search(r"\d\d|\d\.", "".join(below))
    has_units = has_units and not any(re.fullmatch(_NUMBER, cell) for cell in below)
    if has_units:
        columns = [
            f"{name} ({unit})" if _is_unit(name, unit) else name
            for name, unit in zip(columns, below, strict=True)
        ]
    while not columns[-1] and not any(
        _cells(line, separator)[len(columns) - 1 :][:1] not in ([], [""]) for line in lines
    ):
        columns.pop()
    dialect = Dialect(separator, names.distinct(columns), number + 1 + has_units, lines[number])
    return replace(dialect, is_padded=separator == " " or f"{separator} " in lines[number])


def _is_unit(name: str, unit: str) -> bool:
    roles = ("time", "speed", "wheel_speed", "heading", "yaw_rate")
    return any(named.unit for role in roles for named in names.candidates(role, [f"{name} ({unit})"]) if unit)


def _typical(lines: list[str]) -> str:
    filled = [line for line in lines if line.strip()]
    return filled[len(filled) // 2] if filled else ""


def _without_header(lines: list[str], settings: ReadSettings) -> tuple[str, Dialect]:
    line = _typical(lines)
    separator = next((sign for sign in ";\t|, " if len(_cells(line, sign)) > 1), ",")
    cells = _cells(line.rstrip(separator), separator)
    if settings.columns is not None:
        columns = names.distinct(name.strip() for name in settings.columns.split(","))
        if len(columns) != len(cells):
            raise InputError(f"--columns names {len(columns)} columns, but the rows have {len(cells)}.")
        return "CSV", Dialect(separator, columns, is_padded=separator == " ")
    if any(_T_DRIVE.fullmatch(one) for one in lines):
        return "T-Drive", Dialect(separator, ["taxi_id", "time", "lon", "lat"])
    if _CABSPOTTING.fullmatch(line):
        return "Cabspotting", Dialect(separator, ["lat", "lon", "occupied", "time"], is_padded=True)
    if len(cells) < 2:
        raise InputError("this is no table of fixes, nor GPX, NMEA, GeoJSON or Parquet.")
    header = next(row for one in lines if len(row := _cells(one, separator)) >= len(cells))
    if any(re.fullmatch(_NUMBER, cell) for cell in header):
        raise InputError(
            "it has no header. Name its columns in order, for example --columns id,time,lat,lon."
        )
    for role in ("lat", "lon"):
        names.chosen(role, header, settings)  # a misspelt flag has a message of its own
    raise no_positions(header)


def no_positions(columns: list[str]) -> InputError:
    missing = [
        word
        for role, word in [("lat", "latitude"), ("lon", "longitude")]
        if not names.candidates(role, columns)
    ]
    return InputError(
        f"no column is named like a {' or '.join(missing) or 'position'}. "
        f"Give --lat-column and --lon-column. {names.listed(columns)}"
    )


def _parse_regular(block: str, dialect: Dialect) -> pa.Table | None:
    content = block.encode()
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                column_names=dialect.columns, use_threads=False, block_size=len(content) + 1
            ),
            arrow_csv.ParseOptions(delimiter=dialect.separator),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(dialect.columns, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if b'"' in content and len(table) != content.count(b"\n"):
        return None
    return table.append_column(PROBLEM, pa.nulls(len(table), pa.string()))


def _parse_irregular(block: str, dialect: Dialect) -> pa.Table:
    width = len(dialect.columns)
    rows: list[list[str]] = []
    problems = {}
    for row in _records(block.split("\n"), dialect):
        if len(row) != width:
            while len(row) > width and not row[-1].strip():
                row.pop()
            if len(row) > width:
                problems[len(rows)] = f"the row has {len(row)} cells, not {width}"
                row[width - 1 :] = [dialect.separator.join(row[width - 1 :])]
            row += [""] * (width - len(row))
        rows.append(row)
    columns = [pa.array(cells, pa.string()) for cells in list(zip(*rows, strict=True)) or [()] * width]
    columns = [pc.if_else(pc.equal(column, ""), None, column) for column in columns]
    columns.append(pa.array(map(problems.get, range(len(rows))), pa.string()))
    return pa.table(columns, [*dialect.columns, PROBLEM])


def _records(lines: list[str], dialect: Dialect) -> Iterator[list[str]]:
    """A quoted cell may span lines, but a quote that is never closed must not swallow the rows below."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    separator, width = dialect.separator, len(dialect.columns)

    def parse(record: list[str], strict: bool) -> list[str] | None:
        reader = csv.reader(record, delimiter=separator, skipinitialspace=dialect.is_padded, strict=strict)
        try:
            return next(reader, [])
        except csv.Error:
            return None

    number = 0
    while number < len(lines):
        line = lines[number]
        number += 1
        if '"' not in line:
            if line:
                row = line.split(None if separator == " " else separator)
                yield [cell.strip() for cell in row] if dialect.is_padded else row
            continue
        row_or_none = parse([line], strict=True)
        for end in range(number, min(number + 100, len(lines)) if row_or_none is None else 0):
            if '"' in lines[end]:
                record = parse(["\n".join(lines[number - 1 : end + 1])], strict=True)
                if record is not None and len(record) == width:
                    row_or_none, number = record, end + 1
                    break
            elif lines[end].count(separator) == width - 1:
                break
        yield row_or_none or (line.split(separator) if line.count('"') % 2 else parse([line], False)) or []


def _without_filler(table: pa.Table, dialect: Dialect) -> pa.Table:
    """Drop empty rows, rules, comments and repeats of the header."""
    first_name = (_cells(dialect.header, dialect.separator) or [""])[0]
    first = table.column(0)
    odd_start = pc.invert(
        pc.ascii_is_alnum(pc.binary_slice(first.cast(pa.binary()), 0, 1).cast(pa.string(), safe=False))
    )
    suspect = pc.or_(odd_start, pc.equal(first, first_name)).fill_null(True)
    if not pc.any(suspect).as_py():
        return table
    rows = table.filter(suspect).drop_columns(PROBLEM)
    written = joined(*rows.columns, separator=" ")
    filler = pc.match_substring_regex(written, r"^[^\pL\pN]*$")
    header = " ".join(_cells(dialect.header, dialect.separator)).strip()
    filler = pc.or_(filler, pc.equal(pc.utf8_trim_whitespace(written), header))
    if rows.num_columns > 1:
        is_comment = pc.match_substring_regex(written, r"^\s*(#|//)")
        no_numbers = pc.invert(
            pc.match_substring_regex(joined(*rows.columns[1:], separator=" "), r"\d[.,]\d")
        )
        filler = pc.or_(filler, pc.and_(is_comment, no_numbers))
    keep = np.ones(len(table), bool)
    keep[np.flatnonzero(suspect)[np.asarray(filler)]] = False
    return table if keep.all() else table.filter(keep)
