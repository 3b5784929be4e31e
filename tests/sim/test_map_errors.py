import numpy as np
import pytest

import sim


def faulty(network, seed=0, **errors):
    return sim.faulty_map(network, sim.MapErrorSettings(**errors), seed)


def test_without_errors_the_map_is_the_true_one(town):
    assert faulty(town).network is town


def test_the_shift_is_smooth_seeded_and_of_the_size_asked_for(town):
    shifted = faulty(town, shift_m=5).network
    assert np.sqrt(np.mean((shifted.point_xy - town.point_xy) ** 2) * 2) == pytest.approx(5, rel=0.01)
    assert shifted.road_length == pytest.approx(town.road_length, rel=0.05)
    assert np.array_equal(faulty(town, shift_m=5).network.point_xy, shifted.point_xy)
    assert not np.array_equal(faulty(town, 1, shift_m=5).network.point_xy, shifted.point_xy)


def test_missing_ways_go_whole_and_the_rest_lead_back(town):
    thinned = faulty(town, missing_road_share=0.2, shift_m=3)
    edges = np.arange(thinned.network.edge_count)
    true_edges, ways = thinned.true_edges(edges), thinned.network.way_ids(edges)
    assert len(set(ways)) == pytest.approx(0.8 * len(set(town.road_way_id)), abs=1)
    assert np.isin(town.road_way_id, ways).sum() == thinned.network.road_count
    assert np.array_equal(town.way_ids(true_edges), ways)
    lengths = thinned.network.road_length[edges >> 1]
    assert thinned.true_offsets(edges, lengths) == pytest.approx(town.road_length[true_edges >> 1])
    assert thinned.true_edges(np.array([-1])).tolist() == [-1]


def test_a_wrong_tag_closes_a_direction_that_is_really_open(town):
    allowed = faulty(town, wrong_oneway_share=0.1).network.edge_allowed
    closed = (town.edge_allowed & ~allowed).reshape(-1, 2).any(axis=1)
    assert len(set(town.road_way_id[closed])) == pytest.approx(0.1 * len(set(town.road_way_id)), abs=1)
    assert allowed.reshape(-1, 2).any(axis=1).all()
