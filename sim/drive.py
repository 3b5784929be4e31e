"""What a simulation gives: measurements, and apart from them the truth."""

from dataclasses import dataclass

from roadnets.arrays import Bools, Floats, Ints
from sim.route import Route


@dataclass(frozen=True, eq=False)
class Measurements:
    """What the car's sensors logged, on their merged timeline.

    NaN marks a row in which a sensor gave nothing; None, a sensor that the car lacks.
    """

    time: Floats  # seconds since 1970 UTC
    lat: Floats
    lon: Floats
    heading: Floats | None  # degrees clockwise from north
    speed: Floats | None  # m/s
    accuracy: Floats | None  # metres along each axis, as the receiver believes
    wheel_speed: Floats | None  # m/s, the mean since the previous reading
    yaw_rate: Floats | None  # degrees a second clockwise, the mean since the previous reading

    def columns(self) -> dict[str, Floats]:
        """The columns that exist, by the names that `mapmatch.Trace` takes."""
        return {name: values for name, values in vars(self).items() if values is not None}


@dataclass(frozen=True, eq=False)
class Truth:
    """Where the car was at each row of its measurements, and the route that it drove."""

    time: Floats
    lat: Floats  # the car itself, in its lane and cutting corners
    lon: Floats
    road_lat: Floats  # its place on the centre line
    road_lon: Floats
    edge: Ints
    offset: Floats  # metres from the edge's start
    along: Floats  # metres of centre line from the route's start
    travelled: Floats  # metres that the car itself has covered
    heading: Floats
    speed: Floats
    route: Route

    def columns(self) -> dict[str, Floats]:
        """The values that each row has."""
        return {name: values for name, values in vars(self).items() if name != "route"}


@dataclass(frozen=True, eq=False, repr=False)
class Drive:
    """One simulated trip. Its first and last rows are GNSS epochs, at the two ends of its route."""

    index: int
    measurements: Measurements
    truth: Truth
    gnss_epoch: Bools  # rows in which a fix was due, whether or not one came

    def __len__(self) -> int:
        return len(self.gnss_epoch)

    def __repr__(self) -> str:
        return f"<Drive {self.index} of {self.truth.route.length:,.0f} m in {len(self):,} rows>"
