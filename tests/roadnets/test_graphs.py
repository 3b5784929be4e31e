import networkx as nx
import osmnx
import pytest
import shapely

import roadnets
from roadnets import InputError

pytestmark = pytest.mark.usefixtures("cache")
TRAITS = ("road_class", "road_link", "road_speed", "road_tunnel", "road_bridge")


@pytest.fixture(scope="module")
def raw(kotka_xml):
    return osmnx.graph_from_xml(kotka_xml, simplify=False, retain_all=True)


@pytest.fixture(scope="module")
def simplified(raw):
    return osmnx.simplify_graph(raw, remove_rings=False, edge_attrs_differ=["osmid"])


@pytest.fixture(scope="module")
def expected(kotka_xml, segments):
    return segments(roadnets.load(kotka_xml), *TRAITS)


@pytest.mark.parametrize("profile", ["car", "foot"])
def test_an_unsimplified_graph_gives_the_roads_of_its_file(raw, kotka_xml, segments, profile):
    network, from_file = (roadnets.load(source, profile=profile) for source in (raw, kotka_xml))
    assert segments(network, *TRAITS) == segments(from_file, *TRAITS)
    assert network.road_count == from_file.road_count
    assert network.credit == from_file.credit


@pytest.mark.parametrize("change", [nx.MultiDiGraph, osmnx.project_graph, osmnx.convert.to_undirected])
def test_a_simplified_graph_and_its_graphml_give_the_same_roads(
    simplified, expected, segments, tmp_path, change
):
    graph = change(simplified)
    osmnx.save_graphml(graph, tmp_path / "town.graphml")
    for source in graph, tmp_path / "town.graphml":
        assert segments(roadnets.load(source), *TRAITS) == expected


def test_merged_ways_take_one_id_for_both_directions(raw, tmp_path):
    graph = osmnx.simplify_graph(raw)
    osmnx.save_graphml(graph, tmp_path / "town.graphml.gz")
    network = roadnets.load(graph)
    assert network.way_labels == ()
    assert (network.road_way_id == network.road_back_way_id).all()
    assert roadnets.load(tmp_path / "town.graphml.gz").to_bytes() == network.to_bytes()


@pytest.mark.parametrize("directed", [False, True])
def test_osmnx_geopackages_load(simplified, kotka_xml, segments, tmp_path, directed):
    osmnx.save_graph_geopackage(simplified, tmp_path / "town.gpkg", directed=directed)
    network, from_file = roadnets.load(tmp_path / "town.gpkg"), roadnets.load(kotka_xml)
    assert segments(network, *TRAITS, ids=False) == segments(from_file, *TRAITS, ids=False)


def test_a_plain_graph_keeps_the_id_of_each_direction():
    graph = nx.DiGraph()
    graph.add_nodes_from((name, {"x": 11 + n / 1000, "y": 48}) for n, name in enumerate("abc"))
    graph.add_edges_from([("a", "b", {"id": "01"}), ("b", "a", {"id": "02"}), ("b", "c", {"id": "03"})])
    network = roadnets.load(graph)
    assert network.edge_allowed.tolist() == [True, True, True, False]
    assert network.way_ids([0, 1, 2]).tolist() == ["01", "02", "03"]
    assert network.credit == ""


@pytest.mark.parametrize(("node", "message"), [({}, "x and a y"), ({"x": 385000, "y": 6672000}, "no CRS")])
def test_a_graph_that_cannot_be_placed_says_why(node, message):
    graph = nx.Graph([(1, 2)])
    graph.add_nodes_from([1, 2], **node)
    with pytest.raises(InputError, match=message):
        roadnets.load(graph)


@pytest.mark.parametrize(
    ("export", "profile"),
    [(roadnets.to_networkx, "car"), (roadnets.to_networkx, "bike"), (roadnets.to_geodataframe, "car")],
)
def test_exports_read_back(segments, export, profile):
    network, traits = roadnets.load("helsinki", profile=profile), (*TRAITS, "road_layer", "road_restricted")
    again = roadnets.load(export(network), profile=profile)
    assert set(segments(again, *traits, ids=False)) == set(segments(network, *traits, ids=False))
    assert set(segments(again)) <= set(segments(network))  # ways drawn over each other may become one


def test_osmnx_can_use_the_exported_graph():
    network = roadnets.load("kotka")
    edges = osmnx.graph_to_gdfs(roadnets.to_networkx(network), nodes=False).to_crs(network.frame.crs)
    assert len(edges) == network.edge_allowed.sum()
    assert edges.length.to_numpy() == pytest.approx(edges["length"].to_numpy(), abs=1e-3)
    assert shapely.length(roadnets.to_shapely(network, metres=True)) == pytest.approx(network.road_length)
