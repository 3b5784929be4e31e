"""When a car cannot see the sky: in tunnels, in drawn zones and in time windows."""

import numpy as np

from roadnets.arrays import Bools, Floats
from roadnets.errors import InputError
from roadnets.network import Network
from sim.motion import ARRIVE, LEAVE, Motion
from sim.path import X, Y
from sim.settings import GnssSettings


class Outages:
    def __init__(self, network: Network, settings: GnssSettings) -> None:
        self._settings = settings
        self._zones = [_zone(network, corners, i) for i, corners in enumerate(settings.outage_zones)]

    def during(self, motion: Motion) -> list[tuple[float, float]]:
        """The seconds at which each outage begins and ends, in order of beginning. They may overlap."""
        hidden = self._in_tunnels(motion) if self._settings.tunnel_outages else []
        for zone in self._zones:
            hidden += _runs(_contains(zone, motion.knots[:, X], motion.knots[:, Y]))
        schedule = motion.schedule
        spans = [
            (schedule[first, ARRIVE], schedule[end - 1, LEAVE] if end < len(schedule) else np.inf)
            for first, end in hidden
            if end > first
        ]
        spans += self._settings.outage_windows_s
        return sorted((start, end + self._settings.reacquire_s) for start, end in spans)

    def _in_tunnels(self, motion: Motion) -> list[tuple[int, int]]:
        route, step_m = motion.route, motion.knot_along[1]
        tunnel = route.network.road_tunnel[route.edges >> 1]
        if not tunnel.any():
            return []
        return [
            (int(route.edge_along[first] / step_m + 0.5), int(route.edge_along[end] / step_m + 0.5) + 1)
            for first, end in _runs(tunnel)
            if route.network.road_length[route.edges[first:end] >> 1].sum()
            >= self._settings.shortest_tunnel_m
        ]


def _runs(flags: Bools) -> list[tuple[int, int]]:
    """The first index of each run of true flags, and the index after its last."""
    padded = np.concatenate(([False], flags, [False]))
    changes = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(changes[::2], changes[1::2], strict=True))


def _contains(zone: object, x: Floats, y: Floats) -> Bools:
    import shapely

    return shapely.contains_xy(zone, x, y)


def _zone(network: Network, corners: tuple[tuple[float, float], ...], index: int) -> object:
    import shapely

    xy = network.frame.to_xy(*np.transpose(corners))
    if np.isfinite(xy).all():
        zone = shapely.Polygon(xy)
        if not zone.is_valid:
            raise InputError(
                f"gnss.outage_zones: zone {index + 1} crosses itself or has no area. "
                "List its corners in order round the outline."
            )
        shapely.prepare(zone)
        road = np.arange(network.road_count).repeat(np.diff(network.road_first_point))
        if shapely.intersects(zone, shapely.linestrings(network.point_xy, indices=road)).any():
            return zone
    raise InputError(f"gnss.outage_zones: zone {index + 1} covers no road. {describe_extent(network)}")


def describe_extent(network: Network) -> str:
    (west, south), (east, north) = network.point_lonlat.min(axis=0), network.point_lonlat.max(axis=0)
    return f"Give [longitude, latitude] within [{west:.4f}, {south:.4f}] to [{east:.4f}, {north:.4f}]."
