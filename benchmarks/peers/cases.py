"""The kinds of drive on which the matchers are compared."""

import math
from typing import NamedTuple

import sim
from roadnets import Network

SEED = 11


class Case(NamedTuple):
    noise: str  # a GNSS preset
    interval_s: int
    motion: bool = False  # whether fixes have heading and speed

    @property
    def name(self) -> str:
        return f"{self.noise}-{self.interval_s}s{'-motion' * self.motion}"

    @property
    def gnss(self) -> sim.GnssSettings:
        """Without outages, since the peers take no blank fixes."""
        return sim.GnssSettings(
            preset=self.noise,
            interval_s=self.interval_s,
            reports_motion=self.motion,
            reports_accuracy=False,
            tunnel_outages=False,
        )

    @property
    def sigma_m(self) -> float:
        """The noise along each axis, which only the peers are told."""
        gnss = self.gnss
        return math.hypot(gnss.sigma_m, gnss.white_m) * math.sqrt((1 + gnss.cross_street_factor**2) / 2)

    @property
    def longest_step_m(self) -> float:
        """How far a peer must look for a path between two fixes: about twice what a fast car covers."""
        return max(300.0, 50.0 * self.interval_s)

    def drives(self, network: Network, purpose: str) -> list[sim.Drive]:
        """Each purpose has drives of its own. Sparse cases have more, since each has few fixes."""
        count = round(20 * math.sqrt(self.interval_s))
        return sim.simulate(network, sim.SimSettings(gnss=self.gnss), SEED, purpose, range(count))


SAMPLINGS = (1, False), (1, True), (4, False), (15, False), (30, False), (60, False)
CASES = {
    case.name: case for case in (Case(noise, *each) for noise in ("open", "urban") for each in SAMPLINGS)
}
