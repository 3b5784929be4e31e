"""Small steps on Arrow columns that the readers and the writers share."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.traces.names import distinct
from roadnets.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd

    from mapmatch.traces.trace import Trace

Column: TypeAlias = pa.Array | pa.ChunkedArray


def as_table(table: pd.DataFrame | pa.Table | Mapping[str, Any]) -> pa.Table:
    if isinstance(table, pa.Table):
        return table
    columns = {str(name): as_column(values) for name, values in table.items()}
    return pa.table(columns)


def as_column(values: Any) -> Column:
    """NaN becomes null. Values of mixed types become text."""
    if isinstance(values, Column):
        return values
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return _text_of_each(values)


def labels(texts: list[str], numbers: Ints) -> pa.Array:
    """A text column of few distinct values."""
    return pa.DictionaryArray.from_arrays(numbers.astype(np.int32), pa.array(texts, pa.string()))


def beside(ours: pa.Table, own: pa.Table) -> pa.Table:
    """Our columns, then the user's. One of theirs that has a name of ours gets the ending `_input`."""
    taken = {name.casefold() for name in ours.column_names}
    names = (f"{name}_input" if name.casefold() in taken else name for name in own.column_names)
    return pa.table([*ours.columns, *own.columns], [*ours.column_names, *distinct(names, taken)])


def extra_columns(traces: Sequence[Trace]) -> pd.DataFrame:
    """The traces' own columns, end to end."""
    import pandas as pd

    frames = [pd.DataFrame(index=range(len(one))) if one.extra is None else one.extra for one in traces]
    return pd.concat(frames, ignore_index=True)


def flat(column: Column) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def as_text(column: Column) -> pa.Array:
    """Numbers get their shortest exact spelling, and NaN becomes null."""
    column = flat(column)
    if pa.types.is_floating(column.type):
        column = column.cast(pa.float32()) if column.type == pa.float16() else column
        column = pc.if_else(pc.is_nan(column), None, column)
    try:
        return column.cast(pa.string())
    except pa.ArrowException:
        return _text_of_each(column.to_pylist())


def is_text(column: Column) -> bool:
    return column.type in (pa.string(), pa.large_string(), pa.string_view())


def joined(*parts: Column | str, separator: str = "") -> pa.Array:
    """Join texts row by row. A null counts as empty."""
    return pc.binary_join_element_wise(*parts, separator, null_handling="replace")


def text_bytes(text: pa.Array) -> pa.Buffer:
    """All the cells of a string array end to end, without a copy."""
    _, offsets, content = text.buffers()
    if not len(text) or content is None:
        return pa.py_buffer(b"")
    bounds = np.frombuffer(offsets, np.int32)
    return content[int(bounds[text.offset]) : int(bounds[text.offset + len(text)])]


def _text_of_each(values: Any) -> pa.Array:
    def spell(value: Any) -> str | None:
        if isinstance(value, dict | list):
            return json.dumps(value, default=str, ensure_ascii=False)
        if isinstance(value, bytes):
            return value.hex()
        text = str(value).encode(errors="replace").decode()
        return None if not isinstance(value, str) and text in ("None", "nan", "<NA>", "NaT") else text

    return pa.array([spell(value) for value in values], pa.string())
