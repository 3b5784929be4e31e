"""A local server answers as Nominatim and Overpass do, with the data of the bundled Helsinki extract."""

import json
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs

import osmium
import osmnx
import pytest
import shapely

import roadnets
from roadnets import InputError
from roadnets.maps import extract_path

BOX = (24.93, 60.16, 24.96, 60.18)
KINDS = {"n": "node", "w": "way", "r": "relation"}
PLACE = {
    "osm_type": "relation",
    "osm_id": 1,
    "lat": "60.17",
    "lon": "24.94",
    "importance": 0.8,
    "display_name": "Helsinki, Finland",
    "boundingbox": ["60.16", "60.18", "24.93", "24.96"],
    "geojson": shapely.box(*BOX).__geo_interface__,
}


def element(one):
    found = {"type": KINDS[one.type_str()], "id": one.id, "tags": dict(one.tags)}
    if one.is_node():
        return found | {"lat": one.lat, "lon": one.lon}
    if one.is_way():
        return found | {"nodes": [node.ref for node in one.nodes]}
    return found | {"members": [{"type": KINDS[m.type], "ref": m.ref, "role": m.role} for m in one.members]}


@pytest.fixture(scope="module")
def elements():
    return [element(one) for one in osmium.FileProcessor(extract_path("helsinki"))]


@pytest.fixture(autouse=True)
def server(cache, elements, monkeypatch, tmp_path):
    state = SimpleNamespace(places=[PLACE], roads={"version": 0.6, "elements": elements}, queries=[], calls=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(
                "\n\n\nRate limit: 2\n2 slots available now.\n" if "status" in self.path else state.places
            )

        def do_POST(self):
            state.queries += parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["data"]
            self.reply(state.roads)

        def reply(self, content):
            state.calls += 1
            self.send_response(200)
            self.end_headers()
            self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

        def log_message(self, *_):
            pass

    http = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
    for name in "overpass_url", "nominatim_url":
        monkeypatch.setattr(osmnx.settings, name, f"http://127.0.0.1:{http.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(socket, "getaddrinfo", socket.getaddrinfo)  # osmnx replaces it for good
    monkeypatch.setattr("osmnx._nominatim.time", SimpleNamespace(sleep=lambda seconds: None))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    state.stop = lambda: (http.shutdown(), http.server_close())
    yield state
    state.stop()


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
