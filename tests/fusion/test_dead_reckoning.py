import numpy as np
import pyproj
import pytest

import roadnets
from mapmatch import Trace
from mapmatch.fusion import dead_reckon
from roadnets import InputError


def end_error(log):
    start = {name: getattr(log.truth, name)[0] for name in ("lon", "lat", "heading")}
    return log.errors(dead_reckon(log.trace(), **start))[-1]


def test_with_errors_off_it_ends_within_half_a_metre_after_5_km(logs):
    assert max(map(end_error, logs(200, "perfect", drives={"length_m": 5000, "u_turn_share": 0.3}))) < 0.5


def test_an_l_shaped_route(logs):
    corner = roadnets.from_lines([[(0, 0), (0, 300)], [(0, 300), (300, 300)]])
    (log,) = logs(1, "perfect", corner, drives={"ways": [1, 2]})
    assert log.columns["yaw_rate"].sum() / 10 == pytest.approx(90)
    assert end_error(log) < 0.05


def test_the_automotive_preset_drifts_as_commercial_units_do(logs):
    assert 5 < np.percentile([end_error(log) for log in logs(200, drives={"length_m": 1000})], 68) < 20


def cruise(seconds, speed, yaw_rate):
    time = np.arange(seconds + 1.0)
    return Trace(
        time, time * np.nan, time * np.nan, wheel_speed=time * 0 + speed, yaw_rate=time * 0 + yaw_rate
    )


def test_a_gyro_bias_drifts_sideways_by_half_speed_bias_time_squared():
    track = dead_reckon(cruise(60, 15, 200 / 3600), lon=0, lat=0, heading=0)
    assert track.lon[-1] * 111_319 == pytest.approx(0.5 * 15 * np.radians(200 / 3600) * 60**2, rel=1e-3)


def test_going_straight_follows_a_geodesic_across_longitude_180():
    track = dead_reckon(cruise(10_000, 30, 0), lon=178, lat=65, heading=70)
    lon, lat, _ = pyproj.Geod(ellps="WGS84").fwd(178, 65, 70, 300_000)
    assert (track.lon[-1], track.lat[-1]) == pytest.approx((lon, lat), abs=1e-4)


def test_the_start_comes_from_the_fixes_when_it_is_not_given(logs):
    (log,) = logs(1, "perfect", gnss={"preset": "perfect"})
    assert log.errors(dead_reckon(log.trace())).max() < 5
    with pytest.raises(InputError, match="Give `lon`, `lat` and `heading`"):
        dead_reckon(cruise(10, 10, 0))
