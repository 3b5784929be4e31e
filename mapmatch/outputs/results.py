"""The files of a match: points.csv, edges.csv and routes.geojson, and other formats on request."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mapmatch.matching.result import MatchResult
from mapmatch.matching.tables import edges_of, events_of, points_of, routes_of
from mapmatch.outputs import gis
from mapmatch.outputs.csv import write_csv_parts
from mapmatch.outputs.geojson import write_features
from mapmatch.outputs.result_names import result_files
from mapmatch.outputs.spool import Spool
from mapmatch.traces.arrow import as_column, as_table, beside, extra_columns
from mapmatch.traces.trace import grouped
from roadnets.errors import InputError

_FIXES_AT_ONCE = 50_000
_DECIMALS = {"matched_lat": 7, "matched_lon": 7, "confidence": 4, "score": 4}
_DECIMALS |= dict.fromkeys(["length_m", "from_offset_m", "to_offset_m"], 2)
_DECIMALS |= dict.fromkeys(["enter_time", "exit_time", "start_time", "end_time"], 3)


class Tables(NamedTuple):
    """Some results, as the rows that they add to each file."""

    points: pa.Table
    edges: pa.Table
    routes: pa.Table
    events: pa.Table  # empty unless asked for, since listing them costs more than matching a short trace

    @classmethod
    def of(cls, results: Sequence[MatchResult], formats: Collection[str] = ()) -> "Tables":
        edges = edges_of(results, with_lines=bool({"gpkg", "parquet", "geojson"} & set(formats)))
        events = events_of(results if "events" in formats else [])
        return cls(*map(_rounded, (points_of(results), edges, routes_of(results), events)))


def write_results(
    folder: str | Path, results: MatchResult | Iterable[MatchResult], formats: Collection[str] = ()
) -> None:
    """Write a stream of results in bounded memory, each trace's `extra` columns beside its points.

    formats: any of gpkg, parquet, geojson, gpx and events, besides the files that are always written.
    To replace an earlier match safely, take `folder` from `output_folder`.
    """
    stream = [results] if isinstance(results, MatchResult) else results
    formats = [formats] if isinstance(formats, str) else formats

    def parts() -> Iterable[Tables]:
        for _, of_one_matcher in groupby(stream, lambda result: id(result.matcher)):
            for group in grouped(of_one_matcher, _FIXES_AT_ONCE):
                tables, traces = Tables.of(group, formats), [result.trace for result in group]
                if any(trace.extra is not None for trace in traces):
                    tables = tables._replace(points=beside(tables.points, as_table(extra_columns(traces))))
                yield tables

    write_tables(Path(folder), parts(), formats)


def write_tables(folder: Path, parts: Iterable[Tables], formats: Collection[str] = ()) -> None:
    result_files(formats)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        points, edges, routes, events = spools = [stack.enter_context(Spool(folder)) for _ in Tables._fields]
        for tables in parts:
            for spool, table in zip(spools, tables, strict=True):
                spool.add(table)
        if not points.schema:
            raise InputError("There is nothing to write: no trace was given.")
        for name, spool in (("points", points), ("edges", edges)):
            names = [column for column in spool.schema.names if spool is points or column != "line"]
            write_csv_parts(folder / f"{name}.csv", names, (part.select(names) for part in spool))
        gis.describe_csv(folder / "points.csv", points.schema)
        write_features(folder / "routes.geojson", routes)
        if "events" in formats:
            write_features(folder / "events.geojson", events)
        gis.write_layers(folder, {"points": points, "edges": edges, "routes": routes}, formats)


def _rounded(table: pa.Table) -> pa.Table:
    """To a centimetre and a millisecond. A score is rounded down, so that it never crosses a threshold."""
    for position, name in enumerate(table.column_names):
        if name in _DECIMALS:
            scale, values = 10.0 ** _DECIMALS[name], table[name].to_numpy()
            rounded = (np.floor if name == "score" else np.rint)(values * scale) / scale
            table = table.set_column(position, name, as_column(rounded))
    return table
