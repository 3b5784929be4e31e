"""A table that grows on disk, for outputs whose columns are known only when the last part has come."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile

import pyarrow as pa

from mapmatch.traces.arrow import as_text

_BYTES_AT_ONCE = 1 << 21  # not rows, since one row may hold a whole route


class Spool:
    """Parts may differ in their columns. They come back with all columns, each of one type."""

    def __init__(self, folder: Path) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self._sizes: list[int] = []
        self._types: dict[str, pa.DataType] = {}

    def __enter__(self) -> "Spool":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.raw.close()  # without a flush, which would fail again on a full disk

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(self._types.items())

    def add(self, part: pa.Table) -> None:
        for field in part.schema:
            self._types[field.name] = _common_type(self._types.get(field.name, field.type), field.type)
        rows = max(1, len(part) // (1 + part.nbytes // (4 * _BYTES_AT_ONCE)))
        for start in range(0, len(part), rows):
            position = self._file.tell()
            with pa.ipc.new_stream(self._file, part.schema) as writer:
                writer.write_table(part.slice(start, rows))
            self._sizes.append(self._file.tell() - position)

    def __iter__(self) -> Iterator[pa.Table]:
        self._file.seek(0)
        waiting: list[pa.Table] = []
        held = 0
        for size in self._sizes:
            waiting.append(self._conformed(pa.ipc.open_stream(self._file.read(size)).read_all()))
            held += size
            if held >= _BYTES_AT_ONCE:
                yield pa.concat_tables(waiting)
                waiting, held = [], 0
        if waiting:
            yield pa.concat_tables(waiting)

    def _conformed(self, part: pa.Table) -> pa.Table:
        columns = {}
        present = dict(zip(part.column_names, part.columns, strict=True))
        for name, kind in self._types.items():
            column = present[name] if name in present else pa.nulls(len(part), kind)
            if column.type != kind:
                column = as_text(column) if kind == pa.string() else column.cast(kind)
            columns[name] = column
        return pa.table(columns)


def _common_type(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    if first == second or pa.types.is_null(second):
        return first
    return second if pa.types.is_null(first) else pa.string()
