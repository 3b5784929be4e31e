import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roadnets
from roadnets import Line

FINE = {"gnss": {"preset": "perfect", "interval_s": 0.1}, "gyro": {"preset": "perfect"}}


def car_xy(drive):
    return drive.truth.route.network.frame.to_xy(drive.truth.lon, drive.truth.lat)


@pytest.mark.parametrize("index", range(8))
def test_motion_keeps_within_its_limits_and_agrees_with_itself(town, drive_on, index):
    drive = drive_on(town, index, drives={"u_turn_share": 0.5, "leg_m": 500}, **FINE)
    truth, steps = drive.truth, np.diff(car_xy(drive), axis=0)
    acceleration, mean_speed = np.diff(truth.speed) / 0.1, (truth.speed[1:] + truth.speed[:-1]) / 2
    assert -2.501 < acceleration.min() < acceleration.max() < 1.801
    assert np.hypot(*steps.T) / 0.1 == pytest.approx(mean_speed, abs=0.15)
    assert abs(np.radians(drive.measurements.yaw_rate[1:]) * mean_speed).max() < 3.2
    assert abs(drive.measurements.yaw_rate).max() < 90
    off_course = (np.degrees(np.arctan2(*steps.T)) - truth.heading[1:] + 180) % 360 - 180
    assert abs(off_course[mean_speed > 1]).max() < 5
    on_road = town.frame.to_xy(truth.road_lon, truth.road_lat)
    assert on_road == pytest.approx(town.locate(truth.edge, truth.offset)[0], abs=1e-3)
    assert np.hypot(*(car_xy(drive) - on_road).T).max() < 8
    assert truth.along[[0, -1]] == pytest.approx([0, truth.route.length])


@pytest.mark.parametrize(
    ("side", "oneway", "north"), [("right", False, -1.6), ("left", False, 1.6), ("right", True, 0)]
)
def test_cars_keep_to_their_lane(drive_on, places, side, oneway, north):
    road = roadnets.from_lines([Line([(0, 0), (500, 0)], oneway=oneway)])
    drive = drive_on(road, drives={"driving_side": side, "waypoints": places(road, (0, 0), (500, 0))})
    assert car_xy(drive)[:, 1] == pytest.approx(north, abs=1e-3)


@given(angle=st.integers(-175, 175), side=st.sampled_from(["left", "right"]))
def test_the_gyro_sums_to_any_corner_and_none_is_tighter_than_a_car_can_turn(drive_on, places, angle, side):
    end = (200 * np.sin(np.radians(angle)), 200 + 200 * np.cos(np.radians(angle)))
    corner = roadnets.from_lines([[(0, 0), (0, 200), end]])
    drive = drive_on(corner, drives={"waypoints": places(corner, (0, 0), end), "driving_side": side}, **FINE)
    assert drive.measurements.yaw_rate.sum() * 0.1 == pytest.approx(angle, abs=0.01)
    assert (
        abs(np.radians(drive.measurements.yaw_rate[1:])) * 0.1 <= np.diff(drive.truth.travelled) / 2 + 1e-9
    ).all()


@pytest.mark.parametrize(("side", "turn"), [("right", -180), ("left", 180)])
@pytest.mark.parametrize("lane_offset_m", [0, 1.6])
def test_a_u_turn_crosses_the_road(drive_on, side, turn, lane_offset_m):
    road = roadnets.from_lines([[(0, 0), (203, 0)]])
    drive = drive_on(
        road, drives={"ways": [1, 1], "driving_side": side, "lane_offset_m": lane_offset_m}, **FINE
    )
    assert drive.measurements.yaw_rate.sum() * 0.1 == pytest.approx(turn, abs=0.01)


def test_a_red_light_holds_the_car_just_before_the_signal(drive_on):
    road = roadnets.from_lines([Line([(0, 0), (300, 0), (600, 0)], oneway=True)], signals=[(300, 0)])
    drive = drive_on(road, drives={"ways": [1], "red_light_share": 1, "red_light_s": [20, 20]})
    waiting = drive.truth.along[1:-1][drive.truth.speed[1:-1] == 0]
    assert len(waiting) == 20
    assert 290 < waiting.min() == waiting.max() < 297


def test_parking_adds_its_time_while_the_fixes_keep_wandering(straight, drive_on):
    parking = {"parking_stops": 3, "parking_s": [100, 100], "parked_before_s": 30, "parked_after_s": 40}
    drive = drive_on(straight, drives={"ways": [1], **parking})
    assert np.count_nonzero(drive.truth.speed == 0) == pytest.approx(370, abs=2)
    assert np.ptp(drive.truth.lat[:30]) == 0 < np.ptp(drive.measurements.lat[:30])


@given(length=st.floats(1.1, 40), stops=st.integers(0, 30))
def test_the_shortest_drives_stay_finite(straight, drive_on, places, length, stops):
    ends = places(straight, (100, 0), (100 + length, 0))
    drive = drive_on(straight, drives={"waypoints": ends, "parking_stops": stops, "parking_s": [1, 2]})
    assert all(np.isfinite(column).all() for column in drive.truth.columns().values())
    assert drive.truth.travelled[-1] == pytest.approx(length, abs=0.01)
