"""Drives, put together from a route, the motion along it and the sensors' readings."""

import math
from collections.abc import Callable, Iterable
from datetime import UTC
from functools import partial, reduce

import numpy as np

from roadnets.arrays import Floats, Ints
from roadnets.errors import InputError
from roadnets.frame import Frame, unproject
from roadnets.jit import kernel
from roadnets.network import Network
from sim.dr_sensors import read_gyro, read_odometer
from sim.drive import Drive, Measurements, Truth
from sim.given_routes import WaypointRoutes, route_along_ways
from sim.gnss import read_gnss, true_heading
from sim.motion import States, plan_motion
from sim.noise import stream
from sim.outages import Outages
from sim.random_routes import RandomRoutes
from sim.route import SHORTEST_ROUTE_M, Route
from sim.settings import SimSettings

MOST_READINGS = 20_000_000  # of one sensor in one drive
MICROSECONDS = 1_000_000  # the sensors' clocks tick in these, so readings that coincide share a row


def simulate(
    network: Network,
    settings: SimSettings | None = None,
    seed: int = 0,
    purpose: str = "test",
    indices: Iterable[int] | None = None,
) -> list[Drive]:
    """The drives with these indices; by default the first `settings.drives.count`."""
    simulator = Simulator(network, settings, seed, purpose)
    return [
        simulator.drive(i) for i in (range(simulator.settings.drives.count) if indices is None else indices)
    ]


class Simulator:
    """Makes drives one at a time. Use one for each thread.

    A drive depends only on the map, the settings, the seed, the purpose ("train", "tune", "test" or any
    other word) and its index. The route, the motion and each sensor have random streams of their own.
    """

    def __init__(
        self, network: Network, settings: SimSettings | None = None, seed: int = 0, purpose: str = "test"
    ) -> None:
        if not isinstance(network, Network):
            raise InputError(f"Simulator: give a network from roadnets.load, not a {type(network).__name__}.")
        self.network, self.settings = network, SimSettings.model_validate(settings or {})
        self._stream = partial(stream, seed, purpose)
        self._draw_route = _route_source(network, self.settings)
        self._outages = Outages(network, self.settings.gnss)
        start = self.settings.drives.start_time
        self._start_time = start.replace(tzinfo=start.tzinfo or UTC).timestamp()

    def drive(self, index: int, route: Route | None = None) -> Drive:
        """The drive with this index, along the given route or else the one that the settings choose."""
        settings, frame, random = self.settings, self.network.frame, partial(self._stream, index)
        route = route or self._draw_route(random("route"))
        if route.length < SHORTEST_ROUTE_M:
            key = "drives.waypoints" if settings.drives.waypoints else "drives"
            raise InputError(f"{key}: the route is only {route.length:.2f} m long; move its ends apart.")
        motion = plan_motion(route, settings.drives, random("motion"))

        # The car stays parked until the next fix, so the last fix is at the route's end at any interval.
        end_s = math.ceil(motion.duration_s / settings.gnss.interval_s) * settings.gnss.interval_s
        clocks = {"gnss": _clock(settings.gnss.interval_s, end_s, "gnss.interval_s")}
        for name, sensor in ("gyro", settings.gyro), ("odometer", settings.odometer):
            if sensor:
                clocks[name] = _clock(1 / sensor.rate_hz, end_s, f"{name}.rate_hz")
        timeline = _Timeline(clocks)
        car = motion.at(timeline.seconds)

        at_epochs = States(*(timeline.pick("gnss", column) for column in car))
        fixes = read_gnss(frame, at_epochs, self._outages.during(motion), settings.gnss, random("gnss"))
        lon, lat, heading, speed, accuracy = (timeline.spread("gnss", column) for column in fixes)
        wheel_speed = yaw_rate = None
        if settings.gyro:
            readings = read_gyro(timeline.pick("gyro", car.bearing), settings.gyro, random("gyro"))
            yaw_rate = timeline.spread("gyro", readings)
        if settings.odometer:
            travelled = timeline.pick("odometer", car.travelled)
            readings = read_odometer(travelled, settings.odometer, random("odometer"))
            wheel_speed = timeline.spread("odometer", readings)

        time = self._start_time + timeline.seconds
        measurements = Measurements(
            time,
            lat,
            lon,
            heading if settings.gnss.reports_motion else None,
            speed if settings.gnss.reports_motion else None,
            accuracy if settings.gnss.reports_accuracy else None,
            wheel_speed,
            yaw_rate,
        )
        return Drive(index, measurements, _truth(route, time.copy(), car), timeline.has("gnss"))


def _route_source(network: Network, settings: SimSettings) -> Callable[[np.random.Generator], Route]:
    if settings.drives.waypoints:
        return WaypointRoutes(network, settings.drives).draw
    if settings.drives.ways:
        route = route_along_ways(network, settings.drives.ways)
        return lambda _: route
    return RandomRoutes(network, settings.drives).draw


def _clock(interval_s: float, end_s: float, key: str) -> Ints:
    count = int(end_s / interval_s + 1e-6) + 1
    if count > MOST_READINGS:
        raise InputError(
            f"{key}: a drive of {end_s:,.0f} s would have {count:,} readings, and the limit is "
            f"{MOST_READINGS:,}. Read less often, or shorten the drive."
        )
    return (np.arange(count) * (interval_s * MICROSECONDS) + 0.5).astype(np.int64)


class _Timeline:
    """The moments at which any sensor is read, and the rows that belong to each sensor."""

    def __init__(self, clocks: dict[str, Ints]) -> None:
        ticks = reduce(_merge, clocks.values())
        self.seconds = ticks / MICROSECONDS
        self._rows = {name: ticks.searchsorted(own) for name, own in clocks.items() if len(own) < len(ticks)}

    def pick(self, sensor: str, column: Floats) -> Floats:
        return column[self._rows[sensor]] if sensor in self._rows else column

    def spread(self, sensor: str, readings: Floats) -> Floats:
        if sensor not in self._rows:
            return readings
        column = np.full(len(self.seconds), np.nan)
        column[self._rows[sensor]] = readings
        return column

    def has(self, sensor: str) -> np.ndarray:
        flags = np.zeros(len(self.seconds), np.bool_)
        flags[self._rows.get(sensor, slice(None))] = True
        return flags


def _merge(first: Ints, second: Ints) -> Ints:
    """Like `np.union1d`, but many times quicker on arrays that are sorted already."""
    ticks = np.sort(np.concatenate((first, second)), kind="stable")
    return ticks[np.concatenate(([True], ticks[1:] != ticks[:-1]))]


def _truth(route: Route, time: Floats, car: States) -> Truth:
    edge, offset, centre = route.places(car.along)
    lon, lat, road_lon, road_lat, heading = _on_the_globe(route.network.frame, car, centre)
    return Truth(
        time, lat, lon, road_lat, road_lon, edge, offset, car.along, car.travelled, heading, car.speed, route
    )


@kernel
def _on_the_globe(frame: Frame, car: States, centre: Floats) -> Floats:
    columns = np.empty((5, len(centre)))
    for i in range(len(centre)):
        columns[0, i], columns[1, i] = unproject(frame, car.x[i], car.y[i])
        columns[2, i], columns[3, i] = unproject(frame, centre[i, 0], centre[i, 1])
        columns[4, i] = true_heading(frame, columns[0, i], car.bearing[i])
    return columns
