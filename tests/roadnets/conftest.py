from itertools import pairwise
from xml.sax.saxutils import quoteattr

import numpy as np
import osmium
import pytest

import roadnets
from roadnets.maps import extract_path


@pytest.fixture
def osm_file(tmp_path, cache):
    """Write {node: (x, y)} in metres, {way: (nodes, tags)} and [(members, tags)] as OpenStreetMap XML."""

    def tags_xml(tags):
        return "".join(f"<tag k={quoteattr(key)} v={quoteattr(value)}/>" for key, value in tags.items())

    def write(nodes, ways, relations=(), centre=(11, 48), node_tags=None, nodes_last=False):
        lonlat = roadnets.Frame.at(*centre).to_lonlat(*np.array(list(nodes.values())).T)
        tagged = node_tags or {}
        parts = [
            f'<node id="{node}" lon="{lon:.7f}" lat="{lat:.7f}">{tags_xml(tagged.get(node, {}))}</node>'
            for node, (lon, lat) in zip(nodes, lonlat, strict=True)
        ]
        for way, (refs, tags) in ways.items():
            members = "".join(f'<nd ref="{ref}"/>' for ref in refs)
            parts.append(f'<way id="{way}">{members}{tags_xml({"highway": "residential"} | tags)}</way>')
        for number, (roles, tags) in enumerate(relations, 1):
            members = "".join(
                f'<member role="{role}" type="{kind}" ref="{ref}"/>' for role, kind, ref in roles
            )
            parts.append(
                f'<relation id="{number}">{members}{tags_xml({"type": "restriction"} | tags)}</relation>'
            )
        path = tmp_path / "map.osm"
        path.write_text(f'<osm version="0.6">{"".join(parts[:: -1 if nodes_last else 1])}</osm>', "utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def kotka_xml(tmp_path_factory):
    """Kotka's whole ways as XML: osmnx refuses a way that lacks a node."""
    path, nodes = tmp_path_factory.mktemp("maps") / "kotka.osm", set()
    with osmium.SimpleWriter(path) as writer:
        for one in osmium.FileProcessor(extract_path("kotka")):
            if one.is_node():
                nodes.add(one.id)
            if not one.is_way() or all(node.ref in nodes for node in one.nodes):
                writer.add(one)
    return path


@pytest.fixture(scope="session")
def segments():
    """What a network means, however it is numbered and cut: its allowed steps, with some attributes."""

    def describe(network, *arrays, ids=True):
        found = []
        for edge in np.flatnonzero(network.edge_allowed):
            first, end = network.road_first_point[(edge >> 1) :][:2]
            points = network.point_lonlat[first:end][:: -1 if edge & 1 else 1].round(7).tolist()
            values = [round(float(getattr(network, name)[edge >> 1]), 4) for name in arrays]
            values += [network.way_ids([edge])[0]] * ids
            found += [(*a, *b, *values) for a, b in pairwise(points)]
        return sorted(found)

    return describe
