"""What happened along a matched trace."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mapmatch.matching.status import Status

if TYPE_CHECKING:
    from mapmatch.matching.result import MatchResult


def covered_distance(result: MatchResult) -> float:
    trace = result.trace
    rows = np.arange(len(trace)) if trace.time is None else np.argsort(trace.time, kind="stable")
    rows = rows[np.isin(result.status[rows], [Status.MATCHED, Status.OFF_ROAD])]
    lon, lat = np.radians(trace.lon[rows]), np.radians(trace.lat[rows])
    on_sphere = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    steps, piece = np.linalg.norm(np.diff(on_sphere, axis=0), axis=1), result.placed["piece"][rows]
    if not steps.sum() > 0:
        return float((piece >= 0).any())
    return float(steps[(piece[1:] == piece[:-1]) & (piece[1:] >= 0)].sum() / steps.sum())
