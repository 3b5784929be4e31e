"""One vehicle's fixes: the table that a user's log and a simulated drive both become."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Sized
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from roadnets.arrays import Bools, Floats, Ints
from roadnets.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Rows = TypeVar("Rows", bound=Sized)

SENSORS = ("time", "lat", "lon", "heading", "speed", "accuracy", "wheel_speed", "yaw_rate", "dead_reckoned")
FIX_COLUMNS = tuple(name for name in SENSORS if name not in ("wheel_speed", "yaw_rate"))


class Trace:
    """Columns of equal length, in any order of time. NaN marks a missing value.

    time: seconds since 1970 UTC, or datetimes; None if the fixes are in order but have no times.
    lat, lon: WGS 84 degrees; NaN during an outage.
    heading: degrees clockwise from north.
    speed, wheel_speed: m/s, from the receiver and from the odometer.
    accuracy: metres; the standard deviation of the position error along each axis.
    yaw_rate: degrees a second, clockwise positive.
    dead_reckoned: true where the position did not come from satellites.
    trip: counts the parts of a log that was split at long stops, from 0. They share their trace_id.
    extra: the user's own columns, which results carry through.
    """

    def __init__(
        self,
        time: ArrayLike | None = None,
        lat: ArrayLike = (),
        lon: ArrayLike = (),
        heading: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        *,
        accuracy: ArrayLike | None = None,
        wheel_speed: ArrayLike | None = None,
        yaw_rate: ArrayLike | None = None,
        dead_reckoned: ArrayLike | None = None,
        trace_id: str = "0",
        trip: int = 0,
        extra: pd.DataFrame | pa.Table | None = None,
    ) -> None:
        self.lat = _column("lat", lat, np.size(lat))
        count = len(self.lat)
        self.lon = _column("lon", lon, count)
        self.time = None if time is None else _column("time", _seconds(time), count)
        self.heading = None if heading is None else _column("heading", heading, count)
        self.speed = None if speed is None else _column("speed", speed, count)
        self.accuracy = None if accuracy is None else _column("accuracy", accuracy, count)
        self.wheel_speed = None if wheel_speed is None else _column("wheel_speed", wheel_speed, count)
        self.yaw_rate = None if yaw_rate is None else _column("yaw_rate", yaw_rate, count)
        self.dead_reckoned: Bools | None = (
            None if dead_reckoned is None else _column("dead_reckoned", dead_reckoned, count) > 0
        )
        self.trace_id = trace_id
        self.trip = trip
        if extra is not None and len(extra) != count:
            raise InputError(f"Trace: `extra` has {len(extra)} rows; give one for each of {count} fixes.")
        self._extra = extra

    @property
    def extra(self) -> pd.DataFrame | None:
        # Readers pass an Arrow table, since a DataFrame costs more to make than a short trace to match.
        if self._extra is not None and hasattr(type(self._extra), "to_pandas"):
            self._extra = self._extra.to_pandas()
        return self._extra

    @extra.setter
    def extra(self, columns: pd.DataFrame | None) -> None:
        self._extra = columns

    def select(self, rows: Ints | Bools | slice, columns: Iterable[str] = SENSORS) -> Trace:
        """A trace of those rows and columns, without `extra`."""
        kept = {name: values[rows] for name in columns if (values := getattr(self, name)) is not None}
        return Trace(**kept, trace_id=self.trace_id, trip=self.trip)

    def can_dead_reckon(self) -> bool:
        """Whether both the gyro and the odometer have timed readings, in the same rows or not."""
        if self.time is None or self.wheel_speed is None or self.yaw_rate is None:
            return False
        return all(np.isfinite(sensor + self.time).any() for sensor in (self.wheel_speed, self.yaw_rate))

    def __len__(self) -> int:
        return len(self.lat)

    def __repr__(self) -> str:
        return f"<Trace {self.trace_id!r} of {len(self):,} fixes>"


def grouped(traces: Iterable[Rows], fixes: int) -> Iterator[list[Rows]]:
    """Successive traces, or results, in lists of about so many fixes."""
    group: list[Rows] = []
    count = 0
    for trace in traces:
        group.append(trace)
        count += len(trace)
        if count >= fixes:
            yield group
            group, count = [], 0
    if group:
        yield group


def sensor_columns(traces: Sequence[Trace], optional: bool = True) -> dict[str, Floats]:
    """The traces end to end: time, position and each sensor that any of them has. NaN fills the rest."""
    columns = {}
    for name in SENSORS if optional else SENSORS[:3]:
        parts = [getattr(trace, name) for trace in traces]
        if name in SENSORS[:3] or any(part is not None for part in parts):
            filled = (np.full(len(t), np.nan) if p is None else p for t, p in zip(traces, parts, strict=True))
            columns[name] = np.concatenate([np.empty(0), *filled])
    return columns


def _seconds(time: ArrayLike) -> ArrayLike:
    """Dates and durations would otherwise turn into counts of their own unit, such as nanoseconds."""
    if isinstance(time, list | tuple) and time and isinstance(time[0], datetime):
        import pandas as pd

        time = pd.to_datetime(time, utc=True)
    kind = getattr(getattr(time, "dtype", None), "kind", "")
    if kind == "M":
        return (np.asarray(time, "datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    return np.asarray(time) / np.timedelta64(1, "s") if kind == "m" else time


def _column(name: str, values: ArrayLike, count: int) -> Floats:
    try:
        column = np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Trace: `{name}` must hold numbers ({error}).") from None
    if column.shape != (count,):
        raise InputError(
            f"Trace: `{name}` has shape {column.shape}; give one value for each of {count} fixes."
        )
    return column
