"""What the GPS/DR filter assumes about its sensors. The defaults suit consumer and automotive grades."""

from pydantic import NonNegativeFloat, PositiveFloat

from roadnets.settings import Settings


class FusionSettings(Settings):
    """`[fusion]`: the GPS/DR filter."""

    smooth: bool = True
    """Use later fixes too. False gives what a unit in the car would have known at each moment."""
    gnss_sigma_m: PositiveFloat = 3.0
    """The least GNSS error along each axis, for fixes with no `accuracy`. A larger one is learnt."""
    gnss_correlation_s: PositiveFloat = 40.0
    """The time in which the GNSS error's autocorrelation falls to 1/e."""
    velocity_noise_mps: PositiveFloat = 0.4
    """Standard deviation of the Doppler velocity behind a fix's speed and heading."""
    gate_sigmas: PositiveFloat = 4.0
    """A measurement further than this many standard deviations from the prediction is rejected."""
    restart_after_s: PositiveFloat = 35.0
    """When fixes have been rejected for this long, the filter believes them and starts again."""
    longest_gap_s: PositiveFloat = 5.0
    """Without gyro or odometer readings for longer than this, the filter starts again at the next fix."""
    gyro_bias_deg_per_h: NonNegativeFloat = 400.0
    """Standard deviation of the gyro's bias before it is calibrated."""
    gyro_wander_deg_per_h: NonNegativeFloat = 30.0
    """Standard deviation of the change in that bias over 100 s."""
    gyro_scale_error: NonNegativeFloat = 0.02
    """Standard deviation of the gyro's relative scale error before it is calibrated."""
    gyro_noise_deg_per_root_h: PositiveFloat = 1.5
    """The gyro's white noise, as angle random walk."""
    odometer_scale_error: PositiveFloat = 0.02
    """Standard deviation of the odometer's relative scale error before it is calibrated."""
    slip_m_per_root_km: NonNegativeFloat = 1.5
    """Standard deviation, along each axis, of the random position error after one kilometre."""
