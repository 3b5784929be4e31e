"""What holds for every trace, under both decoders."""

import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapmatch
import roadnets
import sim
from mapmatch import Matcher, Status, Trace
from mapmatch.experiments.measures import judge
from mapmatch.matching.positions import BLOCK_FIXES
from sim.settings import SimSettings
from tests.matching.scenes import along, match, noisy, places, trace_of, ways

DECODERS = ["route", "pointwise"]
HELSINKI = roadnets.load("helsinki")
MATCHERS = {decoder: Matcher(HELSINKI, decoder=decoder) for decoder in DECODERS}


def drives(count, seed=0, **gnss):
    return sim.simulate(HELSINKI, SimSettings(drives={"count": count, "length_m": 1500}, gnss=gnss), seed)


def trace_from(drive, rows=slice(None), **changes):
    columns = drive.measurements.columns() | changes
    return Trace(**{name: column[rows] for name, column in columns.items() if column is not None})


def assert_consistent(result):
    network, route, found = result.network, result.route, result.edge >= 0
    assert len(result.points) == len(result.trace)
    assert (np.isfinite(result.lat) == found).all()
    assert found[result.status == Status.MATCHED].all()
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    assert (np.isfinite(result.score) == found).all()
    on_edges, _ = network.locate(result.edge[found], result.offset[found])
    assert places(result)[found] == pytest.approx(on_edges, abs=0.05)
    assert (route["from_offset"] >= 0).all()
    assert (route["from_offset"] <= route["to_offset"] + 1e-6).all()
    assert (route["to_offset"] <= network.road_length[route["edge"] >> 1] + 1e-6).all()
    ends, _ = network.locate(route["edge"], route["to_offset"])
    starts, _ = network.locate(route["edge"], route["from_offset"])
    joined = ~route["starts_piece"][1:]
    assert starts[1:][joined] == pytest.approx(ends[:-1][joined], abs=0.01)
    assert not (np.diff(np.column_stack([route["enter_time"], route["exit_time"]]).ravel()) < -1e-6).any()
    lines = [network.frame.to_xy(*line.T) for line in result.route_lines()]
    assert len(lines) == route["starts_piece"].sum()
    assert sum(np.hypot(*np.diff(line, axis=0).T).sum() for line in lines) == pytest.approx(
        result.length_m, abs=0.1
    )
    assert 0 <= result.coverage.distance <= 1
    assert all(np.isfinite(event.line).all() for event in result.events)


@pytest.mark.parametrize("decoder", DECODERS)
@given(st.integers(0, 10**6), st.sampled_from([0.2, 1, 4, 30]), st.sampled_from(["open", "canyon"]))
def test_a_damaged_drive_gives_a_consistent_result(decoder, seed, interval, preset):
    rng = np.random.default_rng(seed)
    [drive] = drives(1, seed, preset=preset, interval_s=interval)
    columns = {name: c.copy() for name, c in drive.measurements.columns().items() if c is not None}
    for column in columns.values():
        damaged = rng.random(len(column)) < rng.choice([0, 0.03, 0.3])
        column[damaged] = rng.choice([np.nan, np.inf, -np.inf, 0, -1, 1e300, 61, -155], damaged.sum())
    rows = rng.choice(len(drive.gnss_epoch), rng.integers(len(drive.gnss_epoch) + 1))
    assert_consistent(MATCHERS[decoder].match(Trace(**{name: c[rows] for name, c in columns.items()})))


@pytest.mark.parametrize("rules", ["soft", "strict", "off"])
@given(st.integers(0, 10**6), st.sampled_from([2, 30, 400]), st.sampled_from([0, 1, 60]))
def test_a_random_walk_gives_a_consistent_result(rules, seed, stride, interval):
    xy = np.random.default_rng(seed).normal(0, stride, (60, 2)).cumsum(axis=0)
    assert_consistent(match(HELSINKI, xy, interval, settings={"rules": rules}))


@pytest.mark.parametrize("decoder", DECODERS)
def test_the_order_of_rows_does_not_matter(decoder):
    [drive] = drives(1)
    rows = np.random.default_rng(0).permutation(len(drive.gnss_epoch))
    plain, shuffled = (MATCHERS[decoder].match(trace_from(drive, order)) for order in (slice(None), rows))
    np.testing.assert_array_equal(shuffled.lat, plain.lat[rows])
    assert shuffled.edges.equals(plain.edges)


@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize("lat", [[], [np.nan], [10.0], [-60.0, -60.0]])
def test_a_trace_with_nothing_to_match_has_its_rows_and_no_route(decoder, lat):
    result = MATCHERS[decoder].match(Trace(time=np.arange(len(lat)), lat=lat, lon=[-155.0] * len(lat)))
    assert_consistent(result)
    assert (result.route_lines(), len(result.edges), result.coverage) == ([], 0, (0, 0))


@pytest.mark.parametrize(
    "clock", [lambda t: None, lambda t: t * np.nan, lambda t: t * 0, lambda t: t // 60 * 60]
)
def test_missing_and_coarse_times_still_give_the_route(clock):
    for drive in drives(4, preset="open", reports_motion=False):
        time = clock(drive.measurements.time)
        result = MATCHERS["route"].match(trace_from(drive, time=time))
        assert judge(result, drive.truth).wrong_length_m < 25
        assert np.isnan(result.route["enter_time"]).all() == (time is None or np.isnan(time).all())


@pytest.mark.parametrize("interval", [1, 4])
@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("heading", np.zeros_like),
        ("heading", np.radians),
        ("heading", lambda degrees: 90 - degrees),
        ("heading", lambda degrees: (degrees + 180) % 360 - 180),
        ("speed", np.zeros_like),
        ("speed", lambda speed: speed * 3.6),
        ("speed", lambda speed: speed * 1.944),
    ],
)
def test_a_column_in_another_convention_does_no_harm(interval, name, spoil):
    for drive in drives(4, preset="open", interval_s=interval):
        spoilt = {name: spoil(getattr(drive.measurements, name))}
        verdict = judge(MATCHERS["route"].match(trace_from(drive, **spoilt)), drive.truth)
        assert verdict.wrong_length_m < 25
        without = judge(MATCHERS["route"].match(trace_from(drive, **{name: None})), drive.truth)
        assert np.nanmean(verdict.position_error_m) < 1.1 * np.nanmean(without.position_error_m)


@pytest.mark.parametrize("centre", [(0, 0), (11, 48), (20, 70), (180, -17), (-70, -55)])
def test_a_scene_matches_alike_anywhere_on_earth(centre):
    lines = [[(-300, 3), (0, 3)], [(0, 3), (300, 3)], [(0, 3), (0, 300)]]
    fixes = noisy(along([(-250, 3), (0, 3), (0, 250)]), 0)
    here, there = (match(roadnets.from_lines(lines, centre=place), fixes) for place in [(5, 30), centre])
    assert ways(there) == [1, 3]
    assert places(there) == pytest.approx(places(here), abs=0.05)
    assert np.abs(there.lon).max() <= 180


@pytest.mark.parametrize("sigma", [5, 30])
@pytest.mark.parametrize("interval", [1, 15])
def test_the_noise_is_estimated_within_a_quarter(sigma, interval):
    gnss = {"preset": "open", "sigma_m": sigma * 0.8, "white_m": sigma * 0.6, "correlation_s": 20}
    found = drives(10, **gnss, interval_s=interval, reports_accuracy=False)
    estimates = [MATCHERS["route"].match(trace_from(drive)).noise_m for drive in found]
    assert np.median(estimates) == pytest.approx(sigma, rel=0.25)


def test_fixes_that_admit_to_being_poor_count_for_less():
    network = roadnets.from_lines(
        [[(-300, 0), (0, 0), (400, 0), (700, 0)], [(0, 0), (40, 30), (360, 30), (400, 0)]]
    )
    fixes = noisy(along([(-300, 0), (0, 0), (40, 22), (360, 22), (400, 0), (700, 0)]), 0, 2)
    accuracy = np.where((fixes[:, 0] > 0) & (fixes[:, 0] < 400), 60, 2)
    assert ways(match(network, fixes)) == [1, 2, 1]
    assert ways(match(network, fixes, accuracy=accuracy)) == [1]


def test_a_multipath_run_along_a_parallel_street_is_undone():
    lines = [[(x, y) for x in range(0, 801, 100)] for y in (0, 45)] + [
        [(x, 0), (x, 45)] for x in range(0, 801, 100)
    ]
    fixes = noisy(along([(0, 0), (800, 0)]), 0, 1.5)
    fixes[30:50] += 10, 45
    result = match(roadnets.from_lines(lines), fixes)
    assert ways(result, least_m=3) == [1]
    assert np.abs(places(result)[:, 0] - 10 * np.arange(81)).max() < 6


def test_places_follow_the_fixes_when_the_road_is_longer_than_the_drive():
    """The map has a kink that the car does not drive, so its measured speed cannot account for the route."""
    network = roadnets.from_lines([[(0, 0), (300, 0), (325, 45), (350, 0), (1500, 0)]])
    path = along([(0, 0), (1500, 0)])
    result = match(network, noisy(path, 0, 1), speed=np.full(len(path), 10.0))
    assert len(result.route_lines()) == 1
    assert np.abs(places(result) - path)[60:].max() < 5


def test_a_service_road_is_less_likely_but_can_be_driven():
    alley = roadnets.Line([(0, 0), (20, 14), (380, 14), (400, 0)], road_class=roadnets.RoadClass.SERVICE)
    network = roadnets.from_lines([[(-200, 0), (0, 0), (400, 0), (600, 0)], alley])
    for y, expected in [(7.5, [1]), (14, [1, 2, 1])]:
        path = along([(-200, 0), (0, 0), (20, y), (380, y), (400, 0), (600, 0)], speed=5)
        assert ways(match(network, noisy(path, 0, 2))) == expected


def test_smoothing_beats_projection_and_speed_helps():
    def mean_error(decoder, motion):
        found = drives(12, preset="phone", white_m=4, reports_motion=motion)
        verdicts = [judge(MATCHERS[decoder].match(trace_from(drive)), drive.truth) for drive in found]
        return np.mean(np.concatenate([verdict.position_error_m[verdict.right] for verdict in verdicts]))

    assert mean_error("route", True) < mean_error("route", False) < 0.9 * mean_error("pointwise", False)
    assert mean_error("pointwise", True) < mean_error("pointwise", False)


def test_pointwise_takes_the_highest_score_and_accepts_at_the_threshold():
    [drive] = drives(1, interval_s=4)
    trace, matcher = trace_from(drive), Matcher(HELSINKI, decoder="pointwise", threshold=8.0)
    candidates, result = matcher.candidates(trace), matcher.match(trace)
    scores = matcher.scorer.score(candidates.inputs)
    for row in np.unique(candidates.fix):
        own = candidates.fix == row
        assert result.score[row] == scores[own].max()
        assert result.edge[row] in candidates.edge[own][scores[own] == scores[own].max()]
    assert (result.accepted == (result.score >= 8)).all()
    assert 0 < result.accepted.mean() < 1


def test_candidates_hold_distance_and_folded_heading_difference():
    network = roadnets.from_lines([[(0, 0), (100, 0)], roadnets.Line([(70, -50), (70, 50)], oneway=True)])
    found = Matcher(network).candidates(trace_of(network, [(40, 8)], heading=[350], speed=[15]))
    inputs = dict(zip(found.edge.tolist(), found.raw_inputs.round(2).tolist(), strict=True))
    assert inputs == {0: [8, 100], 1: [8, 80], 2: [30, 10]}


def test_the_threshold_changes_what_is_accepted_and_not_the_route():
    trace = trace_from(drives(1)[0])
    usual, strict = MATCHERS["route"].match(trace), Matcher(HELSINKI, threshold=100).match(trace)
    np.testing.assert_array_equal(strict.lat, usual.lat)
    assert usual.accepted.mean() > 0.9
    assert not strict.accepted.any()


def test_a_log_with_gyro_and_odometer_is_matched_through_a_fork_in_a_tunnel():
    network = roadnets.load("tunnel-fork")
    for route in [1, 2, 3, 5], [1, 2, 4, 6]:
        settings = SimSettings(drives={"count": 3, "ways": route}, gyro={}, odometer={})
        for drive in sim.simulate(network, settings, 0):
            result = Matcher(network).match(trace_from(drive))
            assert ways(result) == route
            assert result.coverage.fixes > 0.99 > np.isfinite(result.points["lat"]).mean()


def test_a_gyro_and_an_odometer_need_not_share_rows():
    settings = SimSettings(drives={"ways": [1, 2, 4, 6]}, gyro={}, odometer={})
    network = roadnets.load("tunnel-fork")
    log = sim.Simulator(network, settings).drive(0).measurements
    odd = np.arange(len(log.time)) % 2 == 1
    trace = Trace(**log.columns())
    trace.wheel_speed, trace.yaw_rate = (
        np.where(odd, log.wheel_speed, np.nan),
        np.where(odd, np.nan, log.yaw_rate),
    )
    assert Matcher(network).match(trace).coverage.fixes > 0.99


@pytest.mark.parametrize(
    ("profile", "speed"), [("foot", 1.4), ("foot", 3), ("foot", 6), ("bike", 4), ("bike", 12)]
)
@pytest.mark.parametrize("interval", [1, 10, 30])
def test_walkers_runners_and_cyclists_are_followed(profile, speed, interval):
    corners = [(0, 0), (600, 0), (600, 600), (1200, 600)]
    lines = [corners[:2], corners[1:3], corners[2:], [(600, 0), (1200, 0), (1200, 600)]]
    result = match(
        roadnets.from_lines(lines, profile=profile), noisy(along(corners, speed, interval), 0), interval
    )
    assert ways(result) == [1, 2, 3]
    assert result.coverage == (1, 1)


def test_each_fix_round_a_corner_is_scored_by_its_own_heading():
    fixes = along([(0, 0), (102, 0), (102, 102)], speed=4)
    heading = np.where(fixes[:, 0] < 102, 90, 0)
    network = roadnets.from_lines([[(0, 0), (102, 0), (102, 102)]])
    result = match(network, fixes, heading=heading, speed=np.full(len(fixes), 4))
    assert result.score.min() > 8


def test_a_long_trace_matches_like_its_parts():
    lap = [(0, 0), (400, 0), (400, 400), (0, 400)]
    network = roadnets.from_lines([[*lap[:3]], [*lap[2:], lap[0]]])
    fixes = noisy(along(lap * 60), 0)
    seam = slice(BLOCK_FIXES - 600, BLOCK_FIXES + 400)
    whole, part = places(match(network, fixes)), places(match(network, fixes[seam]))
    assert len(whole) > 2 * BLOCK_FIXES
    assert np.abs(whole[seam] - part)[50:-50].max() < 3
    assert np.abs(whole - along(lap * 60)).max() < 15


def test_a_matcher_and_its_results_can_be_sent_to_another_process():
    matcher, trace = Matcher(HELSINKI, "bp", threshold=8), trace_from(drives(1)[0])
    result = matcher.match(trace)
    for copy in pickle.loads(pickle.dumps(matcher)).match(trace), pickle.loads(pickle.dumps(result)):
        assert copy.points.equals(result.points)
        assert np.array_equal(copy.route_lines()[0], result.route_lines()[0])


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer that sends a signal")
@pytest.mark.parametrize("decoder", DECODERS)
def test_ctrl_c_during_a_kernel_is_a_keyboard_interrupt(decoder):
    trace = trace_from(drives(1)[0])
    MATCHERS[decoder].match(trace)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(20):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.002)
                for _ in range(100_000):
                    MATCHERS[decoder].match(trace)
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_a_name_or_a_path_in_place_of_an_object_is_explained():
    with pytest.raises(roadnets.InputError, match=r"roadnets\.load"):
        Matcher("helsinki")
    with pytest.raises(roadnets.InputError, match="read_traces"):
        MATCHERS["route"].match("log.gpx")


def test_times_in_milliseconds_are_refused():
    [drive] = drives(1)
    with pytest.raises(roadnets.InputError, match="seconds since 1970"):
        MATCHERS["route"].match(trace_from(drive, time=drive.measurements.time * 1000))


def test_threads_may_share_a_matcher():
    traces = [trace_from(drive) for drive in drives(24, interval_s=10)] * 4
    with ThreadPoolExecutor(4) as pool:
        for trace, result in zip(traces, pool.map(MATCHERS["route"].match, traces), strict=True):
            assert result.route["edge"].tolist() == MATCHERS["route"].match(trace).route["edge"].tolist()


def test_columns_may_be_replaced_by_any_kind_of_array():
    trace = trace_from(drives(1)[0])
    trace.time = trace.time.round()
    expected = MATCHERS["route"].match(trace)
    trace.lat = np.frombuffer(trace.lat.tobytes())
    trace.lon = trace.lon.repeat(2)[::2]
    trace.time = trace.time.astype(np.int64)
    result = MATCHERS["route"].match(trace)
    assert np.array_equal(result.lon, expected.lon, equal_nan=True)
    assert np.array_equal(result.lines_of(result.route.repeat(2)[::2])[0], expected.route_lines()[0])


@pytest.mark.parametrize(
    ("keywords", "words"),
    [({"treshold": 6}, "threshold"), ({"decoder": "hmm"}, "pointwise"), ({"noise_m": -1}, "noise_m")],
)
def test_a_wrong_setting_is_named(keywords, words):
    with pytest.raises(roadnets.InputError, match=words):
        mapmatch.Matcher(HELSINKI, **keywords)
