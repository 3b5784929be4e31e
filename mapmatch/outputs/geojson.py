"""GeoJSON lines. Every match writes these, and GDAL takes longer to load than a short match to run."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.matching.tables import line_points
from mapmatch.traces.arrow import as_text, flat, joined, text_bytes


def write_features(file: Path, parts: Iterable[pa.Table]) -> None:
    """A LineString or a Point for each row, from its `line`. The other columns are its properties."""
    with file.open("wb") as stream:
        stream.write(b'{"type":"FeatureCollection","features":[')
        skipped = 1  # the comma before the first feature
        for part in filter(len, parts):
            stream.write(text_bytes(_features(part))[skipped:])
            skipped = 0
        stream.write(b"\n]}\n")


def _features(table: pa.Table) -> pa.Array:
    lonlat, bounds = line_points(flat(table["line"]))
    lon, lat = (as_text(pa.array(axis.round(7))) for axis in lonlat.T)
    pairs = pa.ListArray.from_arrays(bounds, joined(lon, lat, separator=","))
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    properties = pa.array(map(encode, table.drop_columns("line").to_pylist()), pa.string())
    is_point = np.diff(bounds) == 1
    return joined(
        ',\n{"type":"Feature","properties":',
        properties,
        ',"geometry":{"type":',
        pc.if_else(is_point, '"Point","coordinates":[', '"LineString","coordinates":[['),
        pc.binary_join(pairs, "],["),
        pc.if_else(is_point, "]}}", "]]}}"),
    )
