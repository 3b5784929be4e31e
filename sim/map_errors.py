"""A map that differs from the roads that are driven: shifted, incomplete, and wrong about one-ways."""

from dataclasses import dataclass

import numpy as np

from roadnets.arrays import Floats, Ints
from roadnets.editing import edited
from roadnets.errors import InputError
from roadnets.network import Network
from sim.noise import stream
from sim.settings import MapErrorSettings

WAVES = 12  # the sine waves that add up to the shift along each axis


@dataclass(frozen=True, eq=False)
class FaultyMap:
    """The map to give the matcher, and the way back from its edges to the true map's."""

    network: Network
    true_network: Network
    true_road: Ints  # for each of its roads

    def true_edges(self, edges: Ints) -> Ints:
        """The true map's numbers for this map's edges. A negative number, for no edge, stays."""
        return np.where(edges < 0, edges, 2 * self.true_road[edges >> 1] + (edges & 1))

    def true_offsets(self, edges: Ints, offsets: Floats) -> Floats:
        """Offsets on this map's edges, rescaled to the true lengths."""
        roads = edges >> 1
        return (
            offsets * self.true_network.road_length[self.true_road[roads]] / self.network.road_length[roads]
        )


def faulty_map(network: Network, settings: MapErrorSettings, seed: int = 0) -> FaultyMap:
    """The same for every drive of a seed. With no errors set, its network is the true one."""
    if not (settings.shift_m or settings.missing_road_share or settings.wrong_oneway_share):
        return FaultyMap(network, network, np.arange(network.road_count))
    ways, road_way = np.unique(network.road_way_id, return_inverse=True)
    missing = _choose(len(ways), settings.missing_road_share, stream(seed, "missing roads"))
    if missing.all():
        raise InputError("map_errors.missing_road_share: no road would be left. Lower it.")
    wrong = _choose(len(ways), settings.wrong_oneway_share, stream(seed, "wrong one-ways"))[road_way]
    runs_forward = (stream(seed, "one-way directions").random(len(ways)) < 0.5)[road_way]
    allowed = network.edge_allowed.reshape(-1, 2)
    made_one_way = np.column_stack([runs_forward, ~runs_forward])
    mistagged = np.where(allowed.all(axis=1, keepdims=True), made_one_way, allowed[:, ::-1])
    copy, true_road = edited(
        network,
        point_xy=network.point_xy + _smooth_shift(network.point_xy, settings, stream(seed, "map shift")),
        keep_roads=~missing[road_way],
        edge_allowed=np.where(wrong[:, np.newaxis], mistagged, allowed).ravel(),
    )
    return FaultyMap(copy, network, true_road)


def _choose(count: int, share: float, random: np.random.Generator) -> np.ndarray:
    """Flags for that share of the items. A larger share includes those of a smaller one."""
    return random.permutation(count) < round(share * count)


def _smooth_shift(xy: Floats, settings: MapErrorSettings, random: np.random.Generator) -> Floats:
    shift = np.zeros_like(xy)
    for axis in range(2):
        for _ in range(WAVES):
            wave = random.standard_normal(2) / settings.shift_scale_m
            shift[:, axis] += np.sin(xy[:, 0] * wave[0] + xy[:, 1] * wave[1] + random.uniform(0, 2 * np.pi))
    return shift * settings.shift_m / np.sqrt(2 * np.mean(shift**2))
