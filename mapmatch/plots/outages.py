"""When a trace had no satellites, and which way its route went meanwhile."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mapmatch.plots.geometry import runs_of
from roadnets.arrays import Floats, Records

if TYPE_CHECKING:
    from mapmatch.matching.result import MatchResult

OUTAGE_INTERVALS = 2.5  # a longer wait for satellites than so many usual intervals is an outage


def keep_long_outages(fixes: Records) -> None:
    """In one trace, a single lost fix is no outage, nor are the rows that a faster sensor adds."""
    fix_times = fixes["time"][~fixes["outage"]]
    intervals = np.diff(np.unique(fix_times[np.isfinite(fix_times)]))
    if len(intervals) < 2:
        return
    starts, ends = runs_of(fixes["outage"])
    waits = fixes["time"][np.minimum(ends, len(fixes) - 1)] - fixes["time"][np.maximum(starts - 1, 0)]
    fixes["outage"][fixes["outage"]] = (waits > OUTAGE_INTERVALS * np.median(intervals)).repeat(ends - starts)


def outage_lines(fixes: Records, result: MatchResult) -> list[Floats]:
    """From the last fix before each outage to the first one after it."""
    lines = []
    for start, end in zip(*runs_of(fixes["outage"]), strict=True):
        around = fixes[max(start - 1, 0) : end + 1]
        xy = around["matched_xy"].copy()
        if (unplaced := np.isnan(xy[:, 0])).any() and len(result.route):
            xy[unplaced] = _on_route(result, around["time"][unplaced])
        xy = np.where(np.isnan(xy), around["xy"], xy)
        lines.append(xy[np.isfinite(xy[:, 0])])
    return lines


def _on_route(result: MatchResult, time: Floats) -> Floats:
    legs = result.route[np.searchsorted(result.route["exit_time"], time).clip(max=len(result.route) - 1)]
    share = (time - legs["enter_time"]) / np.maximum(legs["exit_time"] - legs["enter_time"], 1e-9)
    offsets = legs["from_offset"] + np.nan_to_num(share) * (legs["to_offset"] - legs["from_offset"])
    xy = result.network.locate(legs["edge"], offsets)[0]
    return np.where(((share >= 0) & (share <= 1))[:, None], xy, np.nan)
