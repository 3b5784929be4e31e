"""Routes from one random goal to the next, until they are long enough."""

from typing import NamedTuple

import numpy as np

from roadnets.arrays import Ints
from roadnets.errors import InputError
from roadnets.network import Network
from sim.driver import Wayfinder, back_roads, draw_taste
from sim.route import Route
from sim.settings import DriveSettings

BACK_ROAD_WEIGHT = 0.1  # how likely a metre of service road is as a start or a goal
LARGE_MAP_EDGES = 10_000
SHORTEST_U_TURN_ROAD_M = 40.0
TRIES_FROM_ONE_PLACE = 3
MOST_FAILURES_IN_A_ROW = 60
SLOWEST_PROGRESS = 0.2  # a goal is given up if reaching it is this much slower than the map's usual speed


class Leg(NamedTuple):
    edges: Ints
    reached_m: float  # the route's length at the end of this leg's last edge
    turn_back: bool  # it begins with a U-turn in the middle of the previous leg's last edge


class RandomRoutes:
    def __init__(self, network: Network, settings: DriveSettings) -> None:
        self._network, self._settings = network, settings
        self._wayfinder = Wayfinder(network, settings.route_spread, turn_at_dead_ends=False)
        self._open = np.isfinite(self._wayfinder.edge_cost)
        if not self._open.any():
            raise InputError("network: the map has no road that is open to traffic.")
        weight = network.road_length * np.where(back_roads(network), BACK_ROAD_WEIGHT, 1.0)
        self._goals = _repeat_by_weight(weight.repeat(2) * self._open)
        self._road_place = network.point_xy[network.road_first_point[:-1]] @ np.array([1, 1j])
        self._goal_place = self._road_place[self._goals >> 1]
        width, height = np.ptp(network.point_xy, axis=0)
        self._leg_m = min(settings.leg_m, 0.6 * np.hypot(width, height))
        self._goals_to_compare = int(np.clip(10 * width * height / self._leg_m**2, 4, 2000))
        usual_mps = float(np.median(network.road_speed[self._goals >> 1]))
        self._slowest_mps = SLOWEST_PROGRESS * usual_mps
        if settings.route_spread > 0 and network.edge_count > LARGE_MAP_EDGES:
            self._wayfinder.hurry(usual_mps)

    def draw(self, random: np.random.Generator) -> Route:
        """Add legs, and take one back when it leads nowhere. Settle for the longest route found."""
        taste, wanted_m = draw_taste(random), self._settings.length_m
        start_share = random.random()
        legs = longest = [self._first_leg(random, start_share)]
        failures = 0
        while longest[-1].reached_m < wanted_m and failures < MOST_FAILURES_IN_A_ROW:
            if leg := self._next_leg(legs[-1], taste, random):
                legs = [*legs, leg]
            else:
                failures += 1
                if failures % TRIES_FROM_ONE_PLACE == 0:
                    kept = max(0, len(legs) - failures // TRIES_FROM_ONE_PLACE)
                    legs = legs[:kept] or [self._first_leg(random, start_share)]
            if legs[-1].reached_m > longest[-1].reached_m:
                longest, failures = legs, 0
        return self._join(longest, start_share if longest[-1].reached_m >= wanted_m else 0.0)

    def _first_leg(self, random: np.random.Generator, start_share: float) -> Leg:
        edges = self._goals[int(random.random() * len(self._goals))][np.newaxis]
        return Leg(edges, (1 - start_share) * self._network.road_length[edges[0] >> 1], False)

    def _next_leg(self, previous: Leg, taste: int, random: np.random.Generator) -> Leg | None:
        edge = int(previous.edges[-1])
        turn_back = random.random() < self._settings.u_turn_share
        roomy = self._open[edge ^ 1] and self._network.road_length[edge >> 1] >= SHORTEST_U_TURN_ROAD_M
        turn_back = turn_back and len(previous.edges) > 1 and bool(roomy)
        left_m = self._settings.length_m - previous.reached_m
        wanted_m = min(self._leg_m * (0.4 + random.random()), max(left_m, 0.2 * self._leg_m))
        picks = (random.random(self._goals_to_compare) * len(self._goals)).astype(np.intp)
        distances = abs(self._goal_place[picks] - self._road_place[edge >> 1])
        best = abs(distances - wanted_m).argmin()
        limit_s = (distances[best] + 500.0) / self._slowest_mps
        edges, _ = self._wayfinder.onward(edge ^ turn_back, int(self._goals[picks[best]]), taste, limit_s)
        if not len(edges):
            return None
        # Half of an edge there and half of it back are as long as the whole, which is already counted.
        reached_m = previous.reached_m + self._network.road_length[edges >> 1].sum()
        return Leg(np.insert(edges, 0, edge ^ 1) if turn_back else edges, reached_m, turn_back)

    def _join(self, legs: list[Leg], start_share: float) -> Route:
        edges = np.concatenate([leg.edges for leg in legs])
        starts, ends = np.zeros(len(edges)), self._network.road_length[edges >> 1]
        starts[0], first = start_share * ends[0], 0
        for leg in legs:
            if leg.turn_back:
                starts[first] = ends[first - 1] = ends[first] / 2
            first += len(leg.edges)
        reached = (ends - starts).cumsum()
        count = min(int(reached.searchsorted(self._settings.length_m)) + 1, len(edges))
        ends[count - 1] -= max(0.0, reached[count - 1] - self._settings.length_m)
        return Route(self._network, edges[:count], starts[:count], ends[:count])


def _repeat_by_weight(weight: np.ndarray) -> Ints:
    """Indices in proportion to their weights, so that a uniform pick among them is a weighted one."""
    total = weight.cumsum()
    count = max(len(weight), min(16 * len(weight), 1_000_000))
    return total.searchsorted((np.arange(count) + 0.5) * (total[-1] / count)).astype(np.int32)
