"""The faults that users of other matchers report. All pass together, with default settings."""

import numpy as np
import pandas as pd
import pytest
import shapely

import mapmatch
from mapmatch import Status
from roadnets import Line, RoadClass, from_lines
from tests.matching.scenes import along, events, match, noisy, places, trace_of, ways

pytestmark = pytest.mark.parametrize("seed", range(8))

SQUARE = [(0, 0), (100, 0), (100, 100), (0, 100), (0, 0)]


def sides(**keywords):
    return [Line(SQUARE[i : i + 2], **keywords) for i in range(4)]


def test_a_parked_car_adds_no_distance(seed):
    path = np.vstack([along([(0, 0), (50, 0)]), np.tile((50, 0), (120, 1)), along([(60, 0), (90, 0)])])
    result = match(from_lines(sides(oneway=True)), noisy(path, seed))
    assert ways(result, least_m=10) == [1]
    assert result.length_m == pytest.approx(90, abs=10)
    [stop] = result.events
    assert stop.kind == "stop"
    assert stop.end_time - stop.start_time == pytest.approx(120, abs=10)


def test_a_noisy_stop_at_a_roundabout_adds_no_lap_and_no_side_street(seed):
    angle = np.linspace(np.pi, 3 * np.pi, 17)
    ring = (25 * np.column_stack([np.cos(angle), np.sin(angle)])).round(6)
    arms = [[(-500, 0), (-25, 0)], [(25, 0), (500, 0)], [(0, 25), (0, 200)]]
    path = np.vstack(
        [along([(-500, 0), (-25, 0)]), np.tile((-25, 0), (120, 1)), along([*ring[:9], (500, 0)])]
    )
    result = match(from_lines([*arms, Line(ring, oneway=True)]), noisy(path, seed, 15))
    assert ways(result) == [1, 4, 2]
    assert result.length_m == pytest.approx(1028, abs=40)


def test_one_noisy_fix_invents_no_visit_to_a_side_street(seed):
    network = from_lines([[(0, 0), (200, 0), (400, 0)], [(200, 0), (200, 60)]])
    fixes = noisy(along([(0, 0), (400, 0)]), seed)
    fixes[20] = 200, 25
    result = match(network, fixes)
    assert ways(result) == [1]
    assert not result.events


def test_a_real_visit_to_that_side_street_survives(seed):
    network = from_lines([[(0, 0), (200, 0), (400, 0)], [(200, 0), (200, 60)]])
    result = match(network, noisy(along([(0, 0), (200, 0), (200, 60), (200, 0), (400, 0)], speed=6), seed))
    assert ways(result) == [1, 2, 1]


def test_a_u_turn_in_mid_road_survives(seed):
    result = match(from_lines([[(0, 0), (500, 0)]]), noisy(along([(0, 0), (300, 0), (50, 0)]), seed))
    assert result.route["edge"].tolist() == [0, 1]
    assert result.length_m == pytest.approx(550, abs=20)
    assert [event.kind for event in result.events] == ["u_turn"]


@pytest.mark.parametrize("order", [1, -1])
def test_the_route_ends_where_the_trace_does(seed, order):
    network = from_lines([[(-300, 0), (0, 0), (400, 0)], [(0, -300), (0, 0), (0, 300)]])
    fixes = noisy(along([(0, 0), (300, 0)]), seed)
    fixes[0] = 2, 4
    result = match(network, fixes[::order])
    assert ways(result) == [1]
    assert result.length_m == pytest.approx(300, abs=12)
    [line] = result.route_lines()
    assert line[[0, -1]] == pytest.approx(np.column_stack([result.lon, result.lat])[[0, -1]], abs=1e-9)


def test_a_second_lap_survives(seed):
    lap = [*SQUARE[1:], (50, 0)]
    result = match(from_lines(sides()), noisy(along([(50, 0), *lap, *lap]), seed))
    assert ways(result) == [1, 2, 3, 4, 1, 2, 3, 4, 1]
    assert result.length_m == pytest.approx(800, abs=20)
    assert result.coverage == (1, 1)


def tunnel_beside_a_road():
    surface = [(0, 0), (20, 10), (780, 10), (800, 0)]
    tunnel = Line([(0, 0), (800, 0)], tunnel=True)
    return from_lines([[(-300, 0), (0, 0)], tunnel, surface, [(800, 0), (1100, 0)]])


@pytest.mark.parametrize("longer_tunnel", [False, True])
def test_silence_counts_for_a_tunnel(seed, longer_tunnel):
    network = tunnel_beside_a_road()
    if longer_tunnel:
        tunnel = Line([(0, 0), (400, -100), (800, 0)], tunnel=True)
        network = from_lines([[(-300, 0), (0, 0)], tunnel, [(0, 0), (800, 0)], [(800, 0), (1100, 0)]])
    path = along([(-300, 0), (1100, 0)])
    heard = np.flatnonzero((path[:, 0] < 0) | (path[:, 0] > 800))
    assert ways(match(network, noisy(path, seed)[heard], time=heard)) == [1, 2, 4]


def test_steady_fixes_count_against_a_tunnel(seed):
    midway = along([(-300, 0), (0, 0), (20, 4), (780, 4), (800, 0), (1100, 0)])
    assert ways(match(tunnel_beside_a_road(), noisy(midway, seed))) == [1, 3, 4]


def test_dead_reckoned_fixes_count_neither_way(seed):
    network = tunnel_beside_a_road()
    for y, way in [(0, 2), (10, 3)]:
        path = along([(-300, 0), (0, 0), (20, y), (780, y), (800, 0), (1100, 0)])
        inside = (path[:, 0] > -20) & (path[:, 0] < 820)
        assert ways(match(network, noisy(path, seed, 2), dead_reckoned=inside)) == [1, way, 4]


def test_crossing_is_not_connecting(seed):
    bridge = Line([(200, -300), (200, 300)], bridge=True, layer=1)
    network = from_lines([[(0, 0), (400, 0)], bridge])
    assert ways(match(network, noisy(along([(0, 0), (400, 0)]), seed))) == [1]


@pytest.mark.parametrize("interval", [60, 180])
def test_sparse_fixes_do_not_break_a_motorway(seed, interval):
    pieces = [[(x, 0), (x + 1000, 0)] for x in range(0, 20_000, 1000)]
    network = from_lines([Line(piece, road_class=RoadClass.MOTORWAY, oneway=True) for piece in pieces])
    result = match(network, noisy(along([(280, 0), (19_720, 0)], 36, interval), seed), interval)
    assert len(result.route_lines()) == 1
    assert result.length_m == pytest.approx(19_440, abs=25)


@pytest.mark.parametrize(("gap_s", "pieces"), [(600, 1), (20, 2)])
def test_a_gap_is_bridged_only_if_the_car_could_have_driven_it(seed, gap_s, pieces):
    network = from_lines([[(0, 0), (3000, 0)], [(3000, 0), (3000, 3000)]])
    fixes = noisy(np.vstack([along([(100, 0), (400, 0)]), along([(3000, 2600), (3000, 2900)])]), seed)
    result = match(network, fixes, time=np.r_[0:31, 30 + gap_s : 61 + gap_s])
    assert len(result.route_lines()) == pieces
    assert len(events(result, "break")) == pieces - 1
    assert (result.status == Status.MATCHED).all()
    assert result.coverage.distance == (1 if pieces == 1 else pytest.approx(0.17, abs=0.05))


def test_a_gap_between_unconnected_roads_splits_the_route(seed):
    network = from_lines([[(0, 0), (500, 0)], [(0, 900), (500, 900)]])
    fixes = noisy(np.vstack([along([(0, 0), (500, 0)]), along([(500, 900), (0, 900)])]), seed)
    result = match(network, fixes, time=np.r_[0:51, 3600:3651])
    assert result.route["piece"].tolist() == [0, 1]


def one_way_street():
    around = [(0, 0), (0, 150), (200, 150), (200, 0)]
    street = Line([(200, 0), (0, 0)], oneway=True)
    return from_lines([[(-200, 0), (0, 0)], street, around, [(200, 0), (400, 0)]])


def test_a_wrong_way_drive_is_matched_and_flagged(seed):
    result = match(one_way_street(), noisy(along([(-200, 0), (400, 0)]), seed))
    assert ways(result) == [1, 2, 4]
    [breach] = result.events
    assert (breach.kind, breach.length_m) == ("wrong_way", pytest.approx(200, abs=0.1))


def test_strict_rules_are_never_broken(seed):
    fixes = noisy(along([(-200, 0), (400, 0)]), seed)
    result = match(one_way_street(), fixes, settings={"rules": "strict"})
    assert not events(result, "wrong_way")
    assert {1, 4} <= set(ways(result))


def test_a_banned_turn_is_matched_and_flagged(seed):
    lines = [[(-300, 0), (0, 0)], [(0, 0), (0, 300)], [(0, 0), (300, 0)]]
    network = from_lines(lines, banned_turns=[(1, (0, 0), 2)])
    result = match(network, noisy(along([(-300, 0), (0, 0), (0, 300)]), seed))
    assert ways(result) == [1, 2]
    assert [event.kind for event in result.events] == ["banned_turn"]


def test_heading_counts_at_speed_and_not_at_rest(seed):
    east, west = Line([(-500, 0), (500, 0)], oneway=True), Line([(500, 12), (-500, 12)], oneway=True)
    network, fix = from_lines([east, west]), [(seed * 10, 8)]
    moving = match(network, fix, heading=[90], speed=[15])
    assert moving.edge.tolist() == [0]
    resting = match(network, fix, heading=[90], speed=[0])
    assert resting.confidence[0] < min(0.7, moving.confidence[0])


def test_bad_fixes_are_labelled_and_lose_nothing_else(seed):
    network = from_lines([[(0, 0), (990, 0)]])
    fixes = noisy(along([(0, 0), (990, 0)]), seed)
    fixes[50, 1] += 2000
    trace = trace_of(network, fixes)
    trace.lat[60] = trace.lon[60] = 0
    trace.lat[70] = trace.lon[70] = np.nan
    result = mapmatch.Matcher(network).match(trace)
    assert len(result.route_lines()) == 1
    assert result.length_m == pytest.approx(990, abs=12)
    labels = result.points["status"]
    assert labels[labels != "matched"].to_dict() == {50: "outlier", 60: "no_fix", 70: "no_fix"}
    assert not result.accepted[[50, 60, 70]].any()


@pytest.mark.parametrize("interval", [1, 10, 30])
@pytest.mark.parametrize("bad", [[0], [9], [9, 10], [20]])
def test_outliers_are_skipped_at_any_rate_and_place(seed, interval, bad):
    length = 200 * interval
    network = from_lines([[(0, 0), (length, 0)], [(0, 3000), (length, 3000)]])
    fixes = noisy(along([(0, 0), (length, 0)], interval=interval), seed)
    fixes[bad, 1] += 3000
    result = match(network, fixes, interval)
    assert ways(result) == [1]
    assert np.flatnonzero(result.status != Status.MATCHED).tolist() == bad


def test_a_stretch_off_the_map_is_a_state_of_its_own(seed):
    network = from_lines([[(0, 0), (1000, 0)], [(1000, 0), (1000, 150)], [(1000, 150), (0, 150)]])
    result = match(network, noisy(along([(0, 0), (200, 0), (200, 150), (500, 150)]), seed))
    assert ways(result) == [1, 3]
    [off] = result.events
    assert off.kind == "off_road"
    ends = network.frame.to_xy(*off.line[[0, -1]].T)
    assert ends == pytest.approx(np.array([(200, 0), (200, 150)]), abs=20)
    assert off.length_m == pytest.approx(170, abs=40)
    assert np.isnan(result.lat[result.status == Status.OFF_ROAD]).all()
    assert 0.7 < result.coverage.distance < 0.9


def test_an_unmapped_short_cut_is_not_replaced_by_the_long_way_round(seed):
    network = from_lines(
        [[(-300, 0), (0, 0)], [(0, 0), (0, 200), (600, 200), (600, 0)], [(600, 0), (900, 0)]]
    )
    result = match(network, noisy(along([(-300, 0), (900, 0)]), seed))
    assert ways(result, least_m=25) == [1, 3]
    assert len(events(result, "off_road")) == 1


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("metres", [200, 750])
def test_a_trace_may_start_or_end_off_the_map(seed, order, metres):
    fixes = noisy(along([(0, 0), (500, 0), (500, metres)], interval=3), seed)
    result = match(from_lines([[(0, 0), (800, 0)]]), fixes[::order], 3)
    assert (result.status[::order][fixes[:, 1] > 70] == Status.OFF_ROAD).all()
    assert [event.kind for event in result.events] == ["off_road"]


def test_a_beam_that_loses_the_track_recovers(seed):
    """For 800 m the fixes favour a frontage road, which then turns out to be a dead end."""
    main = [(-200, 0), (0, 0), (1600, 0)]
    network = from_lines([main, [(0, 0), (30, 12), (800, 12)]])
    path = along([(-200, 0), (0, 0), (30, 7), (800, 7), (850, 0), (1600, 0)])
    result = match(network, noisy(path, seed, 2))
    assert len(result.route_lines()) == 1
    assert ways(result) == [1]


def test_parallel_arcs_and_loops_are_told_apart(seed):
    x = np.linspace(0, 200, 21)
    upper = np.column_stack([x, 40 * (1 - (x / 100 - 1) ** 2)])
    angle = np.linspace(-np.pi, np.pi, 25)
    loop = np.column_stack([224 + 24 * np.cos(angle), 24 * np.sin(angle)]).round(6)
    lower = upper * (1, -1)
    result = match(from_lines([upper, lower, loop]), noisy(along(np.vstack([lower, loop])), seed))
    assert ways(result, least_m=10) == [2, 3]
    assert result.length_m == pytest.approx(220 + 150, abs=20)


def test_the_route_is_the_road_s_own_shape(seed):
    angle = np.linspace(0, 1.2, 31)
    curve = 800 * np.column_stack([np.sin(angle), 1 - np.cos(angle)])
    parts = [Line(curve[i : i + 11], oneway=True, tunnel=i == 10) for i in (0, 10, 20)]
    network = from_lines(parts)
    result = match(network, noisy(along(curve, 25), seed))
    assert ways(result) == [1, 2, 3]
    line = shapely.segmentize(shapely.linestrings(network.frame.to_xy(*result.route_lines()[0].T)), 2)
    for xy in shapely.get_coordinates(line), places(result):
        assert shapely.distance(shapely.linestrings(curve), shapely.points(xy)).max() < 0.1


def test_results_join_to_the_input_and_the_map(seed):
    ids = [2**32 + 1, 2**53 + 1]
    network = from_lines([Line([(0, 0), (150, 0)], way_id=ids[0]), Line([(150, 0), (290, 0)], way_id=ids[1])])
    rng = np.random.default_rng(seed)
    rows = rng.permutation(np.r_[0:30, rng.choice(30, 20)])
    fixes = noisy(along([(0, 0), (290, 0)]), seed)[rows]
    result = match(network, fixes, time=rows, extra=pd.DataFrame({"fare": np.arange(50)}))
    assert result.points["fare"].tolist() == list(range(50))
    assert np.abs(places(result)[:, 0] - 10 * rows).max() < 15
    assert set(result.points["way_id"]) == set(ids)
    assert result.edges["way_id"].tolist() == ids
    assert (np.diff(result.edges[["enter_time", "exit_time"]].to_numpy().ravel()) >= 0).all()
    assert result.edges["exit_time"][0] - result.edges["enter_time"][0] == pytest.approx(15, abs=1)


def test_confidence_is_high_on_a_lone_road(seed):
    x = np.linspace(0, 12_000, 400)
    winding = np.column_stack([x, 150 * np.sin(x / 200)])
    result = match(from_lines([winding]), noisy(along(winding, interval=30), seed), 30)
    assert result.confidence.mean() > 0.95
    assert result.confidence[1:-1].min() > 0.95


def test_confidence_is_even_between_twin_roads(seed):
    network = from_lines([[(0, 10), (1000, 10)], [(0, -10), (1000, -10)]])
    fixes = noisy(along([(0, 0), (1000, 0)]), seed) * (1, 0)
    assert np.median(match(network, fixes).confidence) == pytest.approx(0.5, abs=0.15)
    assert match(network, [(seed, 0)]).confidence[0] == pytest.approx(0.5, abs=0.05)
