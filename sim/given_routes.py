"""Routes that a scenario spells out: through waypoints, or along listed ways."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from roadnets.arrays import Ints
from roadnets.editing import edited
from roadnets.errors import InputError
from roadnets.index import nearest_edges
from roadnets.network import Network
from sim.driver import Wayfinder, draw_taste
from sim.outages import describe_extent
from sim.route import Route
from sim.settings import DriveSettings

SNAP_RADIUS_M = 200.0
AT_NODE_M = 3.0  # a waypoint this near a junction is on every road that meets there


class Stop(NamedTuple):
    """One way to pass a waypoint."""

    edge: int
    offset: float


class Trip(NamedTuple):
    """The best way found from the first waypoint to a stop."""

    seconds: float
    start_offset: float
    edges: tuple[Ints, ...]


class WaypointRoutes:
    """The car passes each waypoint in whichever direction makes the whole trip quickest."""

    def __init__(self, network: Network, settings: DriveSettings) -> None:
        self._network = network
        self._wayfinder = Wayfinder(network, settings.route_spread, turn_at_dead_ends=True)
        self._stops = [self._stops_at(*place) for place in _snap(network, settings)]

    def draw(self, random: np.random.Generator) -> Route:
        taste = draw_taste(random)
        trips = {stop: Trip(0.0, stop.offset, (np.array([stop.edge]),)) for stop in self._stops[0]}
        for number, stops in enumerate(self._stops[1:], start=2):
            options = {
                stop: [self._extend(trip, last, stop, taste) for last, trip in trips.items()]
                for stop in stops
            }
            best = {stop: min(found, key=lambda trip: trip.seconds) for stop, found in options.items()}
            trips = {stop: trip for stop, trip in best.items() if trip.seconds < np.inf}
            if not trips:
                raise InputError(
                    f"drives.waypoints: no legal route leads from waypoint {number - 1} to {number}. "
                    "Move one of them; a one-way road or the map's edge may be in the way."
                )
        end, trip = min(trips.items(), key=lambda item: item[1].seconds)
        return _without_stubs(
            Route.along(self._network, np.concatenate(trip.edges), trip.start_offset, end.offset)
        )

    def _stops_at(self, edge: int, offset: float) -> list[Stop]:
        network, length = self._network, float(self._network.road_length[edge >> 1])
        stops = [Stop(edge, offset), Stop(edge ^ 1, length - offset)]
        if (nearer := min(stops, key=lambda stop: stop.offset)).offset < AT_NODE_M:
            leaving = np.flatnonzero(network.edge_start_node == network.edge_start_node[nearer.edge]).tolist()
            stops = [Stop(edge, 0.0) for edge in leaving]
            stops += [Stop(edge ^ 1, float(network.road_length[edge >> 1])) for edge in leaving]
        return [stop for stop in stops if np.isfinite(self._wayfinder.edge_cost[stop.edge])]

    def _extend(self, trip: Trip, last: Stop, stop: Stop, taste: int) -> Trip:
        seconds = trip.seconds + self._seconds_into(stop) - self._seconds_into(last)
        if stop.edge == last.edge and stop.offset >= last.offset:
            return trip._replace(seconds=seconds)
        edges, between = self._wayfinder.onward(last.edge, stop.edge, taste)
        seconds += self._wayfinder.edge_cost[last.edge] + between
        return Trip(seconds, trip.start_offset, (*trip.edges, edges))

    def _seconds_into(self, stop: Stop) -> float:
        return self._wayfinder.edge_cost[stop.edge] * stop.offset / self._network.road_length[stop.edge >> 1]


def _snap(network: Network, settings: DriveSettings) -> list[tuple[int, float]]:
    """Each waypoint's edge and offset on the nearest public road."""
    public = network
    origins: Ints = np.arange(network.road_count)
    if network.road_restricted.any() and not network.road_restricted.all():
        public, origins = edited(network, keep_roads=~network.road_restricted)
    lon, lat = np.transpose(settings.waypoints)
    edges, offsets, _ = nearest_edges(public, lon, lat, SNAP_RADIUS_M)
    for index in np.flatnonzero(edges < 0):
        raise InputError(
            f"drives.waypoints: waypoint {index + 1}, {list(settings.waypoints[index])}, has no road within "
            f"{SNAP_RADIUS_M:.0f} m. {describe_extent(network)}"
        )
    return list(zip((2 * origins[edges >> 1] + (edges & 1)).tolist(), offsets.tolist(), strict=True))


def _without_stubs(route: Route) -> Route:
    """Drop a first or last edge of which nothing is driven, as at a waypoint on a junction."""
    driven = np.flatnonzero(route.end_offsets > route.start_offsets)
    kept = slice(driven[0], driven[-1] + 1) if len(driven) else slice(None)
    return Route(route.network, route.edges[kept], route.start_offsets[kept], route.end_offsets[kept])


def route_along_ways(network: Network, ways: tuple[int | str, ...]) -> Route:
    """Follow each way until it meets the next. The first and last are driven as far as they go."""
    allowed = np.flatnonzero(network.edge_allowed)
    ids = network.way_ids(allowed)
    way_edges = [set(allowed[ids == _as_id(network, way)].tolist()) for way in ways]
    for way, edges in zip(ways, way_edges, strict=True):
        if not edges:
            raise InputError(f"drives.ways: the map has no way {way!r} that can be driven.")

    # For each edge of the present way that can be reached, the edges that lead to it and the edge itself.
    reached = _follow(network, way_edges[0], {edge: [edge] for edge in sorted(way_edges[0])}, longest=True)
    for number, (way, next_way) in enumerate(pairwise(ways), start=1):
        entries: dict[int, list[int]] = {}
        for path in sorted(reached.values(), key=lambda path: _length(network, path), reverse=number == 1):
            for edge in _next_edges(network, path[-1], way_edges[number], u_turn=way == next_way):
                entries.setdefault(edge, [*path, edge])
        if not entries:
            raise InputError(
                f"drives.ways: way {way!r} does not lead on to way {next_way!r}. List every way of the route "
                "in order, and mind one-way roads and turn bans."
            )
        reached = _follow(network, way_edges[number], entries, longest=False)
    return Route.along(network, max(reached.values(), key=lambda path: _length(network, path)))


def _as_id(network: Network, way: int | str) -> int | str:
    if network.way_labels:
        return str(way)
    return int(way) if str(way).removeprefix("-").isdecimal() else way


def _length(network: Network, edges: list[int]) -> float:
    return float(network.road_length[np.array(edges) >> 1].sum())


def _next_edges(network: Network, edge: int, among: set[int], u_turn: bool = False) -> list[int]:
    turns = slice(network.edge_first_turn[edge], network.edge_first_turn[edge + 1])
    legal = network.turn_to_edge[turns][~network.turn_banned[turns]].tolist()
    return [onward for onward in legal if onward in among and (u_turn or onward != edge ^ 1)]


def _follow(
    network: Network, way: set[int], entries: dict[int, list[int]], longest: bool
) -> dict[int, list[int]]:
    """Walk along a way from each entry, keeping for each edge the longest or else the shortest walk to it."""
    reached: dict[int, list[int]] = {}
    for path in entries.values():
        walked = set()
        while path[-1] not in walked:
            walked.add(edge := path[-1])
            if edge not in reached or (len(path) > len(reached[edge])) == longest:
                reached[edge] = path
            if onward := _next_edges(network, edge, way):
                path = [*path, onward[0]]
    return reached
