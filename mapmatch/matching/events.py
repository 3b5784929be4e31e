"""What happened along a matched trace: U-turns, broken rules, stops, stretches off the map, and breaks."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mapmatch.matching.status import Status
from roadnets.arrays import Bools, Floats, Ints, Records
from roadnets.frame import EQUATOR_RADIUS_M
from roadnets.network import Network

if TYPE_CHECKING:
    from mapmatch.matching.result import MatchResult

LEAST_STOP_S = 30.0
CREEPING_SPEED = 0.3  # m/s


class Event(NamedTuple):
    kind: str  # u_turn, wrong_way, banned_turn, restricted, stop, off_road or break
    start_time: float
    end_time: float
    length_m: float
    line: Floats  # (k, 2) longitude and latitude; one point where the event has no length


class LegFlags(NamedTuple):
    """A value for each leg of a route. A turn belongs to the leg that it leads onto."""

    u_turn: Bools
    wrong_way: Bools
    banned_turn: Bools
    restricted: Bools


def flag_legs(network: Network, legs: Records) -> LegFlags:
    """`legs` may be the routes of several traces, one after the other."""
    edge, before = legs["edge"], np.roll(legs["edge"], 1)
    follows = ~legs["starts_piece"]
    u_turn = follows & (edge == before ^ 1)
    through_node = follows & (legs["from_offset"] == 0)
    banned = np.zeros(len(legs), bool)
    turn, end_turn = network.edge_first_turn[before], network.edge_first_turn[before + 1]
    while (asking := np.flatnonzero(through_node & (turn < end_turn))).size:
        banned[asking] |= network.turn_banned[turn[asking]] & (
            network.turn_to_edge[turn[asking]] == edge[asking]
        )
        turn = turn + 1
    return LegFlags(u_turn, ~network.edge_allowed[edge], banned, network.road_restricted[edge >> 1])


def list_events(result: MatchResult) -> list[Event]:
    """In order of time. Times are NaN if the trace has none."""
    events = [*_route_events(result), *_gaps(result), *_stops(result)]
    return sorted(events, key=lambda event: event.start_time)


def covered_distance(result: MatchResult) -> float:
    rows = _in_order(result, Status.MATCHED, Status.OFF_ROAD)
    steps, piece = _steps_m(_seen(result, rows)), result.placed["piece"][rows]
    if not steps.sum() > 0:
        return float((piece >= 0).any())
    return float(steps[(piece[1:] == piece[:-1]) & (piece[1:] >= 0)].sum() / steps.sum())


def _route_events(result: MatchResult) -> list[Event]:
    legs, events = result.route, []
    flags = flag_legs(result.network, legs)
    for kind in ("u_turn", "banned_turn"):
        for i in np.flatnonzero(getattr(flags, kind)):
            time = float(legs["enter_time"][i])
            events.append(Event(kind, time, time, 0.0, result.lines_of(legs[i : i + 1])[0][:1]))
    for kind in ("wrong_way", "restricted"):
        for run in _runs(getattr(flags, kind), legs["starts_piece"]):
            part = legs[run]
            times = float(part["enter_time"][0]), float(part["exit_time"][-1])
            length = float(np.sum(part["to_offset"] - part["from_offset"]))
            events.append(Event(kind, *times, length, result.lines_of(part)[0]))
    return events


def _gaps(result: MatchResult) -> list[Event]:
    """What lies before, between and after the pieces: from the road, by the fixes, back to the road."""
    rows = _in_order(result, Status.MATCHED, Status.OFF_ROAD)
    piece, events = result.placed["piece"][rows], []
    places = np.column_stack([result.lon[rows], result.lat[rows]])
    places = np.where(np.isnan(places), _seen(result, rows), places)
    spans = [("off_road", max(run.start - 1, 0), run.stop + 1) for run in _runs(piece < 0, False)]
    spans += [("break", i, i + 2) for i in np.flatnonzero((np.diff(piece) > 0) & (piece[:-1] >= 0))]
    for kind, first, end in spans:
        line, times = places[first:end], _times(result, rows[first:end])
        events.append(Event(kind, float(times[0]), float(times[-1]), float(_steps_m(line).sum()), line))
    return events


def _stops(result: MatchResult) -> list[Event]:
    """Times when the car stayed within its position error for LEAST_STOP_S or more."""
    rows = _in_order(result, Status.MATCHED)
    time, along, piece = _times(result, rows), result.placed["along"][rows], result.placed["piece"][rows]
    later = np.searchsorted(time, time + LEAST_STOP_S).clip(max=len(rows) - 1)
    reach = min(2 * result.noise_m, CREEPING_SPEED * LEAST_STOP_S)
    stays = (time[later] - time >= LEAST_STOP_S) & (along[later] - along < reach) & (piece[later] == piece)
    stay_ends = np.maximum.accumulate(np.where(stays, later, -1))
    events = []
    for run in _runs(stay_ends > np.arange(len(rows)), False):
        middle = rows[(run.start + run.stop) // 2]
        place = np.array([[result.lon[middle], result.lat[middle]]])
        events.append(Event("stop", float(time[run.start]), float(time[run.stop]), 0.0, place))
    return events


def _runs(flag: Bools, starts_anew: Bools | bool) -> list[slice]:
    starts = flag & (~np.r_[False, flag[:-1]] | starts_anew)
    ends = flag & np.r_[starts[1:] | ~flag[1:], True]
    return [slice(a, b + 1) for a, b in zip(np.flatnonzero(starts), np.flatnonzero(ends), strict=True)]


def _in_order(result: MatchResult, *statuses: Status) -> Ints:
    rows = np.flatnonzero(np.isin(result.status, statuses))
    return rows[np.argsort(_times(result, rows), kind="stable")]


def _times(result: MatchResult, rows: Ints) -> Floats:
    return np.full(len(rows), np.nan) if result.trace.time is None else result.trace.time[rows]


def _seen(result: MatchResult, rows: Ints) -> Floats:
    return np.column_stack([result.fused.lon[rows], result.fused.lat[rows]])


def _steps_m(lonlat: Floats) -> Floats:
    """On a sphere, since a track off the map may be anywhere."""
    lon, lat = np.radians(lonlat).T
    on_sphere = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return EQUATOR_RADIUS_M * np.linalg.norm(np.diff(on_sphere, axis=0), axis=1)
