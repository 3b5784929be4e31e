"""Write traces in the formats that `read_traces` and other software read."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from mapmatch.outputs.csv import write_csv_parts
from mapmatch.outputs.folder import output_file
from mapmatch.outputs.gpx import write_gpx
from mapmatch.outputs.nmea import write_nmea
from mapmatch.outputs.spool import Spool
from mapmatch.traces.arrow import as_column, as_table, beside, extra_columns
from mapmatch.traces.trace import Trace, grouped, sensor_columns
from roadnets.errors import InputError


def write_traces(file: str | Path, traces: Iterable[Trace]) -> None:
    """Write a .csv, .parquet, .gpx or .nmea file, whole or not at all. An existing file is replaced.

    CSV and Parquet hold everything, the `extra` columns too. NMEA holds every row and sensor, with
    positions to 2 cm. GPX holds every sensor, but only the rows that have a position.
    """
    suffix = Path(file).suffix.lower()
    if suffix not in _WRITERS:
        raise InputError(f"{file}: traces are written as {', '.join(_WRITERS)}. End the name with one.")
    with output_file(file, is_ours=lambda _: True) as unfinished:
        _WRITERS[suffix](unfinished, [traces] if isinstance(traces, Trace) else traces)


def _write_table(file: Path, traces: Iterable[Trace]) -> None:
    with Spool(file.parent) as spool:
        spool.add(_table([Trace()]))
        for group in grouped(traces, 100_000):
            spool.add(_table(group))
        if file.suffix.lower() == ".csv":
            write_csv_parts(file, spool.schema.names, spool)
            return
        from pyarrow.parquet import ParquetWriter

        with file.open("wb") as stream, ParquetWriter(stream, spool.schema, compression="zstd") as writer:
            for part in spool:
                writer.write_table(part)


def _table(traces: list[Trace]) -> pa.Table:
    ids = pa.array([str(trace.trace_id) for trace in traces], pa.string())
    columns = {"trace_id": ids.take(np.repeat(np.arange(len(traces)), [len(trace) for trace in traces]))}
    columns |= {name: as_column(values) for name, values in sensor_columns(traces).items()}
    if "dead_reckoned" in columns:
        columns["dead_reckoned"] = columns["dead_reckoned"].cast(pa.bool_())
    if all(trace.extra is None for trace in traces):
        return pa.table(columns)
    return beside(pa.table(columns), as_table(extra_columns(traces)))


_WRITERS = {".csv": _write_table, ".parquet": _write_table, ".gpx": write_gpx, ".nmea": write_nmea}
