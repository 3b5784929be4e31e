import math

import numpy as np
import pytest

import roadnets
import sim
from mapmatch import Matcher, Navigator, Status, Trace
from mapmatch.experiments import run_scenario
from mapmatch.experiments.measures import judge
from mapmatch.experiments.world import truth_at
from mapmatch.live.registration import Lane, Line, register
from roadnets import InputError
from tests.live.streams import simulated

SENSORS = {"gyro": {}, "odometer": {}}
TUNNEL = Matcher(roadnets.tunnel_fork(approach_m=600, exit_m=200))


def follow(navigator, drive, trace, late_rows=0):
    """Yield the row and the present place at each GNSS epoch."""
    for row, time in enumerate(trace.time):
        navigator.sense(time, trace.wheel_speed[row], trace.yaw_rate[row])
        if row >= late_rows and drive.gnss_epoch[fix := row - late_rows]:
            values = (
                column[fix] for column in (trace.time, trace.lat, trace.lon, trace.heading, trace.speed)
            )
            yield row, navigator.update(*values, accuracy=trace.accuracy[fix]).present


def errors(navigator, truth, row):
    """Of the aided estimate, and of the unaided one."""
    lon, lat = np.transpose([navigator.estimate[:2], navigator.unaided[:2]])
    return np.hypot(*sim.errors_against(lon, lat, truth.lon[[row, row]], truth.lat[[row, row]]))


def mean_errors(navigator, drives, **options):
    found = []
    for drive, trace in drives:
        found += [
            errors(navigator, drive.truth, row) for row, _ in follow(navigator, drive, trace, **options)
        ]
        navigator.finish()
    return np.nanmean(found, axis=0)


@pytest.mark.parametrize("route", [[1, 2, 3, 5], [1, 2, 4, 6]])
def test_the_branch_is_named_in_the_tunnel_and_feedback_halves_the_error_at_its_exit(route):
    at_exit = []
    for drive, trace in simulated(TUNNEL.network, 6, route[2], drives={"ways": route}, **SENSORS):
        navigator = Navigator(TUNNEL)
        for row, present in follow(navigator, drive, trace):
            if 1300 < drive.truth.along[row] < 1570:
                assert math.isnan(trace.lat[row])
                assert present.way_id == route[2]
                latest = errors(navigator, drive.truth, row)
        at_exit.append(latest)
    aided, unaided = np.mean(at_exit, axis=0)
    assert aided < unaided / 2


def test_feedback_helps_in_town_even_with_fixes_that_come_late(town):
    drives = simulated(town.network, 3, drives={"length_m": 1500}, **SENSORS)
    aided, unaided = mean_errors(Navigator(town), drives)
    assert aided < 0.7 * unaided
    assert mean_errors(Navigator(town), drives, late_rows=4) == pytest.approx([aided, unaided], rel=0.3)


def test_without_feedback_the_two_estimates_are_one(town):
    aided, unaided = mean_errors(Navigator(town, feedback=False), simulated(town.network, 1, **SENSORS))
    assert aided == unaided


def test_a_wrong_road_is_let_go_when_the_fixes_come_right():
    network = roadnets.from_lines([[(0, 0), (4000, 0)], [(0, 14), (4000, 14)]])
    ((drive, trace),) = simulated(network, 1, drives={"ways": [1]}, gnss={"preset": "open"}, **SENSORS)
    trace.accuracy[:] = 6.0
    trace.lat += 15 / 111_200 * np.interp(drive.truth.along, [800, 1200], [1, 0])
    navigator = Navigator(network)
    named = {drive.truth.along[row]: present.way_id for row, present in follow(navigator, drive, trace)}
    assert {way for along, way in named.items() if 300 < along < 800} == {2}
    assert {way for along, way in named.items() if along > 3000} == {1}
    assert errors(navigator, drive.truth, -1)[0] < 4


def test_a_road_of_another_shape_does_not_drag_the_car_along_in_an_outage():
    driven = roadnets.from_lines([[(0, 0), (1000, 0), (1600, 160)]])
    gnss = {"preset": "open", "outage_windows_s": [[60, 600]]}
    ((drive, trace),) = simulated(driven, 1, drives={"ways": [1]}, gnss=gnss, **SENSORS)
    navigator = Navigator(
        roadnets.edited(driven, point_xy=driven.point_xy * [1, 0] + [0, driven.point_xy[0, 1]])[0]
    )
    list(follow(navigator, drive, trace))
    assert errors(navigator, drive.truth, -1)[0] < 15


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_driving_side_is_learnt(side):
    network = roadnets.from_lines([[(0, 0), (8000, 0)]])
    drives = {"ways": [1], "driving_side": side}
    ((drive, trace),) = simulated(
        network, 1, drives=drives, gnss={"preset": "open", "correlation_s": 10}, **SENSORS
    )
    trace.lat[drive.truth.along > 6000] = np.nan
    navigator = Navigator(network)
    list(follow(navigator, drive, trace))
    north = sim.errors_against(
        *np.array([[*navigator.estimate[:2], drive.truth.lon[-1], drive.truth.lat[-1]]]).T
    )[1]
    assert abs(north) < 0.9


def test_without_readings_it_matches_the_fixes_alone(town):
    ((drive, trace),) = simulated(town.network, 1, gnss={"preset": "open"})
    assert judge(Navigator(town).replay(trace), drive.truth).right.mean() > 0.97


def test_silent_sensors_and_no_value_codes_are_survived(town):
    ((drive, trace),) = simulated(town.network, 1, **SENSORS)
    trace.wheel_speed[300:600], trace.yaw_rate[900:905], trace.time[1203] = np.nan, 32767, trace.time[0] + 1e6
    result = Navigator(town).replay(trace, drive.gnss_epoch)
    assert judge(result, truth_at(drive.truth, drive.gnss_epoch)).right.mean() > 0.9


def test_a_replay_has_a_row_a_second_in_the_tunnel_too():
    ((drive, trace),) = simulated(TUNNEL.network, 1, drives={"ways": [1, 2, 4, 6]}, **SENSORS)
    result = Navigator(TUNNEL, delay=10).replay(trace)
    assert len(result) == pytest.approx(drive.gnss_epoch.sum(), abs=1)
    assert result.edges["way_id"].tolist() == [1, 2, 4, 6]
    assert (result.status == Status.MATCHED).all()
    assert len(Navigator(TUNNEL).replay(Trace([], [], []))) == 0


@pytest.mark.parametrize(
    ("column", "factor", "named"), [("yaw_rate", -1, "Negate"), ("wheel_speed", 3.6, "km/h")]
)
def test_a_sensor_in_the_wrong_unit_is_named(town, column, factor, named):
    ((_, trace),) = simulated(town.network, 1, **SENSORS)
    setattr(trace, column, factor * getattr(trace, column))
    with pytest.raises(InputError, match=named):
        Navigator(town).replay(trace)


@pytest.mark.parametrize("turn_deg", [0, 10, 90])
def test_a_straight_shows_the_heading_and_a_turn_the_place_along_the_road(turn_deg):
    onward = np.exp(1j * np.radians(turn_deg))
    line = Line(np.array([-200, 0j]), np.array([0, 200 * onward]), np.zeros(2, bool))
    true = np.r_[np.arange(-80, 0, 4), np.arange(0, 81, 4) * onward]
    fit = register(true * np.exp(0.03j) + 5 + 3j, line, Lane(0.0, 1.0))
    assert fit.turn_deg == pytest.approx(np.degrees(0.03), abs=0.1)
    assert (abs(fit.place - true[-1]) < 0.5) == (turn_deg > 0)
    assert (np.trace(fit.covariance) < 100) == (turn_deg > 0)


def test_a_scenario_can_run_a_matcher_live():
    run = run_scenario("tunnel", {"drives.count": 2}, workers=1)
    assert run.metrics.set_index("label").loc["Live navigation", "outage_match_rate"] > 0.85
    with pytest.raises(InputError, match="live = true"):
        run_scenario("tunnel", {"matchers.0.delay": 3})
