import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import roadnets


@given(st.integers(0, 10**6), st.sampled_from([60, 600, 40_000]))
def test_the_nearest_road_is_the_one_that_shapely_finds(seed, extent):
    """The largest extent makes the grid of cells wrap round many times."""
    rng = np.random.default_rng(seed)
    lines = [rng.uniform(-extent, extent, (rng.integers(2, 6), 2)) for _ in range(8)]
    network, roads = roadnets.from_lines(lines), shapely.MultiLineString(lines)
    on_roads = shapely.line_interpolate_point(roads, rng.random(60), normalized=True)
    xy = shapely.get_coordinates(on_roads) + rng.normal(0, 70, (60, 2))
    edge, offset, distance = roadnets.nearest_edges(network, *network.frame.to_lonlat(*xy.T).T, radius_m=100)
    expected = shapely.distance(roads, shapely.points(xy))
    found = edge >= 0
    assert (expected[~found] > 99.9).all()
    assert distance[found] == pytest.approx(expected[found], abs=0.02)
    feet, _ = network.locate(edge[found], offset[found])
    assert np.hypot(*(feet - xy[found]).T) == pytest.approx(expected[found], abs=0.05)


def test_roads_along_the_borders_of_cells_are_found():
    network = roadnets.from_lines([[(-128, 0), (0, 0), (0, 128)]])
    lon, lat = network.frame.to_lonlat([-64, 5, 3, -130], [5, 64, -4, 0]).T
    assert roadnets.nearest_edges(network, lon, lat)[2] == pytest.approx([5, 5, 5, 2], abs=1e-3)


def test_a_one_way_gives_its_allowed_edge_and_a_missing_place_none():
    network = roadnets.from_lines([roadnets.Line([(100, 0), (0, 0)], oneway=True)])
    lon, lat = network.frame.to_lonlat([30, np.nan], [2, 0]).T
    edge, offset, _ = roadnets.nearest_edges(network, lon, lat)
    assert edge.tolist() == [0, -1]
    assert offset[0] == pytest.approx(70, abs=1e-3)
