"""OSRM's match service with its car profile, called in this process."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import osrm

from benchmarks.peers.cases import Case
from benchmarks.peers.engines import Call, Match, Options
from benchmarks.peers.engines.polyline import decode_polyline
from benchmarks.peers.roads import SharedRoads
from sim.drive import Measurements

PACKAGE = Path(osrm.__file__).parent
STEADY_HEADING_MPS = 3.0  # a slower car's heading is mostly noise


class Engine:
    def __init__(self, roads: SharedRoads, folder: Path) -> None:
        self.graph = folder / "roads.osrm"
        (pbf := folder / "roads.osm.pbf").symlink_to(roads.pbf)  # it writes beside its input
        _run_tool("extract", pbf, "--profile", PACKAGE / "share/profiles/car.lua")
        _run_tool("partition", self.graph)
        _run_tool("customize", self.graph)

    def choices(self, case: Case) -> dict[str, list[Any]]:
        return {
            "radius": [round(times * case.sigma_m, 1) for times in (2, 1, 3, 5)],
            "tidy": [True, False],
            "gaps": ["ignore", "split"],
            "bearing_range": [None, 45, 90] if case.motion else [None],
        }

    def prepare(self, case: Case, options: Options) -> Call:
        service = osrm.OSRM(storage_config=str(self.graph), algorithm="MLD", use_shared_memory=False)

        def match(fixes: Measurements) -> Any:
            request = osrm.MatchParameters(
                coordinates=list(zip(fixes.lon.tolist(), fixes.lat.tolist(), strict=True)),
                timestamps=np.rint(fixes.time).astype(int).tolist(),
                radiuses=[options["radius"]] * len(fixes.time),
                bearings=_bearings(fixes, options["bearing_range"]),
                tidy=options["tidy"],
                gaps=options["gaps"],
                overview="full",
                geometries="polyline6",
                generate_hints=False,
            )
            try:
                return service.Match(request)
            except RuntimeError:  # no route was found
                return None

        return match

    def read(self, answer: Any, fixes: int) -> Match:
        if answer is None:
            return Match.nothing(fixes)
        points = [
            tuple(point["location"]) if isinstance(point, osrm.Object) else (np.nan, np.nan)
            for point in answer["tracepoints"]
        ]
        return Match(np.array(points), [decode_polyline(piece["geometry"]) for piece in answer["matchings"]])


def _run_tool(name: str, *arguments: str | Path) -> None:
    command = [PACKAGE / "bin" / f"osrm-{name}", *arguments, "--threads", "1"]
    subprocess.run(command, check=True, capture_output=True)


def _bearings(fixes: Measurements, range_deg: int | None) -> list[tuple[int, int] | None]:
    if range_deg is None:
        return []
    motion = zip(fixes.heading.tolist(), fixes.speed.tolist(), strict=True)
    return [(int(heading) % 360, range_deg) if mps > STEADY_HEADING_MPS else None for heading, mps in motion]
