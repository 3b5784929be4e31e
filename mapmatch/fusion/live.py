"""The filter, one step at a time."""

import math
from typing import NamedTuple, Self

from mapmatch.fusion import state
from mapmatch.fusion.predicting import predict
from mapmatch.fusion.settings import FusionSettings
from mapmatch.fusion.updating import settling_m, update_fix, update_heading, update_place
from roadnets.arrays import Floats, Records
from roadnets.errors import InputError
from roadnets.jit import kernel


class Estimate(NamedTuple):
    """All NaN before the first fix. The heading stays NaN until the car has moved far enough to show it."""

    lon: float
    lat: float
    heading: float  # the direction of travel, in degrees clockwise from north
    speed: float  # m/s
    accuracy: float  # metres: the standard deviation along each axis
    heading_accuracy: float  # degrees


class Filter:
    """A GPS/DR filter: call `predict` for each reading of the odometer and gyro, and `update` for each fix.

    Every update returns whether it was believed; one that lies too far from the estimate is not. The filter
    takes updates from the map for independent ones, so give one for each stretch or turn, not for each fix.
    """

    def __init__(self, settings: FusionSettings | None = None) -> None:
        self.settings = settings or state.DEFAULTS
        self._core = state.new_core(self.settings)

    def predict(self, seconds: float, wheel_speed: float, yaw_rate: float) -> None:
        """Move on by the mean m/s and clockwise degrees a second of these seconds. NaN: no reading."""
        if not 0 <= seconds < math.inf:
            raise InputError(f"Filter.predict: `seconds` is {seconds}; give readings in order of time.")
        _predict(self._core, float(seconds), float(wheel_speed), float(yaw_rate))

    def update(
        self,
        *,
        lon: float,
        lat: float,
        accuracy: float = math.nan,
        heading: float = math.nan,
        speed: float = math.nan,
    ) -> bool:
        """Take a GNSS fix, with whatever else the receiver reported. A NaN position is skipped."""
        return _update(self._core, float(lon), float(lat), float(accuracy), float(heading), float(speed))

    def update_heading(self, heading: float, sigma_deg: float) -> bool:
        """Take the heading of the road that the car is on."""
        if not (math.isfinite(heading) and 0 < sigma_deg < math.inf):
            raise InputError("Filter.update_heading: give a finite heading and a positive `sigma_deg`.")
        return _update_heading(self._core, float(heading), float(sigma_deg))

    def update_position(
        self,
        *,
        lon: float,
        lat: float,
        heading: float = 0.0,
        along_m: float = math.inf,
        across_m: float = math.inf,
    ) -> bool:
        """Take a place on a road, with standard deviations along and across its heading: one or both."""
        if not (along_m > 0 and across_m > 0 and min(along_m, across_m) < math.inf):
            raise InputError("Filter.update_position: give a positive `along_m`, `across_m` or both.")
        return _update_place(
            self._core, float(lon), float(lat), float(heading), float(along_m), float(across_m)
        )

    @property
    def estimate(self) -> Estimate:
        return Estimate(*_estimate(self._core))

    @property
    def position_covariance(self) -> Floats:
        """The 2 x 2 covariance of metres east and north."""
        return self._core["covariance"][0, :2, :2].copy()

    @property
    def gyro_bias(self) -> float:
        """Degrees a second that the gyro reads when the car does not turn."""
        return math.degrees(self._core["state"][0, state.GYRO_BIAS])

    @property
    def odometer_scale(self) -> float:
        """True metres for each metre that the odometer counts."""
        tracking = self._core["phase"][0] == state.TRACKING
        return float(self._core["state"][0, state.ODOMETER_SCALE]) if tracking else 1.0

    def copy(self) -> Self:
        """A filter in the same state that goes its own way, such as one that gets no help from the map."""
        twin = type(self)(self.settings)
        twin._core[:] = self._core
        return twin


@kernel
def _predict(cores: Records, seconds: float, wheel_speed: float, yaw_rate: float) -> None:
    predict(cores[0], seconds, wheel_speed, yaw_rate)


@kernel
def _update(cores: Records, lon: float, lat: float, accuracy: float, course: float, speed: float) -> bool:
    return update_fix(cores[0], lon, lat, accuracy, course, speed, settling_m(cores[0], lon, lat))


@kernel
def _update_heading(cores: Records, heading: float, sigma: float) -> bool:
    return update_heading(cores[0], heading, sigma)


@kernel
def _update_place(
    cores: Records, lon: float, lat: float, bearing: float, along_m: float, across_m: float
) -> bool:
    return update_place(cores[0], lon, lat, bearing, along_m, across_m)


@kernel
def _estimate(cores: Records) -> tuple[float, float, float, float, float, float]:
    return state.estimate(cores[0])
