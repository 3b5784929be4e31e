import numpy as np
import pytest

from mapmatch.fusion import Filter, FusionSettings, fuse
from roadnets import Frame, InputError

FRAME = Frame.at(11, 48)


def place(x, y):
    return dict(zip(("lon", "lat"), FRAME.to_lonlat(x, y)[0], strict=True))


def xy(live):
    return FRAME.to_xy(live.estimate.lon, live.estimate.lat)[0]


@pytest.fixture
def northbound():
    """At 10 m/s, 2 km north of the origin; the last half without fixes, and with a gyro that reads high."""
    live = Filter()
    for second in range(201):
        live.predict(1, 10, 0.02 * (second > 100))
        if second <= 100:
            live.update(**place(0, 10 * second))
    return live


def test_stepping_gives_the_causal_track_of_fuse(logs):
    (log,) = logs(gnss={"outage_windows_s": [[50, 90]]})
    trace, live, estimates = log.trace(), Filter(), []
    for row, seconds in enumerate(np.diff(trace.time, prepend=trace.time[0])):
        live.predict(seconds, trace.wheel_speed[row], trace.yaw_rate[row])
        live.update(
            **{name: getattr(trace, name)[row] for name in ("lon", "lat", "accuracy", "heading", "speed")}
        )
        estimates.append(live.estimate)
    track = fuse(trace, FusionSettings(smooth=False))
    assert np.array(estimates)[:, [0, 1, 4]] == pytest.approx(
        np.c_[track.lon, track.lat, track.accuracy], abs=1e-9
    )


@pytest.mark.parametrize("heading", [0, 100, 180, 290])
def test_it_finds_the_heading_gyro_bias_and_odometer_scale_from_positions_alone(heading):
    live = Filter()
    assert np.isnan(live.estimate).all()
    for second in range(300):
        live.predict(1, 10 / 1.03, 0.1)
        live.update(
            **place(10 * second * np.sin(np.radians(heading)), 10 * second * np.cos(np.radians(heading)))
        )
    assert (live.estimate.heading - heading + 180) % 360 - 180 == pytest.approx(0, abs=0.3)
    assert (live.gyro_bias, live.odometer_scale) == pytest.approx((0.1, 1.03), abs=0.003)


def test_standing_still_calibrates_the_gyro():
    live = Filter()
    for _ in range(100):
        live.predict(0.1, 0, 0.2)
    assert live.gyro_bias == pytest.approx(0.2, abs=0.005)


def test_a_heading_from_the_map_also_undoes_the_sideways_drift(northbound):
    unaided = northbound.copy()
    assert northbound.update_heading(0, 0.1)
    assert abs(xy(northbound)[0]) < 0.4 * abs(xy(unaided)[0])
    assert northbound.estimate.heading_accuracy < 0.1 < unaided.estimate.heading_accuracy


def test_a_place_from_the_map_corrects_only_the_directions_given(northbound):
    across, along, both = northbound.copy(), northbound.copy(), northbound.copy()
    assert across.update_position(**place(0, 2005), heading=0, across_m=0.1)
    assert along.update_position(**place(0, 2005), heading=0, along_m=0.1)
    assert both.update_position(**place(0, 2005), along_m=0.1, across_m=0.1)
    assert xy(across) == pytest.approx([0, 2000], abs=0.5)
    assert xy(along) == pytest.approx([xy(northbound)[0], 2005], abs=2)
    assert xy(both) == pytest.approx([0, 2005], abs=0.05)
    assert across.position_covariance[0, 0] < 0.01 < across.position_covariance[1, 1]


def test_a_wrong_road_is_not_believed(northbound):
    before = northbound.estimate
    assert not northbound.update_heading(40, 1)
    assert not northbound.update_position(**place(0, 2300), along_m=2, across_m=2)
    assert not Filter().update_heading(0, 1)
    assert northbound.estimate == before


def test_nonsense_is_refused(northbound):
    with pytest.raises(InputError, match="order of time"):
        northbound.predict(-1, 0, 0)
    with pytest.raises(InputError, match="sigma_deg"):
        northbound.update_heading(0, 0)
    with pytest.raises(InputError, match="along_m"):
        northbound.update_position(**place(0, 0))
