from itertools import pairwise

import numpy as np
import pytest

import roadnets
import sim
from roadnets import InputError, Line


def routes(network, count=30, **drives):
    settings = sim.SimSettings(drives=drives, gnss={"interval_s": 60})
    return [drive.truth.route for drive in sim.simulate(network, settings, indices=range(count))]


def assert_legal(route):
    network = route.network
    assert network.edge_allowed[route.edges].all()
    assert not network.road_restricted[route.edges >> 1].any()
    for visit, (edge, onward) in enumerate(pairwise(route.edges)):
        left_at, entered_at = route.end_offsets[visit], route.start_offsets[visit + 1]
        assert left_at - entered_at * (-1 if onward == edge ^ 1 else 1) == pytest.approx(
            network.road_length[edge >> 1]
        )
        turns = slice(*network.edge_first_turn[edge : edge + 2])
        assert entered_at > 0 or onward in network.turn_to_edge[turns][~network.turn_banned[turns]]
    assert np.hypot(*np.diff(route.centre_line[0], axis=0).T).sum() == pytest.approx(route.length)


@pytest.mark.parametrize("u_turn_share", [0, 1])
def test_random_routes_are_legal_and_as_long_as_asked(town, u_turn_share):
    found = routes(town, length_m=2500, u_turn_share=u_turn_share)
    for route in found:
        assert_legal(route)
        assert route.length == pytest.approx(2500)
    assert any((route.edges[1:] == route.edges[:-1] ^ 1).any() for route in found) == bool(u_turn_share)


def test_routes_on_a_large_map_are_legal_too():
    for route in routes(roadnets.grid(rows=60, columns=60, oneway_share=0.3), count=10):
        assert_legal(route)
        assert route.length == pytest.approx(3000)


def test_a_map_too_small_gives_shorter_routes_down_both_branches():
    found = routes(roadnets.tunnel_fork(), length_m=10_000)
    assert {route.way_ids[-1] for route in found} >= {5, 6}
    assert min(route.length for route in found) > 1000


def test_drivers_differ_between_the_same_places_unless_told_not_to(places):
    grid = roadnets.grid(jitter_m=10, main_every=100)
    ends = places(grid, grid.point_xy.min(axis=0) + 40, grid.point_xy.max(axis=0) - 40)
    assert len({route.edges.tobytes() for route in routes(grid, waypoints=ends)}) > 3
    assert len({route.edges.tobytes() for route in routes(grid, waypoints=ends, route_spread=0)}) == 1


@pytest.mark.parametrize("xs", [(100, 900), (900, 100), (0, 3000), (3000, 500, 0), (100, 100, 200, 300)])
def test_waypoints_are_passed_in_the_direction_that_suits(straight, places, xs):
    (route,) = routes(straight, 1, waypoints=places(straight, *[(x, 5) for x in xs]))
    assert route.centre_line[0][[0, -1], 0] == pytest.approx([xs[0], xs[-1]], abs=0.01)
    assert route.length == pytest.approx(abs(xs[-1] - xs[0]), abs=0.01)


def test_a_waypoint_in_a_dead_end_is_visited_and_left(places):
    tee = roadnets.from_lines([[(0, 0), (200, 0)], [(200, 0), (400, 0)], [(200, 0), (200, 100)]])
    (route,) = routes(tee, 1, waypoints=places(tee, (10, 0), (200, 60), (390, 0)))
    assert route.way_ids.tolist() == [1, 3, 3, 2]


def test_a_thinned_track_is_driven_again(town):
    for route in routes(town, 5, length_m=1500):
        _, _, xy = route.places(np.linspace(0, route.length, 16))
        (again,) = routes(town, 1, waypoints=town.frame.to_lonlat(*xy.T).tolist(), route_spread=0)
        assert_legal(again)
        assert np.isin(route.edges, again.edges).mean() > 0.9


def test_impossible_waypoints_name_the_key(places):
    road = roadnets.from_lines([Line([(0, 0), (500, 0)], oneway=True)])
    with pytest.raises(InputError, match=r"drives\.waypoints: no legal route leads from waypoint 1 to 2"):
        routes(road, waypoints=places(road, (400, 0), (100, 0)))
    with pytest.raises(InputError, match=r"drives\.waypoints: waypoint 2.*longitude, latitude"):
        routes(road, waypoints=[places(road, (0, 0))[0], [48, 11]])
    with pytest.raises(InputError, match=r"drives\.waypoints"):
        routes(road, waypoints=places(road, (100, 0), (100, 3)))


def test_listed_ways_give_back_a_real_route(town):
    for route in routes(town, 20, length_m=1200):
        ways = [
            way for way, before in zip(route.way_ids, [None, *route.way_ids], strict=False) if way != before
        ]
        (again,) = routes(town, 1, ways=[int(way) for way in ways])
        assert_legal(again)
        assert np.isin(route.edges, again.edges).mean() > 0.9
        assert set(again.way_ids) == set(ways)


def test_a_way_is_left_where_it_meets_the_next():
    lines = [
        Line([(0, 0), (100, 0)], way_id=7),
        Line([(100, 0), (400, 0)], way_id=7),
        Line([(100, 0), (100, 50)], way_id=8),
    ]
    (route,) = routes(roadnets.from_lines(lines), 1, ways=[7, 8])
    assert route.centre_line[0].tolist() == [[400, 0], [100, 0], [100, 50]]


@pytest.mark.parametrize(
    ("ways", "message"), [([1, 99], "no way 99"), ([1, "x"], "no way 'x'"), ([1, 3], "1 does not lead")]
)
def test_impossible_ways_name_the_key(ways, message):
    with pytest.raises(InputError, match=rf"drives\.ways: .*{message}"):
        routes(roadnets.tunnel_fork(), ways=ways)


def test_a_route_of_ones_own_is_checked_and_driven():
    fork = roadnets.tunnel_fork()
    drive = sim.Simulator(fork).drive(0, sim.Route.along(fork, [0, 2, 6], start_offset=50, end_offset=20))
    assert (drive.truth.edge[[0, -1]].tolist(), drive.truth.offset[[0, -1]].round(6).tolist()) == (
        [0, 6],
        [50, 20],
    )
    with pytest.raises(InputError, match="edge 0 does not lead to 6"):
        sim.Route.along(fork, [0, 6])
