"""Each matcher behind one interface. The module named after it holds its `Engine`."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from benchmarks.peers.cases import Case
from benchmarks.peers.roads import SharedRoads
from roadnets.arrays import Floats
from sim.drive import Measurements

OURS = "mapmatch"
PEERS = ("Valhalla", "OSRM", "fastmm")  # in lower case, each is the name of its package

Options = dict[str, Any]
Call = Callable[[Measurements], Any]


class Match(NamedTuple):
    """In longitude and latitude."""

    points: Floats  # one for each fix; NaN where there is no match
    lines: list[Floats]  # one for each unbroken piece of the route

    @classmethod
    def nothing(cls, fixes: int) -> "Match":
        return cls(np.full((fixes, 2), np.nan), [])


class Engine(Protocol):
    def __init__(self, roads: SharedRoads, folder: Path) -> None:
        """Read the map. Any files go in `folder`."""

    def choices(self, case: Case) -> dict[str, list[Any]]:
        """The values to try for each setting, the likeliest first."""

    def prepare(self, case: Case, options: Options) -> Call:
        """The call that is timed: from a drive's arrays to the matcher's own form of answer."""

    def read(self, answer: Any, fixes: int) -> Match:
        """Not timed."""


def is_installed(peer: str) -> bool:
    """Says so if it is not."""
    if not (found := find_spec(peer.lower())):
        print(f"{peer} is left out: it is not installed. It is in the group `peers`, for Python 3.12.")
    return bool(found)


def engine_class(name: str) -> type[Engine]:
    return import_module(f"{__name__}.{name.lower()}").Engine


def first_choices(engine: Engine, case: Case) -> Options:
    return {setting: values[0] for setting, values in engine.choices(case).items()}
