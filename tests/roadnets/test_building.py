from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st

import roadnets
from roadnets import InputError, Line, from_lines

lattice = st.tuples(st.integers(0, 4), st.integers(0, 4)).map(
    lambda point: (10.0 * point[0], 10.0 * point[1])
)
drawings = st.lists(st.lists(lattice, min_size=2, max_size=6), min_size=1, max_size=8)


def turns_of(network, edge):
    return slice(network.edge_first_turn[edge], network.edge_first_turn[edge + 1])


@given(drawings)
def test_any_drawing_keeps_its_length_and_meets_where_it_shares_vertices(lines):
    length = sum(shapely.LineString(line).length for line in lines)
    assume(length > 0)
    network = from_lines(lines)
    shapes = [network.edge_points(edge) for edge in range(network.edge_count)]
    assert network.road_length.sum() == pytest.approx(length)
    assert all(np.diff(shape, axis=0).any(axis=1).all() for shape in shapes)
    inner = [tuple(point) for shape in shapes[::2] for point in shape[1:-1]]
    assert len(set(inner) - {tuple(shape[0]) for shape in shapes}) == len(inner)
    for edge, shape in enumerate(shapes):
        onward = network.turn_to_edge[turns_of(network, edge)]
        assert sorted(onward) == [to for to, other in enumerate(shapes) if (other[0] == shape[-1]).all()]
        assert list(onward[network.turn_angle[turns_of(network, edge)] == 180]) == [edge ^ 1]


def test_turn_angles_are_clockwise():
    network = from_lines([[(0, -9), (0, 0)], [(0, 0), (9, 0)], [(0, 0), (-9, 9)], [(0, 9), (0, 0)]])
    turns = turns_of(network, 0)
    assert dict(zip(network.turn_to_edge[turns], network.turn_angle[turns], strict=True)) == {
        1: 180,
        2: 90,
        4: -45,
        7: 0,
    }


def test_equal_arcs_and_a_loop_keep_their_own_identity():
    upper, lower = ([(0, 0), (100, bulge), (200, 0)] for bulge in (40, -40))
    network = from_lines([upper, lower, [(200, 0), (237.5, 0), (237.5, 37.5), (200, 37.5), (200, 0)]])
    assert network.road_way_id.tolist() == [1, 2, 3]
    assert network.edge_points(2).tolist() == [[0, 0], [100, -40], [200, 0]]
    assert network.road_length[2] == pytest.approx(150)
    assert roadnets.Router(network).path(2, 4).tolist() == [2, 4]


def test_crossing_is_not_meeting():
    assert from_lines([[(-9, 0), (9, 0)], [(0, -9), (0, 9)]]).road_count == 2


def test_locate_agrees_with_shapely():
    network, random = roadnets.load("kotka"), np.random.default_rng(1)
    edges = random.integers(network.edge_count, size=500)
    offsets = random.uniform(-0.2, 1.2, 500) * network.road_length[edges >> 1]
    lines = [shapely.LineString(network.edge_points(edge)) for edge in edges]

    def along(metres):
        return shapely.get_coordinates(shapely.line_interpolate_point(lines, metres.clip(0)))

    xy, bearing = network.locate(edges, offsets)
    np.testing.assert_allclose(xy, along(offsets), atol=1e-6)
    inside = offsets.clip(1e-4, network.road_length[edges >> 1] - 1e-4)
    expected = np.degrees(np.arctan2(*(along(inside + 1e-4) - along(inside - 1e-4)).T))
    assert np.abs((bearing - expected + 180) % 360 - 180).max() < 0.01
    assert network.locate([], [])[0].shape == (0, 2)


@pytest.mark.parametrize("ids", [["007", "7"], [2**63 - 1, -5], ["9999999999999999999", "a"]])
def test_way_ids_come_back_as_given(ids):
    network = from_lines([Line([(0, y), (9, y)], way_id=way) for y, way in enumerate(ids)])
    assert roadnets.from_bytes(network.to_bytes()).way_ids([1, 2]).tolist() == ids


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([], {}, "no roads"),
        ([[(1, 1), (1, 1)]], {}, "no roads"),
        ([[(0, 0)]], {}, "two or more points"),
        ([[(0, 0), (np.nan, 1)]], {}, "finite"),
        ([Line([(0, 0), (1, 1)], speed=0)], {}, "above zero"),
        ([[(0, 0), (1.1e6, 0)]], {}, "1,000 km"),
        ([[(0, 0), (1, 1)]], {"centre": (48, 120)}, "longitude, latitude"),
        ([[(0, 0), (1, 1)]], {"banned_turns": [(1, (0, 0), 5)]}, "way 5"),
        ([[(0, 0), (x, 9)] for x in range(1001)], {}, "meet at one point"),
    ],
)
def test_bad_drawings_are_refused(lines, options, message):
    with pytest.raises(InputError, match=message):
        from_lines(lines, **options)


def banned_pairs(network, origins):
    edges = np.arange(network.edge_count).repeat(np.diff(network.edge_first_turn))
    pairs = np.column_stack([edges, network.turn_to_edge])[network.turn_banned]
    return set(map(tuple, (2 * origins[pairs >> 1] + pairs % 2).tolist()))


def test_an_unchanged_copy_is_the_same():
    network = roadnets.load("helsinki")
    copy, _ = roadnets.edited(network)
    np.testing.assert_allclose(copy.point_lonlat, network.point_lonlat, rtol=1e-13)
    assert replace(copy, point_lonlat=network.point_lonlat).to_bytes() == network.to_bytes()


def test_a_changed_copy_stays_joined_and_keeps_its_bans():
    network, random = roadnets.load("helsinki"), np.random.default_rng(2)
    keep, flipped = random.random(network.road_count) < 0.9, network.edge_allowed.reshape(-1, 2)[:, ::-1]
    moved = network.point_xy + np.array([5, 0]) + random.normal(0, 1, network.point_xy.shape)
    copy, origins = roadnets.edited(network, point_xy=moved, keep_roads=keep, edge_allowed=flipped.ravel())

    assert origins.tolist() == np.flatnonzero(keep).tolist()
    assert (copy.edge_allowed == flipped[keep].ravel()).all()
    starts = copy.point_xy[copy.edge_start_point()]
    assert len(np.unique(starts, axis=0)) == len(copy.node_id)
    shift = starts - network.point_xy[network.edge_start_point()][keep.repeat(2)]
    assert shift.mean(axis=0) == pytest.approx([5, 0], abs=0.2)
    before = banned_pairs(network, np.arange(network.road_count))
    assert banned_pairs(copy, origins) == {(a, b) for a, b in before if keep[a >> 1] and keep[b >> 1]}
    with pytest.raises(InputError, match="keep_roads"):
        roadnets.edited(network, keep_roads=keep[1:])
