"""A local server answers as Nominatim and Overpass do, with the data of the bundled Helsinki extract."""

import functools
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs

import osmium
import pytest
import shapely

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


@functools.cache
def elements():
    return [element(one) for one in osmium.FileProcessor(extract_path("helsinki"))]


@pytest.fixture
def server(cache, monkeypatch, tmp_path):
    import osmnx  # slow, and every test imports this file

    state = SimpleNamespace(
        places=[PLACE], roads={"version": 0.6, "elements": elements()}, queries=[], calls=0
    )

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
