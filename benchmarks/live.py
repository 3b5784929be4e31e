"""Live matching: the tunnel fork, map feedback, route error against offline, and speed against Leuven's.

uv run --group bench python -m benchmarks.live [MAP | CASE ...]

Drives are simulated on each map. A case is a folder with fixes.parquet (trace_id, time, lat, lon) and
routes.parquet (trace_id, map, and the true route as wkb). Its maps are in ../../maps.
"""

import itertools
import logging
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

import roadnets
import sim
from mapmatch import Matcher, Navigator, OnlineMatcher, Trace
from mapmatch.experiments.measures import Stretches, right_fixes, route_mismatch_m
from mapmatch.experiments.world import as_trace, truth_at

DRIVES, FEEDBACK_DRIVES, DELAY = 200, 20, 10
LEUVEN_FIXES = 60  # its time for each fix grows with the trace, so short ones favour it
FORK_M = 1500.0  # along the route


def navigate(navigator: Navigator, drive: sim.Drive, rows: int | None = None) -> pd.DataFrame:
    """At each GNSS epoch: the present road, and the errors of both filters and of the present place."""
    log, truth, found = pd.DataFrame(drive.measurements.columns())[:rows], drive.truth, []
    names = ["time", "lat", "lon", "heading", "speed", "accuracy", "wheel_speed", "yaw_rate"]
    for (*fix, accuracy, wheel_speed, yaw_rate), due in zip(
        log[names].values.tolist(), drive.gnss_epoch, strict=False
    ):
        navigator.sense(fix[0], wheel_speed, yaw_rate)
        if due:
            place = navigator.update(*fix, accuracy=accuracy).present
            found.append(
                (
                    *navigator.unaided[:2],
                    *navigator.estimate[:2],
                    place.lon,
                    place.lat,
                    place.edge,
                    place.offset,
                )
            )
    navigator.finish()
    columns, at = np.transpose(found), np.flatnonzero(drive.gnss_epoch[:rows])
    table = pd.DataFrame({"edge": columns[6].astype(int), "offset": columns[7], "along": truth.along[at]})
    cars = {
        "unaided": (truth.lon, truth.lat),
        "aided": (truth.lon, truth.lat),
        "present": (truth.road_lon, truth.road_lat),
    }
    for i, (name, (lon, lat)) in enumerate(cars.items()):
        table[name] = np.hypot(*sim.errors_against(*columns[2 * i : 2 * i + 2], lon[at], lat[at]))
    return table


def report_tunnel() -> None:
    network = roadnets.load("tunnel-fork")
    navigator, exits = Navigator(network), []
    for seed, ways in enumerate([[1, 2, 3, 5], [1, 2, 4, 6]]):
        settings = sim.SimSettings(drives={"ways": ways}, gyro={}, odometer={})
        for drive in sim.simulate(network, settings, seed, indices=range(DRIVES // 2)):
            last_inside = np.flatnonzero(network.way_ids(drive.truth.edge) == ways[2])[-1]
            table = navigate(navigator, drive, last_inside + 1)
            right = (table["edge"] >= 0) & np.isin(network.way_ids(table["edge"]), ways[2:])
            exits.append(
                (right.iloc[-1], table["along"][~right].max() - FORK_M, *table.iloc[-1][["unaided", "aided"]])
            )
    named, wrong_until, unaided, aided = np.transpose(exits)
    print(
        f"tunnel, {len(exits)} drives: right branch before the signal returns in {named.mean():.1%}; last "
        f"wrong {np.median(wrong_until):.0f} m past the fork, at most {wrong_until.max():.0f} m; error at "
        f"the exit {unaided.mean():.1f} m, with feedback {aided.mean():.1f} m "
        f"({aided.mean() / unaided.mean():.2f})"
    )


def report_feedback(source: str, preset: str, shift_m: float = 0.0) -> None:
    network = roadnets.load(source)
    settings = sim.SimSettings(gnss={"preset": preset}, gyro={}, odometer={}, map_errors={"shift_m": shift_m})
    faulty = sim.faulty_map(network, settings.map_errors, 0)
    navigator, tables = Navigator(faulty.network), []
    for drive in sim.simulate(network, settings, indices=range(FEEDBACK_DRIVES)):
        table = navigate(navigator, drive)
        edge, offset = table["edge"].to_numpy(), table["offset"].to_numpy()
        place = faulty.true_edges(edge), faulty.true_offsets(edge, offset)
        tables.append(table.assign(right=right_fixes(truth_at(drive.truth, drive.gnss_epoch), *place)))
    mean = pd.concat(tables).mean()
    print(
        f"{source}, {preset}, map shifted {shift_m:.0f} m: unaided {mean.unaided:.1f} m, with feedback "
        f"{mean.aided:.1f} m, present place {mean.present:.1f} m and on the right road {mean.right:.1%}"
    )


def simulated_case(source: str) -> Iterator[tuple[Matcher, Trace, Stretches]]:
    matcher = Matcher(roadnets.load(source))
    for drive in sim.simulate(matcher.network, sim.SimSettings(), indices=range(DRIVES)):
        route = drive.truth.route
        yield matcher, as_trace(drive), Stretches(route.edges, route.start_offsets, route.end_offsets)


def saved_case(folder: Path) -> Iterator[tuple[Matcher, Trace, Stretches]]:
    fixes = pd.read_parquet(folder / "fixes.parquet").groupby("trace_id")
    for name, routes in pd.read_parquet(folder / "routes.parquet").groupby("map"):
        matcher = Matcher(roadnets.load(folder.parent.parent / "maps" / name))
        for trace_id, wkb in zip(routes["trace_id"], routes["wkb"], strict=True):
            trace = Trace(**fixes.get_group(trace_id).drop(columns="trace_id"))
            yield matcher, trace, on_roads(matcher.network, shapely.get_coordinates(shapely.from_wkb(wkb)))


def on_roads(network: roadnets.Network, lonlat: np.ndarray) -> Stretches:
    """A line that follows the map's own, as a stretch for each segment that the map has."""
    steps = np.diff(network.frame.to_xy(*lonlat.T), axis=0)
    edges, middle, _ = roadnets.nearest_edges(network, *((lonlat[:-1] + lonlat[1:]) / 2).T)
    steps, edges, middle = steps[edges >= 0], edges[edges >= 0], middle[edges >= 0]
    bearing = np.radians(network.locate(edges, middle)[1])
    against = steps[:, 0] * np.sin(bearing) + steps[:, 1] * np.cos(bearing) < 0
    middle, half = np.where(against, network.road_length[edges >> 1] - middle, middle), np.hypot(*steps.T) / 2
    return Stretches(edges ^ against, middle - half, middle + half)


def report_route_error(name: str, drives: Iterator[tuple[Matcher, Trace, Stretches]]) -> None:
    sums = np.zeros(4)
    for matcher, trace, true in drives:
        online = (OnlineMatcher(matcher, delay).replay(trace) for delay in (DELAY, None))
        routes = map(Stretches.of, [matcher.match(trace), *online])
        sums += true.length_m, *(route_mismatch_m(true, route) for route in routes)
    offline, delayed, by_default = sums[1:] / sums[0]
    print(
        f"{name}: route error {offline:.3%} offline, {delayed:.3%} with a delay of {DELAY} "
        f"({delayed / offline:.2f}), {by_default:.3%} by default ({by_default / offline:.2f})"
    )


def leuven_map(network: roadnets.Network):
    """In metres and with an index, which is its fastest form."""
    from leuvenmapmatching.map.inmem import InMemMap

    label = np.arange(len(network.point_xy)) + len(network.node_id)
    label[network.edge_start_point()] = network.edge_start_node
    graph = {
        node: ((y, x), []) for node, (x, y) in zip(label.tolist(), network.point_xy.tolist(), strict=True)
    }
    for edge in np.flatnonzero(network.edge_allowed):
        first, end = network.road_first_point[edge >> 1 : (edge >> 1) + 2]
        nodes = label[first:end][:: -1 if edge & 1 else 1].tolist()
        for node, following in itertools.pairwise(nodes):
            graph[node][1].append(following)
    return InMemMap("roads", use_latlon=False, use_rtree=True, index_edges=True, graph=graph)


def report_speed() -> None:
    from leuvenmapmatching.matcher.distance import DistanceMatcher

    logging.getLogger("be.kuleuven.cs.dtai.mapmatching").setLevel(logging.ERROR)
    network = roadnets.load("helsinki")
    roads, matcher = leuven_map(network), Matcher(network)
    traces = [as_trace(drive) for drive in sim.simulate(network, sim.SimSettings(), indices=range(10))]

    def leuven(trace: Trace, width: int) -> int:
        path = list(map(tuple, network.frame.to_xy(trace.lon, trace.lat)[:LEUVEN_FIXES, ::-1].tolist()))
        peer = DistanceMatcher(
            roads, max_dist=60, obs_noise=8, max_lattice_width=width, non_emitting_states=True
        )
        for end in range(1, len(path) + 1):
            if peer.match(path[:end], expand=end > 1)[1] < end - 1:
                break  # it has lost the trace
        return end

    def ours(trace: Trace, delay: int | None) -> int:
        online = OnlineMatcher(matcher, delay)
        for fix in zip(trace.time.tolist(), trace.lat.tolist(), trace.lon.tolist(), strict=True):
            online.update(*fix)
        online.finish()
        return len(trace)

    def micros(run, choice) -> tuple[float, int]:
        started = time.process_time()
        fixes = sum(run(trace, choice) for trace in traces)
        return (time.process_time() - started) / fixes * 1e6, fixes

    ours(traces[0], DELAY)
    own = {delay: micros(ours, delay)[0] for delay in (DELAY, None)}
    print(f"OnlineMatcher: {own[DELAY]:.0f} µs a fix with a delay of {DELAY}, {own[None]:.0f} µs by default")
    for width in 1, 5:
        peer, fixes = micros(leuven, width)
        print(
            f"leuvenmapmatching, lattice width {width}: {peer:.0f} µs a fix over {fixes} of "
            f"{LEUVEN_FIXES * len(traces)} fixes, {peer / own[DELAY]:.0f} x and {peer / own[None]:.0f} x"
        )


def main() -> None:
    report_tunnel()
    for preset in "open", "urban", "canyon":
        report_feedback("helsinki", preset)
    report_feedback("helsinki", "urban", shift_m=5)
    report_feedback("parallel-roads", "urban")
    for source in map(Path, ["helsinki", *sys.argv[1:]]):
        report_route_error(
            source.name, saved_case(source) if source.is_dir() else simulated_case(str(source))
        )
    report_speed()


if __name__ == "__main__":
    main()
