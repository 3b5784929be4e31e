"""Corrections: from a GNSS fix, and from a heading or a place that the map supplies."""

import math

from mapmatch.fusion.predicting import forget_heading
from mapmatch.fusion.state import (
    ALIGNING,
    EAST,
    FIRST_EAST,
    FIRST_NORTH,
    GNSS_EAST,
    GNSS_NORTH,
    HEADING,
    LOST,
    NORTH,
    ODOMETER_SCALE,
    STATES,
    TRACKING,
    Core,
    metres_to,
    observe,
    observe_one,
    reset,
    reversal,
    settle_position,
    stretch,
    variance_of,
)
from roadnets.frame import wrap_degrees
from roadnets.jit import inline, step

WHITE_SHARE = 0.05  # of the GNSS variance, that is new at every fix
SHORTEST_INTERVAL_S = 0.75  # fixes closer in time share nearly all of their error
CAUTIOUS_NOISE_FACTOR = 9.0  # to begin with, for a receiver that states no accuracy
LEAST_ACCURACY_M = 0.05
FIRST_FIX_M, SETTLE_S = 25.0, 3.0  # the extra error after an outage, and how fast it fades
SHORTEST_OUTAGE_S = 4.0
REJECTION_DOUBT = 2.0  # square metres for each second in which fixes are rejected
WILD_FIX_M = 200.0  # a fix this far off says nothing about the usual error
ALIGNED_SIGMA = 0.15  # radians
SLOWEST_COURSE_MPS, SLOWEST_CALIBRATION_MPS = 1.5, 5.0
COURSE_LAG_S = 0.3  # receivers smooth their course, which then trails in bends
USUAL_SURPRISE = 5.0  # squared standard deviations; a fix beyond this counts for less


@inline
def _on_earth(lon: float, lat: float) -> bool:
    return abs(lat) < 90.0 and abs(lon) <= 360.0


@inline
def is_news(core: Core, lon: float, lat: float) -> bool:
    """Loggers repeat a fix until the next one, and some receivers freeze in tunnels."""
    stale = (
        lon == core.fix_lon and lat == core.fix_lat
    ) or core.clock_s < core.fix_clock_s + SHORTEST_INTERVAL_S
    return _on_earth(lon, lat) and (core.phase == LOST or not stale)


@inline
def settling_m(core: Core, lon: float, lat: float) -> float:
    """The extra error to expect of this fix if an outage has only just ended; NaN if it is no news."""
    if not is_news(core, lon, lat):
        return math.nan
    silence = core.clock_s - core.fix_clock_s
    if silence > max(SHORTEST_OUTAGE_S, 1.9 * core.fix_interval_s):
        core.signal_back_s = core.clock_s
    since = core.clock_s - core.signal_back_s
    return FIRST_FIX_M * math.exp(-since / SETTLE_S) if since < 6 * SETTLE_S else 0.0


@step
def update_fix(
    core: Core, lon: float, lat: float, accuracy: float, course: float, speed: float, extra_m: float
) -> bool:
    """Take a GNSS fix. All but the position may be NaN. Returns whether it was believed."""
    if not is_news(core, lon, lat):
        frozen = lon == core.fix_lon and lat == core.fix_lat and core.odometer_m > core.fix_odometer_m + 1.0
        return _on_earth(lon, lat) and core.rejected_count == 0 and not frozen
    interval_s = core.clock_s - core.fix_clock_s
    stated = max(accuracy, LEAST_ACCURACY_M) if 0.0 < accuracy < math.inf else core.gnss_sigma_m
    if core.noise_factor == 0.0:
        core.noise_factor = core.peak_noise_factor = 1.0 if accuracy > 0.0 else CAUTIOUS_NOISE_FACTOR
    core.gnss_variance = core.noise_factor * stated**2
    outvoted = core.rejected_s > core.restart_after_s or core.rejected_count > core.accepted_count
    if core.phase == LOST or (outvoted and core.rejected_count >= 3):
        _start_at(core, lon, lat, core.gnss_variance, extra_m**2)
        accepted = True
    else:
        accepted = _update_position(core, lon, lat, extra_m**2, interval_s)
    if accepted:
        core.rejected_s = core.rejected_count = 0.0
        core.accepted_count += 1
    else:
        core.rejected_s += min(interval_s, core.fix_interval_s)
        core.rejected_count += 1
    _update_doppler(core, course, speed, interval_s)
    _finish_aligning(core)
    settle_position(core)
    core.fix_lon, core.fix_lat, core.fix_speed, core.fix_odometer_m = lon, lat, speed, core.odometer_m
    if interval_s > 0.0:
        core.fix_clock_s, core.fix_interval_s = core.clock_s, interval_s
    return accepted


@step
def _start_at(core: Core, lon: float, lat: float, slow_variance: float, white_variance: float) -> None:
    """Begin at a fix, keeping only what is known of the gyro."""
    core.lon, core.lat, core.accepted_count = lon, lat, 0.0
    for axis in range(2):
        reset(core, EAST + axis, 0.0, (1 + WHITE_SHARE) * slow_variance + white_variance)
        reset(core, GNSS_EAST + axis, 0.0, slow_variance)
        core.covariance[EAST + axis, GNSS_EAST + axis] = -slow_variance
        core.covariance[GNSS_EAST + axis, EAST + axis] = -slow_variance
    forget_heading(core)
    settle_position(core)


@inline
def _update_position(core: Core, lon: float, lat: float, extra: float, interval_s: float) -> bool:
    variance, covariance = core.gnss_variance, core.covariance
    memory = math.exp(-interval_s / core.gnss_correlation_s)
    for i in (GNSS_EAST, GNSS_NORTH):
        core.state[i] *= memory
        stretch(core, i, memory)
        covariance[i, i] += variance * (1.0 - memory**2)
    white = WHITE_SHARE * variance + extra

    east, north = metres_to(core, lon, lat)
    off_east, off_north = east - core.state[GNSS_EAST], north - core.state[GNSS_NORTH]
    east_variance = variance_of(core, EAST, 1.0, GNSS_EAST, 1.0) + white
    north_variance = variance_of(core, NORTH, 1.0, GNSS_NORTH, 1.0) + white
    shared = covariance[EAST, NORTH] + covariance[EAST, GNSS_NORTH]
    shared += covariance[GNSS_EAST, NORTH] + covariance[GNSS_EAST, GNSS_NORTH]
    surprise = off_east**2 * north_variance - 2 * off_east * off_north * shared + off_north**2 * east_variance
    surprise /= east_variance * north_variance - shared**2

    accepted = surprise <= core.gate_sigmas**2
    if accepted:
        white += max(0.0, surprise / USUAL_SURPRISE - 1.0) * min(east_variance, north_variance)
        observe(core, EAST, 1.0, GNSS_EAST, 1.0, east, white)
        observe(core, NORTH, 1.0, GNSS_NORTH, 1.0, north, white)
    else:
        core.rejected_m = math.sqrt(east**2 + north**2)
        for i in (EAST, NORTH):  # the wheels may have slipped: open the gate little by little
            covariance[i, i] += REJECTION_DOUBT * min(interval_s, core.fix_interval_s)
    if extra < variance and (accepted or core.rejected_m < WILD_FIX_M):
        _learn_noise(core, surprise, variance, interval_s)
    return accepted


@inline
def _learn_noise(core: Core, surprise: float, variance: float, interval_s: float) -> None:
    """Raise or lower the GNSS variance until fixes are as surprising as they should be."""
    core.fix_count += 1
    wander = (core.state[GNSS_EAST] ** 2 + core.state[GNSS_NORTH] ** 2) / (2 * variance)
    excess = min(max(surprise / 2, wander), 3.0 + 15.0 / core.fix_count) - 1.0
    # Too little noise does lasting harm and too much does not, so the level rises faster than it falls.
    gain = max(1.0 / (core.fix_count + (2 if excess > 0 else 12)), min(interval_s, 10.0) / 100.0)
    factor = max(1.0, core.noise_factor * (1.0 + gain * excess))
    if factor > core.peak_noise_factor:  # what earlier fixes taught was less sure than it seemed
        widening = math.sqrt(factor / core.peak_noise_factor)
        core.peak_noise_factor = factor
        for i in (EAST, NORTH, GNSS_EAST, GNSS_NORTH):
            stretch(core, i, widening)
        if core.phase == TRACKING and core.covariance[HEADING, HEADING] < (2 * ALIGNED_SIGMA) ** 2:
            stretch(core, HEADING, widening)
        if core.phase == ALIGNING and core.covariance[FIRST_EAST, FIRST_EAST] < 0.4:
            stretch(core, FIRST_EAST, widening)
            stretch(core, FIRST_NORTH, widening)
    core.noise_factor = factor


@inline
def _update_doppler(core: Core, course: float, speed: float, interval_s: float) -> None:
    wheels = abs(core.steady_speed)
    if wheels > SLOWEST_COURSE_MPS and math.isfinite(course) and not speed < SLOWEST_COURSE_MPS:
        sigma = math.sqrt((core.velocity_noise_mps / wheels) ** 2 + (COURSE_LAG_S * core.yaw_rate) ** 2)
        _observe_heading(core, course, math.degrees(sigma))
    mean_speed = (speed + core.fix_speed) / 2
    if core.phase == TRACKING and mean_speed > SLOWEST_CALIBRATION_MPS and 0.0 < interval_s <= 2.0:
        counted = (core.odometer_m - core.fix_odometer_m) / interval_s
        noise = core.velocity_noise_mps**2 + (speed - core.fix_speed) ** 2 + (0.2 / interval_s) ** 2
        if counted > 0.0:
            observe_one(core, ODOMETER_SCALE, mean_speed / counted, noise / mean_speed**2)


@step
def _observe_heading(core: Core, heading: float, sigma: float) -> bool:
    """Take a measured heading; both arguments are in degrees."""
    heading, noise = heading + reversal(core), math.radians(sigma) ** 2
    if core.phase == TRACKING:
        turn = math.radians(wrap_degrees(heading - math.degrees(core.state[HEADING])))
        return observe_one(core, HEADING, core.state[HEADING] + turn, noise)
    first = math.radians(heading) - core.turned
    east, north = math.sin(first), math.cos(first)
    observe(core, FIRST_EAST, north, FIRST_NORTH, -east, 0.0, noise + 1e-12)
    observe(core, FIRST_EAST, east, FIRST_NORTH, north, 1.0, noise + 0.01)
    return True


@step
def _finish_aligning(core: Core) -> None:
    """Once the first direction is known well enough, turn it into a heading and an odometer scale."""
    east, north, covariance = core.state[FIRST_EAST], core.state[FIRST_NORTH], core.covariance
    length = math.sqrt(east**2 + north**2)
    spread = covariance[FIRST_EAST, FIRST_EAST] + covariance[FIRST_NORTH, FIRST_NORTH]
    if core.phase != ALIGNING or spread > 2 * ALIGNED_SIGMA**2 or abs(length - 1.0) > 0.4:
        return
    east, north = east / length, north / length
    for k in range(STATES):
        a, b = covariance[FIRST_EAST, k], covariance[FIRST_NORTH, k]
        covariance[HEADING, k], covariance[ODOMETER_SCALE, k] = north * a - east * b, east * a + north * b
    for k in range(STATES):
        a, b = covariance[k, FIRST_EAST], covariance[k, FIRST_NORTH]
        covariance[k, HEADING], covariance[k, ODOMETER_SCALE] = north * a - east * b, east * a + north * b
    core.phase = TRACKING
    core.state[HEADING], core.state[ODOMETER_SCALE] = math.atan2(east, north) + core.turned, length
    observe(core, ODOMETER_SCALE, 1.0, ODOMETER_SCALE, 0.0, 1.0, core.odometer_scale_error**2)


@step
def update_heading(core: Core, heading: float, sigma: float) -> bool:
    """Take a heading from the map, in degrees. Returns whether it was believed."""
    if core.phase == LOST or not _observe_heading(core, heading, sigma):
        return False
    _finish_aligning(core)
    settle_position(core)
    return True


@step
def update_place(core: Core, lon: float, lat: float, bearing: float, along_m: float, across_m: float) -> bool:
    """Take a place from the map, with standard deviations along and across a bearing; infinite for none."""
    if core.phase == LOST:
        return False
    east, north = metres_to(core, lon, lat)
    ahead_east, ahead_north = math.sin(math.radians(bearing)), math.cos(math.radians(bearing))
    axes = ((ahead_east, ahead_north, along_m**2), (ahead_north, -ahead_east, across_m**2))
    for to_east, to_north, noise in axes:
        spread = variance_of(core, EAST, to_east, NORTH, to_north) + noise
        if not (east * to_east + north * to_north) ** 2 <= core.gate_sigmas**2 * spread:
            return False
    for to_east, to_north, noise in axes:
        if noise < math.inf:
            observe(core, EAST, to_east, NORTH, to_north, east * to_east + north * to_north, noise)
    _finish_aligning(core)
    settle_position(core)
    return True
