"""What every format hands over."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

# Columns that a format may add for the reader's use. They are not carried into results.
PROBLEM = "__problem__"  # why a row is of no use
LINE = "__line__"  # numbers the lines of a file that has a whole trace in each
PLACE_IN_LINE = "__place__"


@dataclass
class Source:
    """parts: gives the table in parts with the same columns, as often as it is called.

    settings: what the format itself says, in terms of `ReadSettings`. The user's own come first.
    units: the units that the format prescribes, by sensor.
    damage: why the end of the file could not be read.
    has_labels: its trace ids are titles, which mean nothing outside the file.
    geometry_crs: the coordinate system of its geometry column.
    """

    kind: str
    parts: Callable[[], Iterator[pa.Table]]
    settings: dict[str, object] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    damage: str | None = None
    has_labels: bool = False
    geometry_crs: str | None = None


OWN_UNITS = {"speed": "m/s", "wheel_speed": "m/s", "heading": "deg", "yaw_rate": "deg/s"}


def whole(table: pa.Table) -> Callable[[], Iterator[pa.Table]]:
    return lambda: iter([table])
