"""Simulated drives as files, for any matcher to be tested on."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from mapmatch.experiments.scenario import Scenario
from mapmatch.experiments.scenario_files import Changes, Source, as_scenario, input_files
from mapmatch.experiments.world import World, as_trace, expected_fixes, load_network, truth_at
from mapmatch.outputs.folder import output_folder
from mapmatch.outputs.traces import write_traces
from mapmatch.progress import Report, silent
from mapmatch.traces.arrow import as_table
from mapmatch.traces.trace import FIX_COLUMNS, SENSORS, Trace
from roadnets import save
from roadnets.arrays import Floats
from roadnets.errors import InputError
from sim import Drive, Route, Truth

FORMATS = ("csv", "parquet", "gpx", "nmea")
DEGREE_DECIMALS = 8  # a millimetre
_DECIMALS = {"lat": DEGREE_DECIMALS, "lon": DEGREE_DECIMALS, "heading": 3, "speed": 3, "accuracy": 2}
_KEPT_ROWS = 2_000_000  # more than this are simulated again for each file
MOST_ROWS = 1_000_000_000


def write_drives(
    scenario: Scenario | Source,
    folder: str | Path,
    changes: Changes | None = None,
    *,
    formats: Collection[str] = ("csv",),
    report: Report = silent,
) -> list[str]:
    """Write what `mapmatch simulate` writes: the drives that a run is tested on. Returns the files' names."""
    scenario = as_scenario(scenario, changes)
    if unknown := set(formats) - set(FORMATS):
        raise InputError(f"There is no format {min(unknown)!r}. Choose from {', '.join(FORMATS)}.")
    count, rows_a_drive = scenario.drives.count, _expected_rows(scenario)
    if count * rows_a_drive > MOST_ROWS:
        raise InputError(
            f"drives.count: that makes about {count * rows_a_drive:,.0f} rows, and the limit is "
            f"{MOST_ROWS:,}. Use fewer or shorter drives, or slower sensors."
        )
    views = {"fixes": _fixes, "truth": _truth_at_fixes}
    if scenario.gyro or scenario.odometer:
        views |= {"sensors": as_trace, "sensors_truth": lambda drive: _truth(drive.truth, drive.index)}
    files = [file for form in dict.fromkeys(formats) for file in _files(form, views, count)]
    names = [name for name, _, _ in files]
    with output_folder(folder, "simulate", names=names, inputs=input_files(scenario)) as staging:
        report("Loading the map")
        world = World(scenario, load_network(scenario))
        drive = lru_cache(count if count * rows_a_drive <= _KEPT_ROWS else 1)(world.drive)
        done, total = 0, sum(len(indices) for _, _, indices in files)

        def traces(view: Callable[[Drive], Trace], indices: range) -> Iterator[Trace]:
            nonlocal done
            for index in indices:
                yield _rounded(view(drive(index)))
                report("Simulating", done := done + 1, total)

        for name, view, indices in files:
            write_traces(staging / name, traces(view, indices))
        write_true_routes(staging / "true_routes.geojson", (drive(i).truth.route for i in range(count)))
        if world.map.network is not world.network:
            save(world.map.network, staging / "faulty_map.roadnet")
        return sorted(file.name for file in staging.iterdir())


def write_true_routes(file: Path, routes: Iterable[Route]) -> None:
    """GeoJSON with the centre line of each drive."""
    with file.open("w", encoding="utf-8") as stream:
        stream.write('{"type": "FeatureCollection", "features": [')
        for index, route in enumerate(routes):
            facts = {
                "trace_id": str(index),
                "length_m": round(route.length, 2),
                "way_ids": route.way_ids.tolist(),
            }
            line = {"type": "LineString", "coordinates": route.line.round(DEGREE_DECIMALS).tolist()}
            feature = json.dumps({"type": "Feature", "properties": facts, "geometry": line})
            stream.write(f"{',' if index else ''}\n{feature}")
        stream.write("\n]}\n")


def _files(form: str, views: dict[str, Any], count: int) -> Iterator[tuple[str, Any, range]]:
    for stem, view in views.items():
        if form == "nmea":  # it has no way to tell drives apart
            digits = len(str(count - 1))
            yield from ((f"{stem}-{i:0{digits}}.nmea", view, range(i, i + 1)) for i in range(count))
        elif not (form == "gpx" and stem.startswith("sensors")):  # every GPX point needs a position
            yield f"{stem}.{form}", view, range(count)


def _expected_rows(scenario: Scenario) -> float:
    rates = [sensor.rate_hz for sensor in (scenario.gyro, scenario.odometer) if sensor]
    return expected_fixes(scenario) * max([1, *(rate * scenario.gnss.interval_s for rate in rates)])


def _fixes(drive: Drive) -> Trace:
    """A row for each fix that was due. The gyro and the odometer give their mean since the row before."""
    log = as_trace(drive)
    fixes, time = log.select(drive.gnss_epoch, FIX_COLUMNS), drive.truth.time - drive.truth.time[0]
    for name in "wheel_speed", "yaw_rate":
        if (readings := getattr(log, name)) is not None:
            setattr(fixes, name, _means_between(time[drive.gnss_epoch], time, readings))
    return fixes


def _means_between(moments: Floats, time: Floats, readings: Floats) -> Floats:
    time, readings = time[np.isfinite(readings)], readings[np.isfinite(readings)]
    if not len(time):
        return np.full(len(moments), np.nan)
    total = np.cumsum(readings * np.diff(time, prepend=0))
    return np.concatenate([readings[:1], np.diff(np.interp(moments, time, total)) / np.diff(moments)])


def _truth_at_fixes(drive: Drive) -> Trace:
    return _truth(truth_at(drive.truth, drive.gnss_epoch), drive.index)


def _truth(truth: Truth, index: int) -> Trace:
    on_road = {
        "road_lat": truth.road_lat.round(DEGREE_DECIMALS),
        "road_lon": truth.road_lon.round(DEGREE_DECIMALS),
        "way_id": truth.route.network.way_ids(truth.edge),
        "along_m": truth.along.round(3),
    }
    motion = truth.heading, truth.speed
    return Trace(truth.time, truth.lat, truth.lon, *motion, trace_id=str(index), extra=as_table(on_road))


def _rounded(trace: Trace) -> Trace:
    for name in SENSORS:
        if (values := getattr(trace, name)) is not None:
            setattr(trace, name, values.round(_DECIMALS.get(name, 6)))
    if trace.heading is not None:
        trace.heading %= 360
    return trace
