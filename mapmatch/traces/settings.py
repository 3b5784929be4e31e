"""What a log does not say about itself, or says wrongly."""

from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from roadnets.settings import Settings

NOT_USED = "none"


class ReadSettings(Settings):
    """Every setting is worked out from the file unless it is given. Name a column `none` to ignore it."""

    id_column: str | None = None
    """The column that tells traces apart. Separate several with commas."""
    time_column: str | None = None
    """The column of times. For a date and a time of day, give both with a comma between."""
    lat_column: str | None = None
    """The column of latitudes, or of northings."""
    lon_column: str | None = None
    """The column of longitudes, or of eastings."""
    heading_column: str | None = None
    """The column of headings, clockwise from north."""
    speed_column: str | None = None
    """The column of speeds from the receiver."""
    accuracy_column: str | None = None
    """The column of position errors, in metres."""
    wheel_speed_column: str | None = None
    """The column of speeds from the odometer."""
    yaw_rate_column: str | None = None
    """The column of turn rates from the gyro."""
    columns: str | None = None
    """Names for the columns of a file that has no header, such as id,time,lon,lat."""

    time_unit: Literal["s", "ms", "us", "ns", "days"] | None = None
    """The unit of times that are numbers. Days count from 1899-12-30, as in spreadsheets."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """How to read a date such as 03/04/2024: day first (dmy) or month first (mdy)."""
    timezone: str | None = None
    """The zone of times that name none, such as Asia/Shanghai. Otherwise they are taken as UTC."""
    interval_s: float | None = Field(None, gt=0)
    """The time between fixes that have no times of their own."""
    speed_unit: Literal["m/s", "km/h", "mph", "knots", "cm/s", "mm/s"] | None = None
    """The unit of the speed column."""
    wheel_speed_unit: Literal["m/s", "km/h", "mph", "knots", "cm/s", "mm/s"] | None = None
    """The unit of the wheel speed column."""
    heading_unit: Literal["deg", "rad"] | None = None
    """The unit of the heading column."""
    yaw_rate_unit: Literal["deg/s", "rad/s", "deg/s-left", "rad/s-left"] | None = None
    """The unit of the yaw rate column. With -left, a turn to the left is positive."""
    degree_unit: Literal["deg", "e5", "e6", "e7", "semicircles", "ddmm"] | None = None
    """How degrees are stored: e7 is degrees times 10^7, and ddmm is degrees and minutes run together."""
    crs: str | None = None
    """The positions' system if it is not WGS 84: gcj02, bd09, or a code such as EPSG:3857."""
    encoding: str | None = None
    """The text encoding, such as cp1251."""

    stop_s: float = Field(1200.0, ge=0)
    """A trace is split into trips where the vehicle stands for this long. 0 never splits."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError(f"`{name}` is no time zone; give one such as Europe/Berlin") from None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "ascii")
        except LookupError:
            raise ValueError(f"`{name}` is no text encoding; give one such as cp1252") from None
        return name
