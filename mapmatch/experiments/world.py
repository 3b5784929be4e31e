"""A scenario's roads and drives, as its matchers meet them."""

import itertools
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mapmatch import fusion, live
from mapmatch.experiments.scenario import MatcherEntry, Scenario
from mapmatch.matching.matcher import Matcher
from mapmatch.matching.result import MatchResult
from mapmatch.traces.trace import FIX_COLUMNS, Trace
from roadnets.arrays import Bools
from roadnets.errors import InputError
from roadnets.network import Network
from sim import Drive, FaultyMap, Measurements, Simulator, Truth, faulty_map

MOST_FIXES = 20_000_000  # times the matchers, in a run, which keeps them all in memory
_TOWN_SPEED_MPS = 8.0


@dataclass(frozen=True, eq=False)
class Trial:
    """One drive, with a row for each moment at which a GNSS fix was due."""

    truth: Truth
    gnss: Trace
    fused: Trace | None
    """None unless the car has both a gyro and an odometer."""
    unaided: Trace | None
    """Dead reckoning alone, from the true start; if it was asked for."""
    index: int
    purpose: str

    def __len__(self) -> int:
        return len(self.gnss)

    @property
    def outage(self) -> Bools:
        return np.isnan(self.gnss.lat)

    def fixes(self, dead_reckoning: bool = True) -> Trace:
        """What a matcher is given."""
        return self.fused if dead_reckoning and self.fused is not None else self.gnss


class World:
    """Threads may share one. Each `purpose`, such as "train", "tune" or "test", has drives of its own."""

    def __init__(self, scenario: Scenario, network: Network) -> None:
        self.scenario, self.network = scenario, network
        self._this_thread = threading.local()

    @cached_property
    def map(self) -> FaultyMap:
        """Its `network` is the one to match on."""
        return faulty_map(self.network, self.scenario.map_errors, self.scenario.seed)

    def drive(self, index: int, purpose: str = "test") -> Drive:
        """A drive with a row for every reading of every sensor."""
        simulators = vars(self._this_thread)
        if purpose not in simulators:
            simulators[purpose] = Simulator(self.network, self.scenario, self.scenario.seed, purpose)
        return simulators[purpose].drive(index)

    def trial(self, index: int, purpose: str = "test", unaided: bool = False) -> Trial:
        drive = self.drive(index, purpose)
        log, truth, epochs = as_trace(drive), drive.truth, drive.gnss_epoch
        fused = alone = None
        if self.scenario.has_dead_reckoning:
            fused = fusion.fuse(log, self.scenario.fusion).select(epochs)
            if unaided:
                track = fusion.dead_reckon(log, lon=truth.lon[0], lat=truth.lat[0], heading=truth.heading[0])
                alone = track.select(epochs)
        return Trial(truth_at(truth, epochs), log.select(epochs, FIX_COLUMNS), fused, alone, index, purpose)

    def match(self, trial: Trial, matcher: Matcher, entry: MatcherEntry) -> MatchResult:
        """The result's trace is the fixes that were matched."""
        fixes = trial.fixes(entry.dead_reckoning)
        if not entry.live:
            return matcher.match(fixes)
        if fixes is trial.gnss:
            return live.OnlineMatcher(matcher, entry.delay).replay(fixes)
        drive = self.drive(trial.index, trial.purpose)  # a trial does not keep the sensors' many rows
        navigator = live.Navigator(matcher, entry.delay, fusion=self.scenario.fusion)
        result = navigator.replay(as_trace(drive), drive.gnss_epoch)
        result.trace = result.fused
        return result

    def learning_drives(self, dead_reckoning: bool = True) -> Iterator[Drive]:
        """Endless drives to train on, whose measurements are the fixes that a matcher would be given."""
        for index in itertools.count():
            trial = self.trial(index, "train")
            fixes = trial.fixes(dead_reckoning)
            columns = {name: getattr(fixes, name) for name in Measurements.__dataclass_fields__}
            yield Drive(index, Measurements(**columns), trial.truth, np.ones(len(trial), np.bool_))


def load_network(scenario: Scenario) -> Network:
    try:
        return scenario.network.load()
    except InputError as error:
        raise InputError(f"network: {error}") from None


def expected_fixes(scenario: Scenario) -> float:
    """Roughly how many fixes each drive has."""
    return 2 + scenario.drives.length_m / _TOWN_SPEED_MPS / scenario.gnss.interval_s


def refuse_too_many_fixes(scenario: Scenario, matchers: int = 1) -> None:
    fixes = scenario.drives.count * expected_fixes(scenario) * matchers
    if fixes > MOST_FIXES:
        raise InputError(
            f"drives.count: that makes about {fixes:,.0f} fixes to match, and the limit is {MOST_FIXES:,}. "
            "Use fewer or shorter drives, fewer matchers, or a longer gnss.interval_s."
        )


def as_trace(drive: Drive) -> Trace:
    """Everything that the car's sensors logged."""
    columns: dict[str, Any] = drive.measurements.columns()
    return Trace(**columns, trace_id=str(drive.index))


def truth_at(truth: Truth, rows: Bools) -> Truth:
    columns: dict[str, Any] = {name: values[rows] for name, values in truth.columns().items()}
    return replace(truth, **columns)
