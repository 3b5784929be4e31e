"""Places from the match of a window: for its own rows, and for moments and points between them."""

import math
from bisect import bisect_left
from dataclasses import replace

import numpy as np

from mapmatch.live.updates import Place
from mapmatch.matching.result import MatchResult
from mapmatch.matching.status import Status

_STATUSES = {status.value: status for status in Status}


def place_in_time(result: MatchResult, times: list[float], number: int, time: float) -> Place:
    """`times` are those of the result's rows, and `time` lies within them."""
    row = bisect_left(times, time)
    if times[row] == time:
        return _place_of_row(result, row, number, time)
    share = (time - times[row - 1]) / (times[row] - times[row - 1])
    nearest = _place_of_row(result, row - (share < 0.5), number, time)
    before, after = result.placed[row - 1], result.placed[row]
    if not before["piece"] == after["piece"] >= 0:
        return nearest
    return _moved(
        nearest, result, after["piece"], before["along"] + share * (after["along"] - before["along"])
    )


def place_beside(present: Place, result: MatchResult, lon: float, lat: float, most_m: float) -> Place:
    """The result's last place, slid along its route until it is level with a point."""
    network, last = result.network, result.placed[-1]
    xy, bearing = network.locate(present.edge, present.offset)
    east, north = (network.frame.to_xy(lon, lat) - xy)[0]
    ahead = east * math.sin(math.radians(bearing[0])) + north * math.cos(math.radians(bearing[0]))
    return _moved(present, result, last["piece"], last["along"] + ahead) if abs(ahead) <= most_m else present


def _place_of_row(result: MatchResult, row: int, number: int, time: float) -> Place:
    found = dict(zip(result.placed.dtype.names or (), result.placed.item(row), strict=True))
    return Place(
        result.matcher,
        number,
        time,
        _STATUSES[found["status"]],
        found["lat"],
        found["lon"],
        found["edge"],
        found["offset"],
        found["confidence"],
        (found["distance"], found["angle"]),
        result.score.item(row) if result.matcher.settings.decoder == "pointwise" else math.nan,
    )


def _moved(place: Place, result: MatchResult, piece: int, along: float) -> Place:
    """Past either end of the piece, it goes no farther than that end's edge."""
    network, legs = result.network, result.route[result.route["piece"] == piece]
    leg = legs[max(np.searchsorted(legs["along"], along, "right") - 1, 0)]
    edge, offset = int(leg["edge"]), float(leg["from_offset"] + along - leg["along"])
    offset = min(max(offset, 0.0), network.road_length.item(edge >> 1))
    lon, lat = network.frame.to_lonlat(*network.locate(edge, offset)[0].T)[0].tolist()
    return replace(place, lat=lat, lon=lon, edge=edge, offset=offset)
