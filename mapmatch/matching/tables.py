"""Results as tables. Many results make one table at once, since each DataFrame costs more than a match."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from mapmatch.matching.result import MatchResult
from mapmatch.matching.status import Status
from roadnets.arrays import Ints
from roadnets.network import Network


def points_table(results: Sequence[MatchResult]) -> pd.DataFrame:
    """One row for each input row, then the user's own columns. The results share one network."""
    placed = np.concatenate([result.placed for result in results])
    traces = [result.trace for result in results]
    table = pd.DataFrame(
        {
            "trace_id": _trace_ids(results, map(len, results)),
            "time": np.concatenate([np.full(len(t), np.nan) if t.time is None else t.time for t in traces]),
            "lat": np.concatenate([trace.lat for trace in traces]),
            "lon": np.concatenate([trace.lon for trace in traces]),
            "matched_lat": placed["lat"],
            "matched_lon": placed["lon"],
            "way_id": _way_ids(results[0].network, placed["edge"]),
            "score": np.concatenate([result.score for result in results]),
            "accepted": np.concatenate([result.accepted for result in results]),
            "confidence": placed["confidence"].astype(np.float64),
            "status": np.array([status.name.lower() for status in Status])[placed["status"]],
        }
    )
    if all(trace.extra is None for trace in traces):
        return table
    extras = [pd.DataFrame(index=range(len(t))) if t.extra is None else t.extra for t in traces]
    return table.join(pd.concat(extras, ignore_index=True), rsuffix="_input")


def edges_table(results: Sequence[MatchResult]) -> pd.DataFrame:
    """One row for each edge driven."""
    network, legs = results[0].network, np.concatenate([result.route for result in results])
    edge, road = legs["edge"], legs["edge"] >> 1
    return pd.DataFrame(
        {
            "trace_id": _trace_ids(results, (len(result.route) for result in results)),
            "way_id": _way_ids(network, edge),
            "name": pd.array([network.names[name] for name in network.road_name[road]], dtype="str"),
            "length_m": legs["to_offset"] - legs["from_offset"],
            "enter_time": legs["enter_time"],
            "exit_time": legs["exit_time"],
            "direction": np.where(edge & 1, "backward", "forward"),
            "piece": legs["piece"],
        }
    )


def _trace_ids(results: Sequence[MatchResult], counts: Iterable[int]) -> np.ndarray:
    return np.array([result.trace.trace_id for result in results], dtype=object).repeat(list(counts))


def _way_ids(network: Network, edges: Ints) -> pd.Series:
    """Nullable, so that a missing id does not turn the others into floats."""
    return pd.Series(pd.array(network.way_ids(edges.clip(0)))).mask(edges < 0)
