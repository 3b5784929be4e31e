"""The one CSV writer: UTF-8, blank for what is missing, and safe to open in a spreadsheet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.traces.arrow import as_table, as_text, joined, text_bytes

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 32_768
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^ *([+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?|-) *$"


def write_csv(file: str | Path, table: pd.DataFrame | pa.Table | Mapping[str, Any]) -> None:
    """Write a table. Text that starts like a formula gets a leading apostrophe; numbers do not."""
    table = as_table(table)
    write_csv_parts(file, table.column_names, [table])


def write_csv_parts(file: str | Path, names: list[str], parts: Iterable[pa.Table]) -> None:
    """Write a table that comes in parts, each with the columns `names`."""
    with Path(file).open("wb") as stream, ThreadPoolExecutor(pa.cpu_count()) as threads:
        stream.write((",".join(_cells(pa.array(names, pa.string())).to_pylist()) + "\n").encode())
        for part in parts:
            for rows in _slices(part):
                *cells, last = threads.map(_cells, rows.columns)
                stream.write(text_bytes(joined(*cells, joined(last, "\n"), separator=",")))


def _slices(table: pa.Table) -> Iterator[pa.Table]:
    return (table.slice(start, _ROWS_AT_ONCE) for start in range(0, len(table), _ROWS_AT_ONCE))


def _cells(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_dictionary(column.type) and len(column.dictionary) <= len(column):
        return _cells(column.dictionary).take(column.indices)
    text = as_text(column)
    if pa.types.is_primitive(column.type):
        return text
    content = text_bytes(text).to_pybytes()  # a search of the bytes is far quicker than one of each cell
    if any(sign in content for sign in b"=+-@\t\r"):
        risky = pc.match_substring_regex(text, _FORMULA)
        if pc.any(risky).as_py():
            risky = pc.and_not(risky, pc.match_substring_regex(text, _NUMBER))
            text = pc.if_else(risky, joined("'", text), text)
    if any(sign in content for sign in b'",;\t\r\n'):  # some spreadsheets split at semicolons or tabs
        quoted = joined('"', pc.replace_substring(text, '"', '""'), '"')
        text = pc.if_else(pc.match_substring_regex(text, r'[",;\t\r\n]'), quoted, text)
    return text
