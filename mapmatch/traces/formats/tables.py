"""Tables whose columns have types: Parquet, GIS layers, and pandas, geopandas and Arrow tables."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from mapmatch.traces.arrow import as_column
from mapmatch.traces.formats.source import Source, whole
from mapmatch.traces.names import distinct
from roadnets.errors import InputError

_ROWS_AT_ONCE = 100_000


def read_parquet(file: Path) -> Source:
    from pyarrow.parquet import ParquetFile, read_schema

    def parts() -> Iterator[pa.Table]:
        with ParquetFile(file, buffer_size=1 << 20, pre_buffer=False) as parquet:
            for batch in parquet.iter_batches(_ROWS_AT_ONCE, use_threads=False):
                yield _plain(pa.Table.from_batches([batch]))

    source = Source("Parquet", parts)
    if geo := (read_schema(file).metadata or {}).get(b"geo"):
        try:
            description = json.loads(geo)
            crs = description["columns"][description["primary_column"]].get("crs")
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError("its GeoParquet description is damaged.") from None
        if crs:
            code = crs.get("id") if isinstance(crs, dict) else None
            source.geometry_crs = f"{code['authority']}:{code['code']}" if code else json.dumps(crs)
    return source


def read_layer(file: Path) -> Source:
    import pyogrio

    try:
        source = read_frame(pyogrio.read_dataframe(file, layer=0))
    except RuntimeError as error:
        raise InputError(f"GDAL cannot read it: {error}") from None
    source.kind = "GIS layer"
    return source


def read_frame(frame: Any) -> Source:
    if isinstance(frame, pa.Table):
        return Source("table", whole(_plain(frame)))
    crs = getattr(frame, "crs", None) if hasattr(type(frame), "crs") else None
    if hasattr(frame, "to_wkb"):
        frame = frame.rename_geometry("geometry") if frame.geometry.name != "geometry" else frame
        frame = frame.to_wkb()
    if frame.index.dtype.kind == "M" or any(name and name not in frame for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [as_column(values) for _, values in frame.items()]
    table = _plain(pa.table(columns, [str(name) for name in frame.columns]))
    return Source("table", whole(table), geometry_crs=None if crs is None else crs.to_string())


def _plain(table: pa.Table) -> pa.Table:
    """Without dictionaries, extension types and the wider kinds of text."""
    columns = []
    for column in table.columns:
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if isinstance(column.type, pa.BaseExtensionType):
            column = column.cast(column.type.storage_type)
        columns.append(
            column.cast(pa.string()) if column.type in (pa.large_string(), pa.string_view()) else column
        )
    titles = ["index" if name.startswith("__index_level") else name for name in table.column_names]
    return pa.table(columns, distinct(titles))
