from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from mapmatch import Trace
from mapmatch.fusion import FusionSettings, fuse
from roadnets import InputError

BERLIN = Path(__file__).parents[4] / "shared" / "logs" / "berlin-canyon.csv"
CAUSAL = FusionSettings(smooth=False)
BARE = {"reports_motion": False, "reports_accuracy": False}
OPEN = {"preset": "open"}
either_way = pytest.mark.parametrize("settings", [CAUSAL, None], ids=["causal", "smoothed"])


@either_way
@pytest.mark.parametrize(
    ("grade", "gnss"),
    [
        ("automotive", OPEN),
        ("automotive", {"preset": "urban", "interval_s": 4}),
        ("consumer", {"preset": "phone", **BARE}),
        ("consumer", {"preset": "canyon", **BARE}),
    ],
)
def test_the_track_beats_the_fixes_and_its_accuracy_is_honest(logs, settings, grade, gnss):
    raw, fused, sigmas = [], [], []
    for log in logs(30, grade, gnss=gnss):
        track = fuse(log.trace(), settings)
        raw.extend(log.errors(log.trace())), fused.extend(log.errors(track))
        sigmas.extend(log.errors(track) / track.accuracy)
    assert np.mean(fused) < 0.95 * np.nanmean(raw)
    assert np.mean(np.array(sigmas) < 3) > 0.95
    assert np.median(sigmas) > 0.5


@either_way
def test_heading_and_speed_come_from_the_sensors(logs, settings):
    (log,) = logs(gnss={**OPEN, **BARE})
    track, later = fuse(log.trace(), settings), log.seconds > 60
    assert abs((track.heading - log.truth.heading + 180) % 360 - 180)[later].max() < 2
    assert abs(track.speed - log.truth.speed)[later].mean() < 0.2


def test_an_outage_is_bridged_flagged_and_widens_the_accuracy(logs):
    for log in logs(10, gnss={**OPEN, "outage_windows_s": [[80, 138]]}):
        causal, smoothed, inside = fuse(log.trace(), CAUSAL), fuse(log.trace()), log.during(80, 140)
        assert causal.dead_reckoned[inside].all()
        assert not causal.dead_reckoned[~log.during(80, 145)].any()
        assert causal.accuracy[inside][-1] > 2 * causal.accuracy[inside][0]
        assert log.errors(causal).max() < 30
        assert log.errors(smoothed).max() < 10


@either_way
def test_a_jump_is_rejected(logs, settings):
    (log,) = logs(gnss=OPEN)
    jump = log.during(100, 115)
    track = fuse(log.trace(lat=log.columns["lat"] + 4e-4 * jump), settings)
    assert log.errors(track).max() < 6
    assert np.array_equal(track.dead_reckoned, jump)


@pytest.mark.parametrize("degrees", [0.003, -60.5])
def test_a_wild_first_fix_is_soon_forgotten(logs, degrees):
    (log,) = logs(gnss=OPEN)
    trace = log.trace(lat=log.columns["lat"] + degrees * (log.seconds == 0))
    assert log.errors(fuse(trace, CAUSAL))[log.seconds > 6].max() < 8
    assert log.errors(fuse(trace)).max() < 8


def test_a_wild_last_fix_does_no_harm(logs):
    (log,) = logs(gnss=OPEN)
    trace = log.trace(lat=log.columns["lat"] + 0.01 * (log.seconds == log.seconds[-1]))
    assert log.errors(fuse(trace)).max() < 8


def test_after_a_ferry_the_filter_believes_the_fixes_again(logs):
    (log,) = logs(gnss=OPEN)
    carried = 0.01 * (log.seconds >= 100)
    track = fuse(log.trace(lat=log.columns["lat"] + carried))
    track.lat -= carried
    assert log.errors(track)[~log.during(99, 101)].max() < 10


def test_a_skid_does_not_lock_the_fixes_out(logs):
    for log in logs(5, gnss={**OPEN, **BARE}):
        track = fuse(log.trace(wheel_speed=log.columns["wheel_speed"] + 7.5 * log.during(200, 202)), CAUSAL)
        assert not track.dead_reckoned[log.seconds > 215].any()


def test_a_log_may_start_parked_and_without_a_fix(logs):
    (log,) = logs(
        1, "consumer", drives={"parked_before_s": 120}, gnss={**OPEN, **BARE, "outage_windows_s": [[0, 28]]}
    )
    causal, smoothed = fuse(log.trace(), CAUSAL), fuse(log.trace())
    assert np.isnan(causal.lat[log.during(0, 30)]).all()
    assert np.isnan(causal.heading[log.during(0, 120)]).all()
    assert log.errors(causal)[log.seconds > 60].max() < 10
    assert log.errors(smoothed).max() < 8
    assert smoothed.dead_reckoned[log.during(0, 30)].all()


def test_rows_come_back_in_their_own_order_with_repeats_and_missing_times(logs):
    (log,) = logs()
    clean, count = fuse(log.trace()), len(log.seconds)
    rows = np.random.default_rng(0).permutation(np.r_[:count, :count:7])
    trace = log.trace(np.r_[rows, 50])
    trace.time[-1] = np.nan
    track = fuse(trace)
    assert track.lat[:-1] == pytest.approx(clean.lat[rows], abs=1e-5)
    assert np.array_equal(track.dead_reckoned[:-1], clean.dead_reckoned[rows])
    assert track.lat[-1] == trace.lat[-1]


def test_fixes_repeated_on_every_row_count_once(logs):
    (log,) = logs(gnss={**OPEN, **BARE, "outage_windows_s": [[100, 130]]})
    held = np.maximum.accumulate(np.where(np.isfinite(log.columns["lat"]), np.arange(len(log.seconds)), 0))
    track = fuse(log.trace(lat=log.columns["lat"][held], lon=log.columns["lon"][held]))
    clean = fuse(log.trace())
    assert track.lat == pytest.approx(clean.lat, abs=1e-7)
    assert np.mean(track.dead_reckoned == clean.dead_reckoned) > 0.995


@pytest.mark.parametrize("sensor", ["yaw_rate", "wheel_speed"])
@pytest.mark.parametrize("seconds", [0.3, 3, 60, 1000])
def test_a_silent_sensor_leaves_the_fixes_standing(logs, sensor, seconds):
    for log in logs(5, gnss=OPEN):
        track = fuse(
            log.trace(**{sensor: np.where(log.during(90, 90 + seconds), np.nan, log.columns[sensor])})
        )
        assert log.errors(track)[np.isfinite(log.columns["lat"])].max() < 8


@pytest.mark.parametrize("rates", [(1, 1), (20, 3), (0.5, 0.5)])
def test_sensors_may_be_slow_or_out_of_step(logs, rates):
    for log in logs(5, gnss=OPEN, gyro={"rate_hz": rates[0]}, odometer={"rate_hz": rates[1]}):
        assert log.errors(fuse(log.trace())).max() < 8


def test_rows_far_apart_keep_their_own_fixes(logs):
    (log,) = logs()
    trace = log.trace(slice(None, None, 300))
    track = fuse(trace)
    assert track.lat == pytest.approx(trace.lat, abs=1e-9)
    assert track.speed == pytest.approx(trace.speed, abs=1)


def test_a_gap_in_the_log_is_not_driven_through(logs):
    (log,) = logs(gnss=OPEN)
    kept = ~log.during(100, 160)
    assert log.errors(fuse(log.trace(kept)), kept).max() < 6


def test_reversing_with_a_signed_odometer(logs):
    (log,) = logs(gnss=OPEN)
    track = fuse(log.trace(wheel_speed=-log.columns["wheel_speed"]))
    assert log.errors(track).max() < 6
    assert abs((track.heading - log.truth.heading + 180) % 360 - 180)[log.truth.speed > 2].max() < 5


@pytest.mark.parametrize("gnss", [OPEN, {"preset": "urban", **BARE}])
@pytest.mark.parametrize(
    ("sensor", "factor", "message"),
    [
        ("yaw_rate", -1, "Negate it"),
        ("yaw_rate", np.pi / 180, "by 57.296"),
        ("yaw_rate", -np.pi / 180, "by -57.296"),
        ("yaw_rate", 0, "always 0"),
        ("wheel_speed", 3.6, r"is 3\.\d+ times"),
        ("wheel_speed", 0, "always 0"),
    ],
)
def test_a_sensor_in_the_wrong_unit_is_named(logs, gnss, sensor, factor, message):
    for log in logs(5, gnss=gnss):
        with pytest.raises(InputError, match=f"`{sensor}`.*{message}"):
            fuse(log.trace(**{sensor: factor * log.columns[sensor]}))


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="needs `time` and `yaw_rate`"):
        fuse(Trace(None, [1], [1], wheel_speed=[1]))


def odd(*usual):
    return st.sampled_from([*usual, np.nan, np.inf, -1e9])


@given(
    st.lists(
        st.tuples(odd(0, 1, 2, 3, 60), odd(60, 60.0001, 90), odd(25), odd(0, 9), odd(0, 9), odd(0, 3)),
        max_size=30,
    )
)
def test_any_rubbish_gives_one_row_for_each_and_loses_no_fix(rows):
    time, lat, lon, wheel_speed, yaw_rate, other = np.reshape(rows, (-1, 6)).T
    track = fuse(
        Trace(time, lat, lon, other, other, accuracy=other, wheel_speed=wheel_speed, yaw_rate=yaw_rate)
    )
    assert len(track) == len(rows)
    assert np.isfinite(track.lat[(abs(lat) < 90) & (lon == 25)]).all()


@pytest.mark.skipif(not BERLIN.exists(), reason="the real log is not part of the project")
@pytest.mark.parametrize(("settings", "share"), [(CAUSAL, 0.9), (None, 0.6)])
def test_on_a_real_canyon_log_the_track_is_nearer_the_reference(settings, share):
    time, lat, lon, wheel_speed, yaw_rate, true_lat, true_lon = np.loadtxt(
        BERLIN, delimiter=",", skiprows=1
    ).T
    track = fuse(Trace(time, lat, lon, wheel_speed=wheel_speed, yaw_rate=yaw_rate), settings)
    raw, fused = (
        np.hypot(*sim.errors_against(*lonlat, true_lon, true_lat))
        for lonlat in [(lon, lat), (track.lon, track.lat)]
    )
    assert fused.mean() < share * raw.mean()
    assert np.mean(fused < 3 * track.accuracy) > 0.9
