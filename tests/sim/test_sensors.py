import numpy as np
import pytest

import roadnets
import sim
from roadnets import InputError, Line

BOTH = {"gyro": {}, "odometer": {}}
EAST = {"ways": [1]}


def errors_of(drive):
    return sim.errors_against(
        drive.measurements.lon, drive.measurements.lat, drive.truth.lon, drive.truth.lat
    )


def bytes_of(drive):
    return [
        column.tobytes() for part in (drive.measurements, drive.truth) for column in part.columns().values()
    ]


def test_a_drive_depends_only_on_its_seed_purpose_and_index(town):
    settings = sim.SimSettings(drives={"count": 4}, **BOTH)
    drives = [bytes_of(drive) for drive in sim.simulate(town, settings, seed=3)]
    assert [bytes_of(drive) for drive in sim.simulate(town, settings, 3, indices=[3, 1])] == [
        drives[3],
        drives[1],
    ]
    others = [sim.Simulator(town, settings, *key).drive(0) for key in [(4, "test"), (3, "train")]]
    assert len({b"".join(drive) for drive in [*drives, *map(bytes_of, others)]}) == 6


def test_changing_one_sensor_leaves_the_rest_alone(town, drive_on):
    base = drive_on(town, **BOTH)
    sparse = drive_on(town, gnss={"preset": "canyon", "interval_s": 30}, **BOTH)
    assert np.array_equal(base.truth.route.line, sparse.truth.route.line)
    assert np.array_equal(base.truth.lat, sparse.truth.lat[: len(base)])
    for name in "yaw_rate", "wheel_speed":
        assert np.array_equal(
            getattr(base.measurements, name), getattr(sparse.measurements, name)[: len(base)]
        )
    assert base.measurements.lat[base.gnss_epoch].tobytes() == drive_on(town).measurements.lat.tobytes()


def test_each_sensor_has_its_own_rows_of_one_timeline(straight, drive_on):
    drive = drive_on(
        straight, drives=EAST, gnss={"interval_s": 4}, gyro={"rate_hz": 3}, odometer={"rate_hz": 10}
    )
    log = drive.measurements
    for column, interval in (log.lat, 4), (log.yaw_rate, 1 / 3), (log.wheel_speed, 0.1):
        assert np.diff(log.time[np.isfinite(column)]) == pytest.approx(interval, abs=1e-5)
    assert np.diff(log.time).min() > 0.03
    assert np.array_equal(drive.gnss_epoch, np.isfinite(log.lat))
    assert drive.gnss_epoch[[0, -1]].all()


@pytest.mark.parametrize("interval_s", [0.2, 1, 5])
def test_spread_and_correlation_do_not_change_with_the_rate(straight, drive_on, interval_s):
    gnss = {"preset": "perfect", "sigma_m": 4, "correlation_s": 20, "interval_s": interval_s}
    drive = drive_on(straight, drives={**EAST, "parked_after_s": 40_000}, gnss=gnss)
    assert errors_of(drive).std() == pytest.approx(4, rel=0.05)
    assert sim.summarise_errors(drive.truth.time, *errors_of(drive)).correlation_s == pytest.approx(
        20, rel=0.1
    )


def test_errors_start_in_their_steady_state_and_are_worse_across_the_street(straight):
    gnss = {"preset": "perfect", "sigma_m": 4, "cross_street_factor": 2, "interval_s": 100}
    drives = sim.simulate(straight, sim.SimSettings(drives={**EAST, "count": 400}, gnss=gnss))
    assert np.std([errors_of(drive)[:, 0] for drive in drives], axis=0) == pytest.approx([4, 8], rel=0.1)


def test_jumps_have_the_size_and_share_asked_for(straight, drive_on):
    gnss = {"preset": "perfect", "jumps_per_hour": 36, "jump_m": [30, 30], "jump_s": [10, 10]}
    size = np.hypot(*errors_of(drive_on(straight, drives={**EAST, "parked_after_s": 50_000}, gnss=gnss)))
    assert set(size.round(2)) == {0, 30}
    assert np.mean(size > 1) == pytest.approx(0.095, rel=0.15)


def test_the_course_is_noisier_at_low_speed_and_blank_at_rest(straight, drive_on):
    for factor, speed in (0.2, 3), (1, 15):
        drives = {**EAST, "speed_factor": factor, "speed_spread": 0, "parked_before_s": 20}
        drive = drive_on(straight, drives=drives, gnss={"preset": "open", "interval_s": 0.2})
        log, cruising = drive.measurements, drive.truth.speed > 0.99 * speed
        assert (log.heading - drive.truth.heading)[cruising].std() == pytest.approx(
            np.degrees(0.1 / speed), rel=0.1
        )
        assert log.speed[cruising].std() == pytest.approx(0.1, rel=0.1)
        assert np.isnan(log.heading[:100]).all()


def test_a_receiver_may_report_positions_only(straight, drive_on):
    drive = drive_on(
        straight, gnss={"reports_motion": False, "reports_accuracy": False, "dropout_share": 0.5}
    )
    assert list(drive.measurements.columns()) == ["time", "lat", "lon"]
    assert np.isnan(drive.measurements.lat).mean() == pytest.approx(0.5, abs=0.12)


def tunnel(length):
    xs = 0, 500, 500 + length, 1000 + length
    return roadnets.from_lines(
        [Line([(xs[i], 0), (xs[i + 1], 0)], tunnel=i == 1, oneway=True) for i in range(3)]
    )


def test_a_tunnel_hides_the_sky_and_the_first_fix_after_it_is_poor(drive_on):
    first, later, network = [], [], tunnel(800)
    for index in range(40):
        drive = drive_on(network, index, drives={"ways": [1, 2, 3]}, gnss={"preset": "open"})
        blank, inside = (
            np.flatnonzero(np.isnan(drive.measurements.lat)),
            np.flatnonzero(drive.truth.edge == 2),
        )
        assert abs(blank[0] - inside[0]) <= 1
        assert abs(blank[-1] - inside[-1] - 2) <= 1
        size = np.hypot(*errors_of(drive))
        first.append(size[blank[-1] + 1]), later.append(size[blank[-1] + 20])
    assert np.mean(first) > 5 * np.mean(later)


@pytest.mark.parametrize(("length", "gnss"), [(20, {}), (800, {"tunnel_outages": False})])
def test_gateways_and_disabled_tunnels_keep_the_signal(drive_on, length, gnss):
    assert np.isfinite(drive_on(tunnel(length), drives={"ways": [1, 2, 3]}, gnss=gnss).measurements.lat).all()


def test_zones_and_windows_hide_the_sky(straight, drive_on, places):
    zone = places(straight, (1000, -50), (1500, -50), (1500, 50), (1000, 50))
    gnss = {"preset": "perfect", "outage_zones": [zone], "outage_windows_s": [[10, 20], [1e6, 2e6]]}
    drive = drive_on(straight, drives=EAST, gnss=gnss)
    seconds, from_middle = drive.truth.time - drive.truth.time[0], abs(drive.truth.along - 1250)
    expected = (from_middle < 250) | ((seconds >= 10) & (seconds < 20))
    assert (np.isnan(drive.measurements.lat) == expected)[abs(from_middle - 250) > 2].all()


@pytest.mark.parametrize(
    ("corners", "message"),
    [
        ([(0, 100), (50, 100), (50, 200)], "covers no road"),
        ([(0, -9), (50, 9), (50, -9), (0, 9)], "crosses itself"),
    ],
)
def test_an_impossible_zone_names_the_key(straight, drive_on, places, corners, message):
    with pytest.raises(InputError, match=rf"gnss\.outage_zones: zone 1 {message}"):
        drive_on(straight, gnss={"outage_zones": [places(straight, *corners)]})


@pytest.mark.parametrize(("mode", "error_m"), [("frozen", 150), ("coasted", 0)])
def test_a_receiver_may_freeze_or_coast(straight, drive_on, mode, error_m):
    gnss = {"preset": "perfect", "outage_windows_s": [[0, 5], [50, 60]], "during_outage": mode}
    size = np.hypot(
        *errors_of(drive_on(straight, drives={**EAST, "speed_factor": 1, "speed_spread": 0}, gnss=gnss))
    )
    assert np.isnan(size[:5]).all()
    assert size[[49, 59, 60]] == pytest.approx([0, error_m, 0], abs=0.01)


@pytest.mark.parametrize("rate_hz", [1, 20])
def test_gyro_errors_have_their_stated_size_at_any_rate(straight, rate_hz):
    gyro = {"preset": "perfect", "bias_deg_per_h": 360, "noise_deg_per_root_h": 0.6, "rate_hz": rate_hz}
    drives = sim.simulate(straight, sim.SimSettings(drives={**EAST, "count": 150}, gyro=gyro))
    rates = [drive.measurements.yaw_rate for drive in drives]
    assert np.std([rate.mean() for rate in rates]) == pytest.approx(0.1, rel=0.15)
    assert np.mean([rate.std() for rate in rates]) == pytest.approx(0.01 * np.sqrt(rate_hz), rel=0.02)


def test_the_odometer_counts_whole_ticks_and_loses_none(straight, drive_on):
    counted = (
        drive_on(
            straight, drives=EAST, odometer={"preset": "perfect", "tick_m": 0.4}
        ).measurements.wheel_speed
        / 10
    )
    assert counted / 0.4 == pytest.approx(np.rint(counted / 0.4))
    assert counted.sum() == pytest.approx(3000, abs=0.4)


def test_too_many_readings_are_refused(straight, drive_on):
    with pytest.raises(InputError, match=r"gyro\.rate_hz: .* limit"):
        drive_on(straight, drives={"parked_after_s": 80_000}, gyro={"rate_hz": 1000})
