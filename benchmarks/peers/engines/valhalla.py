"""Valhalla's matcher, Meili, called in this process."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import valhalla

from benchmarks.peers.cases import Case
from benchmarks.peers.engines import Call, Match, Options
from benchmarks.peers.engines.polyline import decode_polyline
from benchmarks.peers.roads import SharedRoads
from sim.drive import Measurements

# Asking for less makes it faster.
ATTRIBUTES = ["matched.type", "matched.point", "shape", "edge.begin_shape_index", "edge.end_shape_index"]
WIDEST_SEARCH_M = 200
BUILD_TILES = Path(valhalla.__file__).with_name("bin") / "valhalla_build_tiles"


class Engine:
    def __init__(self, roads: SharedRoads, folder: Path) -> None:
        self.config_file = folder / "valhalla.json"
        self.config = valhalla.get_config(tile_extract="", tile_dir=folder)
        self.config["mjolnir"]["concurrency"] = 1
        self.config["meili"]["default"]["max_search_radius"] = WIDEST_SEARCH_M
        self.config["service_limits"]["trace"]["max_search_radius"] = WIDEST_SEARCH_M
        self.config_file.write_text(json.dumps(self.config))
        subprocess.run([BUILD_TILES, "-c", self.config_file, roads.pbf], check=True, capture_output=True)

    def choices(self, case: Case) -> dict[str, list[Any]]:
        sigma = case.sigma_m
        return {
            "search_radius": [round(35 + 5 * sigma), round(15 + 5 * sigma)],
            "interpolation_distance": [round(10 + 5 * sigma), round(2 * sigma), round(20 + 10 * sigma)],
            "turn_penalty_factor": [200, 0, 50, 500],
            "sigma_z": [round(sigma, 1), round(2 * sigma, 1)],
            "beta": [3, 10, 30],
        }

    def prepare(self, case: Case, options: Options) -> Call:
        self.config["meili"]["default"]["breakage_distance"] = max(2000, case.longest_step_m)
        self.config_file.write_text(json.dumps(self.config))
        actor = valhalla.Actor(self.config_file)
        request = {
            "costing": "auto",
            "shape_match": "map_snap",
            "filters": {"attributes": ATTRIBUTES, "action": "include"},
            "trace_options": {"gps_accuracy": case.sigma_m, **options},
        }

        def match(fixes: Measurements) -> str | None:
            columns = fixes.time.tolist(), fixes.lon.tolist(), fixes.lat.tolist()
            request["shape"] = [{"time": t, "lon": x, "lat": y} for t, x, y in zip(*columns, strict=True)]
            try:
                return actor.trace_attributes(json.dumps(request))
            except RuntimeError:  # no route was found
                return None

        return match

    def read(self, answer: str | None, fixes: int) -> Match:
        if answer is None:
            return Match.nothing(fixes)
        found = json.loads(answer)
        points = [
            (np.nan, np.nan) if point["type"] == "unmatched" else (point["lon"], point["lat"])
            for point in found["matched_points"]
        ]
        # The shape runs on across breaks in the route, so each edge is taken as a piece.
        shape = decode_polyline(found["shape"])
        lines = [shape[edge["begin_shape_index"] : edge["end_shape_index"] + 1] for edge in found["edges"]]
        return Match(np.array(points), lines)
