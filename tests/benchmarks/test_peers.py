"""The comparison's own measure and map. The peers themselves are not needed."""

import numpy as np
import pytest

import roadnets
from benchmarks.peers.cases import Case
from benchmarks.peers.engines import Match
from benchmarks.peers.engines.polyline import decode_polyline
from benchmarks.peers.roads import shared_roads
from benchmarks.peers.scoring import Judge


@pytest.fixture(scope="module")
def roads(tmp_path_factory):
    return shared_roads("helsinki", tmp_path_factory.mktemp("roads"))


@pytest.fixture(scope="module")
def drive(roads):
    return Case("open", 1).drives(roads.network, "test")[0]


def errors(roads, drive, lines):
    points = np.column_stack([drive.truth.road_lon, drive.truth.road_lat]).round(6)
    return Judge(roads.network).errors([drive], [Match(points, lines)])


def test_the_file_holds_the_roads_that_are_driven(roads):
    written = roadnets.load(roads.pbf)
    for measure in "road_length", "edge_allowed":
        assert getattr(written, measure).sum() == pytest.approx(getattr(roads.network, measure).sum())
    assert written.turn_banned.any()


def test_a_peer_loses_nothing_by_rounding(roads, drive):
    assert errors(roads, drive, [drive.truth.route.line.round(6)]) == pytest.approx((0, 0, 0), abs=0.05)


def test_a_repeat_or_a_straight_jump_is_length_added(roads, drive):
    line = drive.truth.route.line
    assert errors(roads, drive, [line, line]).route_percent == pytest.approx(100, abs=0.1)
    assert errors(roads, drive, [line, line[[0, -1]]]).route_percent > 1


def test_no_match_misses_everything(roads, drive):
    nothing = Match.nothing(len(drive))
    assert Judge(roads.network).wrong_length_m(drive, nothing) == pytest.approx(drive.truth.route.length)


def test_polylines_decode():
    expected = [[-12.02, 3.85], [-12.095, 4.07], [-12.6453, 4.3252]]
    assert decode_polyline("_p~iF~ps|U_ulLnnqC_mqNvxq`@") == pytest.approx(np.array(expected))
