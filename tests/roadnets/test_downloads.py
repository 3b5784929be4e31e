import re

import pytest
import shapely

import roadnets
from roadnets import InputError
from tests.osm_server import BOX, PLACE

pytestmark = pytest.mark.usefixtures("server")


@pytest.mark.parametrize("area", [{"place": "Helsinki"}, {"bbox": BOX}])
def test_a_download_keeps_restrictions_and_signals_and_then_works_offline(server, area, tmp_path):
    network = roadnets.download(**area)
    assert network.to_bytes() == roadnets.load("helsinki").to_bytes()
    assert network.turn_banned.any() and network.point_signal.any()
    corners = re.search(r'poly:"(.*?)"', server.queries[0])[1].split()
    assert (
        shapely.Polygon(zip(corners[1::2], corners[::2], strict=True)).buffer(1e-5).covers(shapely.box(*BOX))
    )
    assert list((tmp_path / "work").iterdir()) == []
    server.stop()
    assert roadnets.NetworkSettings(**area, profile="foot").load().road_count > network.road_count


def test_refresh_and_a_damaged_copy_fetch_again(server, cache):
    roadnets.download(bbox=BOX)
    roadnets.download(bbox=BOX, refresh=True)
    (kept,) = (cache / "downloads").iterdir()
    kept.write_bytes(kept.read_bytes()[:1000])
    assert roadnets.download(bbox=BOX).road_count == roadnets.load("helsinki").road_count
    assert len(server.queries) == 3


def test_a_download_needs_no_cache(cache):
    cache.write_text("a file in the way")
    assert roadnets.download(bbox=BOX).road_count == roadnets.load("helsinki").road_count


def test_a_box_across_longitude_180_is_asked_for_in_two_parts(server):
    roadnets.download(bbox=(179.99, -16.9, -179.99, -16.8))
    assert ["-179.99" in query for query in server.queries] == [False, True]


@pytest.mark.parametrize("area", [{"place": "Helsinki"}, {"bbox": BOX}])
def test_with_no_connection_the_alternatives_are_named(server, area):
    server.stop()
    with pytest.raises(InputError, match=r"cannot be reached.*\.osm\.pbf.*helsinki"):
        roadnets.download(**area)


@pytest.mark.parametrize("fault", ["cut short", "page", "empty"])
def test_a_bad_reply_is_never_kept(server, cache, fault):
    cut_short = server.roads | {"remark": "runtime error: Query timed out"}
    server.roads = {"cut short": cut_short, "page": "<html>\nBusy</html>", "empty": {"elements": []}}[fault]
    with pytest.raises(InputError, match="no roads"):
        roadnets.download(bbox=BOX)
    assert not list(cache.glob("downloads/*"))


@pytest.mark.parametrize(
    "places", [[], [PLACE | {"geojson": {"type": "Point", "coordinates": [24.9, 60.1]}}]]
)
def test_an_unknown_place_is_named(server, places):
    server.places = places
    with pytest.raises(InputError, match="'Atlantis': no place"):
        roadnets.download("Atlantis")


@pytest.mark.parametrize(
    "area",
    [
        {},
        {"place": " "},
        {"bbox": (1, 2, 3)},
        {"bbox": (24, 61, 25, 60)},
        {"bbox": (25, 60, 24, 61)},
        {"bbox": (0, 40, 9, 49)},
    ],
)
def test_a_wrong_or_huge_area_is_refused_before_any_request(server, area):
    with pytest.raises(InputError, match=r"bbox|limit"):
        roadnets.download(**area)
    assert server.calls == 0


def test_load_never_downloads(server):
    with pytest.raises(InputError, match="no such file"):
        roadnets.load("Kotka, Finland")
    assert server.calls == 0
