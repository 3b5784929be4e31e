"""Results as tables. Many results make one table at once, since each table costs more than a match.

The results of one call come from one matcher.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from mapmatch.matching.events import flag_legs
from mapmatch.matching.status import Status
from mapmatch.traces.arrow import as_column, beside, extra_columns, labels
from mapmatch.traces.trace import sensor_columns
from roadnets.arrays import Floats, Ints, Records
from roadnets.network import Network

if TYPE_CHECKING:
    import pandas as pd

    from mapmatch.matching.result import MatchResult


def points_table(results: Sequence[MatchResult]) -> pd.DataFrame:
    """One row for each input row, then the user's own columns."""
    import pandas as pd

    ours = points_of(results)
    frame = _frame(ours)
    if all(result.trace.extra is None for result in results):
        return frame
    own = extra_columns([result.trace for result in results])
    names = beside(ours[:0], pa.table([pa.nulls(0)] * own.shape[1], list(map(str, own)))).column_names
    return pd.concat([frame, own], axis=1).set_axis(names, axis=1)


def edges_table(results: Sequence[MatchResult]) -> pd.DataFrame:
    """One row for each edge driven."""
    return _frame(edges_of(results))


def points_of(results: Sequence[MatchResult]) -> pa.Table:
    whole = _end_to_end(results)
    given = sensor_columns([result.trace for result in results], optional=False)
    trace_id, trip = _owners(results, map(len, results))
    columns = {
        "trace_id": trace_id,
        **given,
        "matched_lat": whole.lat,
        "matched_lon": whole.lon,
        "way_id": _way_ids(whole.network, whole.edge),
        "score": whole.score,
        "accepted": whole.accepted,
        "confidence": whole.confidence,
        "status": labels([status.name.lower() for status in Status], whole.status),
        "trip_index": trip,
    }
    return pa.table({name: as_column(values) for name, values in columns.items()})


def edges_of(results: Sequence[MatchResult], with_lines: bool = False) -> pa.Table:
    network, legs = results[0].network, _joined([result.route for result in results])
    trace_id, trip = _owners(results, (len(result.route) for result in results))
    edge, flags = legs["edge"], flag_legs(network, legs)
    used_names, name = np.unique(network.road_name[edge >> 1], return_inverse=True)
    columns = {
        "trace_id": trace_id,
        "way_id": _way_ids(network, edge),
        "name": labels([network.names[number] for number in used_names.tolist()], name),
        "length_m": legs["to_offset"] - legs["from_offset"],
        "enter_time": legs["enter_time"],
        "exit_time": legs["exit_time"],
        "direction": labels(["forward", "backward"], edge & 1),
        "confidence": legs["confidence"].astype(np.float64),
        **flags._asdict(),
        "trip_index": trip,
        "piece": legs["piece"],
        "from_node": network.node_id[network.edge_start_node[edge]],
        "to_node": network.node_id[network.edge_start_node[edge ^ 1]],
        "edge": edge,
        "from_offset_m": legs["from_offset"],
        "to_offset_m": legs["to_offset"],
    }
    if with_lines:
        columns["line"] = _lines(results[0], legs, np.arange(len(legs)))
    return pa.table({name: as_column(values) for name, values in columns.items()})


def routes_of(results: Sequence[MatchResult]) -> pa.Table:
    """One row for each unbroken piece of route. `line` lists its longitudes and latitudes in turn."""
    legs = _joined([result.route for result in results])
    owner = np.arange(len(results)).repeat([len(result.route) for result in results])
    piece, first = np.cumsum(legs["starts_piece"]) - 1, np.flatnonzero(legs["starts_piece"])
    trace_id, trip = _owners(results, np.bincount(owner[first], minlength=len(results)))
    columns = {
        "trace_id": trace_id,
        "trip_index": trip,
        "piece": legs["piece"][first],
        "length_m": np.bincount(piece, legs["to_offset"] - legs["from_offset"]).astype(np.float64),
        "start_time": legs["enter_time"][first],
        "end_time": legs["exit_time"][np.append(first, len(legs))[1:] - 1],
        "line": _lines(results[0], legs, piece),
    }
    return pa.table({name: as_column(values) for name, values in columns.items()})


def events_of(results: Sequence[MatchResult]) -> pa.Table:
    """One row for each U-turn, broken rule, stop, stretch off the map and break."""
    events = [event for result in results for event in result.events]
    trace_id, trip = _owners(results, (len(result.events) for result in results))
    columns = {"trace_id": trace_id, "trip_index": trip}
    columns["kind"] = pa.array([event.kind for event in events], pa.string())
    for name in ("start_time", "end_time", "length_m"):
        columns[name] = as_column(np.array([getattr(event, name) for event in events], np.float64))
    return pa.table(columns | {"line": _line_column([event.line for event in events])})


def line_points(lines: pa.Array) -> tuple[Floats, Ints]:
    """All the (longitude, latitude) of a `line` column, and where each line starts and the last ends."""
    bounds = lines.offsets.to_numpy() // 2
    return lines.flatten().to_numpy().reshape(-1, 2), bounds - bounds[0]


def _lines(any_result: MatchResult, legs: Records, piece: Ints) -> pa.Array:
    legs = legs.copy()
    legs["piece"] = piece
    return _line_column(any_result.lines_of(legs))


def _line_column(lines: list[Floats]) -> pa.Array:
    bounds = np.cumsum([0, *(line.size for line in lines)])
    return pa.ListArray.from_arrays(
        bounds.astype(np.int32), np.concatenate([np.empty((0, 2)), *lines]).ravel()
    )


def _end_to_end(results: Sequence[MatchResult]) -> MatchResult:
    """A result with the fixes of all, so that the scorer is called once."""
    whole = copy.copy(results[0])
    whole.placed = _joined([result.placed for result in results])
    vars(whole).pop("score", None)
    if all("score" in vars(result) for result in results):
        whole.score = np.concatenate([result.score for result in results])
    else:
        for result, end in zip(results, accumulate(map(len, results)), strict=True):
            result.score = whole.score[end - len(result) : end].copy()
    return whole


def _joined(records: list[Records]) -> Records:
    """Ten times quicker than `np.concatenate`, which compares the fields of every pair."""
    return np.frombuffer(bytearray().join([part.tobytes() for part in records]), records[0].dtype)


def _owners(results: Sequence[MatchResult], counts: Iterable[int]) -> tuple[pa.Array, Ints]:
    owner = np.arange(len(results)).repeat(np.fromiter(counts, np.int64))
    trips = np.array([result.trace.trip for result in results], np.int32)
    return labels([str(result.trace.trace_id) for result in results], owner), trips[owner]


def _way_ids(network: Network, edges: Ints) -> pa.Array:
    ids = network.way_ids(edges.clip(0))
    return pa.array(ids, pa.string() if ids.dtype == object else pa.int64(), mask=edges < 0)


def _frame(table: pa.Table) -> pd.DataFrame:
    """Way ids are nullable, so that a missing one does not turn the others into floats."""
    import pandas as pd

    plain = [column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column for column in table]
    return pa.table(plain, table.column_names).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
