"""A match as layers for a GIS: GeoPackage, GeoParquet, GeoJSON and GPX, all in WGS 84."""

import json
from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa

from mapmatch.matching.tables import line_points
from mapmatch.outputs.gpx import write_gpx
from mapmatch.outputs.spool import Spool
from mapmatch.traces.arrow import as_text, flat
from mapmatch.traces.names import distinct
from mapmatch.traces.numbers import number_type
from mapmatch.traces.trace import Trace
from roadnets.errors import InputError

_WGS84 = (
    'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],'
    'UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4326"]]'
)
_ALWAYS_TEXT = {"trace_id", "way_id", "reason"}


def describe_csv(file: Path, schema: pa.Schema) -> None:
    """The two small files from which GDAL and QGIS learn a CSV file's types, position and system."""
    kinds = {pa.float64(): "Real", pa.int64(): "Integer64", pa.int32(): "Integer"}
    positions = {"matched_lon": "CoordX", "matched_lat": "CoordY"}
    types = [positions.get(field.name) or kinds.get(field.type, "String") for field in schema]
    file.with_suffix(".csvt").write_text(",".join(types) + "\n")
    file.with_suffix(".prj").write_text(_WGS84 + "\n")


def write_layers(folder: Path, layers: dict[str, Spool], formats: Collection[str]) -> None:
    if "gpx" in formats:
        write_gpx(folder / "routes.gpx", _tracks(layers["routes"]))
    if not {"gpkg", "parquet", "geojson"} & set(formats):
        return
    for name, spool in layers.items():
        layer = _Layer(spool, "Point" if name == "points" else "LineString")
        if "parquet" in formats:
            layer.write_parquet(folder / f"{name}.parquet")
        if "gpkg" in formats:
            layer.write_with_gdal(folder / "match.gpkg", name, "GPKG")
        if "geojson" in formats and name != "routes":
            layer.write_with_gdal(folder / f"{name}.geojson", name, "GeoJSON")


class _Layer:
    """A spooled table with a geometry. Text that is all numbers, as from a CSV file, becomes numbers."""

    def __init__(self, spool: Spool, shape: str) -> None:
        self._spool, self._shape = spool, shape
        fields = [field for field in spool.schema if shape == "Point" or field.name != "line"]
        self._types = {
            f.name: f.type.value_type if pa.types.is_dictionary(f.type) else f.type for f in fields
        }
        texts = [
            field.name for field in fields if field.type == pa.string() and field.name not in _ALWAYS_TEXT
        ]
        seen: dict[str, set[pa.DataType]] = {name: set() for name in texts}
        for part in spool if texts else ():
            for name in texts:
                seen[name].add(pa.string() if pa.string() in seen[name] else number_type(part[name]))
        for name in texts:
            self._types[name] = next(
                (k for k in (pa.string(), pa.float64(), pa.int64()) if k in seen[name]), pa.string()
            )

    def write_parquet(self, file: Path) -> None:
        from pyarrow.parquet import ParquetWriter

        column = {"encoding": "WKB", "geometry_types": [self._shape]}  # with no "crs", it is WGS 84
        geo = {"version": "1.0.0", "primary_column": "geometry", "columns": {"geometry": column}}
        schema = self._schema(self._types).with_metadata({"geo": json.dumps(geo)})
        with file.open("wb") as stream, ParquetWriter(stream, schema, compression="zstd") as writer:
            for batch in self._batches(schema):
                writer.write_batch(batch)

    def write_with_gdal(self, file: Path, layer: str, driver: str) -> None:
        import pyogrio

        def is_plain(kind: pa.DataType) -> bool:
            return pa.types.is_signed_integer(kind) or kind in (pa.float64(), pa.float32(), pa.bool_())

        schema = self._schema({name: k if is_plain(k) else pa.string() for name, k in self._types.items()})
        batches = pa.RecordBatchReader.from_batches(schema, self._batches(schema))
        options = {"RFC7946": "YES"} if driver == "GeoJSON" else {}
        try:
            pyogrio.write_arrow(
                batches, file, layer, driver, "geometry", self._shape, "EPSG:4326", layer_options=options
            )
        except RuntimeError as error:
            raise InputError(f"Cannot write {file.name}; is the disk full? {str(error)[:200]}") from None

    def _schema(self, types: dict[str, pa.DataType]) -> pa.Schema:
        names = distinct(types, taken=["geometry", "geom", "fid"])
        return pa.schema([*zip(names, types.values(), strict=True), ("geometry", pa.binary())])

    def _batches(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        for part in filter(len, self._spool):
            columns = [
                as_text(part[name]) if kind == pa.string() else flat(part[name].cast(kind))
                for name, kind in zip(self._types, schema.types, strict=False)
            ]
            yield pa.record_batch([*columns, self._geometry(part)], schema=schema)

    def _geometry(self, part: pa.Table) -> pa.Array:
        import shapely

        if self._shape == "Point":
            lon, lat = part["matched_lon"].to_numpy(), part["matched_lat"].to_numpy()
            shapes = np.where(np.isnan(lon), None, shapely.points(np.nan_to_num(lon), np.nan_to_num(lat)))
        else:
            lonlat, bounds = line_points(flat(part["line"]))
            shapes = shapely.from_ragged_array(shapely.GeometryType.LINESTRING, lonlat, (bounds,))
        return pa.array(shapely.to_wkb(shapes), pa.binary())


def _tracks(routes: Spool) -> Iterator[Trace]:
    """A trace for each trip, with a blank row between its pieces."""

    def pieces() -> Iterator[tuple[str, int, np.ndarray]]:
        for part in filter(len, routes):
            lonlat, bounds = line_points(flat(part["line"]))
            lines = np.split(lonlat.round(7), bounds[1:-1])
            yield from zip(part["trace_id"].to_pylist(), part["trip_index"].to_pylist(), lines, strict=True)

    for (trace_id, _), of_one_trip in groupby(pieces(), lambda piece: piece[:2]):
        lon, lat = np.vstack([rows for *_, line in of_one_trip for rows in (line, [[np.nan] * 2])]).T
        yield Trace(lat=lat, lon=lon, trace_id=trace_id)
