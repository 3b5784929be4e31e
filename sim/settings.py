"""The simulator's settings: one group for each table of a scenario."""

from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    ModelWrapValidatorHandler,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from roadnets.settings import Settings
from sim import presets


def _ascending(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError(f"put the smaller number first: [{span[1]:g}, {span[0]:g}]")
    return span


def _not_one(places: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(places) == 1:
        raise ValueError("give at least two places: a start and an end")
    return places


Share = Annotated[float, Field(ge=0, le=1)]
Span = Annotated[tuple[NonNegativeFloat, NonNegativeFloat], AfterValidator(_ascending)]
Place = tuple[Annotated[float, Field(ge=-180, le=180)], Annotated[float, Field(ge=-90, le=90)]]
Zone = Annotated[tuple[Place, ...], Field(min_length=3)]
Rate = Annotated[float, Field(ge=0.01, le=1000)]
ScaleError = Annotated[float, Field(ge=0, le=0.2)]
Wait = Annotated[float, Field(ge=0, le=86_400)]
Grade = Literal["consumer", "automotive", "tactical", "perfect"]


class DriveSettings(Settings):
    """`[drives]`: where the cars go, and how they move."""

    count: PositiveInt = 20
    """How many drives."""
    length_m: float = Field(default=3000.0, ge=20, le=2_000_000)
    """The length of a random route. It is shorter if the map holds no such route."""
    leg_m: float = Field(default=2000.0, ge=100)
    """A random route heads for a new goal after about this distance, so it is seldom the shortest."""
    route_spread: float = Field(default=0.5, ge=0, le=100)
    """Each driver finds each way up to this fraction slower than it is. 0 gives the fastest path."""
    u_turn_share: Share = 0.0
    """The share of a random route's goals at which the car turns round, if that is a two-way road."""
    waypoints: Annotated[tuple[Place, ...], AfterValidator(_not_one)] = ()
    """Drive through these [longitude, latitude] places in order, instead of at random."""
    ways: tuple[int | str, ...] = ()
    """Drive along these way ids in order, instead of at random."""
    driving_side: Literal["right", "left"] = "right"
    """The side of a two-way road that cars keep to."""
    lane_offset_m: float = Field(default=1.6, ge=0, le=10)
    """How far from the centre line of a two-way road cars drive."""
    corner_radius_m: float = Field(default=6.5, ge=2, le=30)
    """The radius at which a right angle in the centre line is rounded."""
    speed_factor: float = Field(default=0.9, ge=0.05, le=3)
    """The mean cruising speed, as a fraction of each road's speed."""
    speed_spread: float = Field(default=0.1, ge=0, le=0.5)
    """The relative spread of cruising speed, both between drivers and along a drive."""
    acceleration_mps2: float = Field(default=1.8, ge=0.1)
    """The most that a car speeds up."""
    braking_mps2: float = Field(default=2.5, ge=0.1)
    """The most that a car slows down."""
    cornering_mps2: float = Field(default=2.5, ge=0.1)
    """The most sideways acceleration, which sets the speed in bends."""
    red_light_share: Share = 0.35
    """The chance of stopping at a junction with traffic signals."""
    red_light_s: Span = (10.0, 60.0)
    """The shortest and longest wait at a red light."""
    parking_stops: NonNegativeInt = Field(default=0, le=10_000)
    """How many times a car parks at a random place on its way."""
    parking_s: Span = (60.0, 300.0)
    """The shortest and longest of those stops."""
    parked_before_s: Wait = 0.0
    """How long the log runs before the car sets off."""
    parked_after_s: Wait = 0.0
    """How long the log runs after the car arrives."""
    start_time: datetime = datetime(2024, 6, 3, 8, tzinfo=UTC)
    """When every drive starts; UTC unless it says otherwise."""

    @model_validator(mode="after")
    def _one_kind_of_route(self) -> Self:
        if self.waypoints and self.ways:
            raise ValueError("give either `waypoints` or `ways`, not both")
        return self


class PresetSettings(Settings):
    """A group whose `preset` supplies the values that were not given.

    Those values are left out of a dump, so a dump can be given another preset and validated again.
    """

    PRESETS: ClassVar[presets.Presets]

    @model_validator(mode="wrap")
    @classmethod
    def _fill_from_preset(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(given, dict):
            return validate(given)
        settings = validate({**cls.PRESETS.get(str(given.get("preset")), {}), **given})
        settings.model_fields_set.intersection_update(given)
        return settings

    @model_serializer(mode="wrap")
    def _omit_preset_values(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        supplied = {key for values in self.PRESETS.values() for key in values} - self.model_fields_set
        return {key: value for key, value in dump(self).items() if key not in supplied}


class GnssSettings(PresetSettings):
    """`[gnss]`: the satellite receiver."""

    PRESETS = presets.GNSS

    preset: Literal["open", "phone", "urban", "canyon", "perfect"] = "urban"
    """The receiver and its surroundings. It supplies the error values that are not given."""
    interval_s: float = Field(default=1.0, ge=0.001, le=86_400)
    """Time between fixes."""
    sigma_m: NonNegativeFloat = 5.0
    """Standard deviation, along each axis, of the slowly wandering (Gauss-Markov) error."""
    correlation_s: PositiveFloat = 30.0
    """The time in which that error's autocorrelation falls to 1/e."""
    white_m: NonNegativeFloat = 1.5
    """Standard deviation, along each axis, of the error that is new at every fix."""
    bias_m: NonNegativeFloat = 0.0
    """The size of an error that lasts the whole drive, in a random direction."""
    cross_street_factor: PositiveFloat = 1.4
    """How many times larger all position errors are across the street than along it."""
    jumps_per_hour: float = Field(default=12.0, ge=0, le=3600)
    """How often multipath throws the position aside."""
    jump_m: Span = (15.0, 50.0)
    """The smallest and largest jump. Small ones are the more common."""
    jump_s: Span = (3.0, 15.0)
    """The shortest and longest time that a jump is held."""
    velocity_noise_mps: NonNegativeFloat = 0.3
    """Standard deviation, along each axis, of the Doppler velocity that gives speed and heading."""
    reports_motion: bool = True
    """Whether fixes have speed and heading."""
    reports_accuracy: bool = True
    """Whether fixes have the receiver's rough estimate of its error."""
    dropout_share: float = Field(default=0.0, ge=0, lt=1)
    """The share of fixes lost at random."""
    tunnel_outages: bool = True
    """Whether the signal is lost in the map's tunnels."""
    shortest_tunnel_m: NonNegativeFloat = 30.0
    """Tunnels shorter than this, such as gateways, leave the signal alone."""
    outage_zones: tuple[Zone, ...] = ()
    """Polygons of [longitude, latitude] corners in which the signal is lost."""
    outage_windows_s: tuple[Span, ...] = ()
    """[from, to] seconds after each drive's start in which the signal is lost."""
    during_outage: Literal["blank", "frozen", "coasted"] = "blank"
    """What the receiver gives without a signal: nothing, its last fix, or a straight line from it."""
    reacquire_s: NonNegativeFloat = 2.0
    """How long an outage lasts after the sky is back."""
    first_fix_m: NonNegativeFloat = 15.0
    """Standard deviation, along each axis, of the extra error just after an outage."""
    settle_s: PositiveFloat = 3.0
    """The time in which that extra error falls to 1/e."""


class GyroSettings(PresetSettings):
    """`[gyro]`: the yaw-rate sensor. Without this table there is none."""

    PRESETS = presets.GYRO

    preset: Grade = "automotive"
    """The sensor's grade. It supplies the error values that are not given."""
    rate_hz: Rate = 10.0
    """Readings a second."""
    bias_deg_per_h: NonNegativeFloat = 50.0
    """Standard deviation of the constant bias, drawn once for each drive."""
    wander_deg_per_h: NonNegativeFloat = 10.0
    """Standard deviation of the wandering (Gauss-Markov) bias."""
    wander_s: PositiveFloat = 100.0
    """The correlation time of the wandering bias."""
    scale_error: ScaleError = 0.003
    """Standard deviation of the relative scale error, drawn once for each drive."""
    noise_deg_per_root_h: NonNegativeFloat = 0.75
    """White noise, as angle random walk."""


class OdometerSettings(PresetSettings):
    """`[odometer]`: the wheel sensor. Without this table there is none."""

    PRESETS = presets.ODOMETER

    preset: Grade = "automotive"
    """The sensor's grade. It supplies the error values that are not given."""
    rate_hz: Rate = 10.0
    """Readings a second."""
    scale_error: ScaleError = 0.005
    """Standard deviation of the relative scale error, drawn once for each drive."""
    tick_m: NonNegativeFloat = 0.04
    """Distance is counted in whole ticks of this length, the remainder carried. 0 counts exactly."""
    noise_m_per_root_km: NonNegativeFloat = 0.3
    """Wheel slip: the standard deviation of the random distance error after one kilometre."""


class MapErrorSettings(Settings):
    """`[map_errors]`: how the matcher's map differs from the roads that are driven."""

    shift_m: float = Field(default=0.0, ge=0, le=1000)
    """Root mean square distance by which the map is smoothly displaced."""
    shift_scale_m: float = Field(default=500.0, ge=10)
    """The distance over which that displacement changes."""
    missing_road_share: float = Field(default=0.0, ge=0, lt=1)
    """The share of ways that the map lacks."""
    wrong_oneway_share: Share = 0.0
    """The share of ways with a wrong one-way tag: a one-way reversed, or a two-way made one-way."""


class SimSettings(Settings):
    """All of the simulator's tables. A scenario adds its own to these."""

    drives: DriveSettings = Field(default_factory=DriveSettings)
    """Where the cars go, and how they move."""
    gnss: GnssSettings = Field(default_factory=GnssSettings)
    """The satellite receiver."""
    gyro: GyroSettings | None = None
    """The yaw-rate sensor, if there is one."""
    odometer: OdometerSettings | None = None
    """The wheel sensor, if there is one."""
    map_errors: MapErrorSettings = Field(default_factory=MapErrorSettings)
    """How the matcher's map differs from the roads that are driven."""
