import bz2
import gzip
from pathlib import Path

import numpy as np
import pytest
import shapely

import roadnets
from roadnets import InputError, RoadClass
from roadnets.maps import extract_path
from roadnets.tags import way_traits

CROSS = {0: (0, 0), 1: (0, -100), 2: (100, 0), 3: (0, 100), 4: (-100, 0)}
ARMS = {arm: ([arm, 0], {}) for arm in (1, 2, 3, 4)}
SHARED_MAPS = Path(__file__).parents[3] / "shared" / "maps"


@pytest.mark.parametrize(
    ("profile", "tags", "expected"),
    [
        ("car", {}, {"forward": True, "backward": True, "restricted": False, "speed": 30 / 3.6}),
        ("car", {"oneway": "-1"}, {"forward": False, "backward": True}),
        ("car", {"oneway": "reversible", "highway": "motorway"}, {"forward": True, "backward": True}),
        ("car", {"junction": "roundabout"}, {"backward": False}),
        ("car", {"highway": "motorway"}, {"backward": False}),
        ("car", {"highway": "trunk_link"}, {"road_class": RoadClass.TRUNK, "link": True, "backward": True}),
        ("car", {"highway": "service"}, {"road_class": RoadClass.SERVICE, "restricted": False}),
        ("car", {"maxspeed": "25 mph"}, {"speed": 11.176}),
        ("car", {"maxspeed": "IT:urban"}, {"speed": 50 / 3.6}),
        ("car", {"maxspeed": "40;60"}, {"speed": 60 / 3.6}),
        ("car", {"maxspeed": "0"}, {"speed": 30 / 3.6}),
        ("car", {"maxspeed": "signals"}, {"speed": 30 / 3.6}),
        ("car", {"access": "private"}, {"restricted": True}),
        ("car", {"access": "no", "motorcar": "yes"}, {"restricted": False}),
        ("car", {"access": "destination"}, {"restricted": False}),
        ("car", {"highway": "pedestrian", "access": "yes"}, {"restricted": True}),
        ("car", {"highway": "path", "motor_vehicle": "yes"}, {"restricted": False}),
        ("car", {"highway": "footway", "access": "yes"}, None),
        ("car", {"highway": "service", "area": "yes"}, None),
        ("car", {"highway": "construction"}, None),
        (
            "car",
            {"tunnel": "no", "bridge": "viaduct", "layer": "2;3"},
            {"tunnel": False, "bridge": True, "layer": 2},
        ),
        ("car", {"layer": "1000"}, {"layer": 0}),
        ("bike", {"oneway": "yes"}, {"backward": False, "speed": 20 / 3.6}),
        ("bike", {"oneway": "yes", "oneway:bicycle": "no"}, {"backward": True}),
        ("bike", {"oneway": "yes", "cycleway": "opposite_lane"}, {"backward": True}),
        ("bike", {"highway": "footway"}, {"restricted": True}),
        ("bike", {"highway": "cycleway", "motor_vehicle": "no"}, {"restricted": False}),
        ("foot", {"oneway": "yes", "junction": "roundabout"}, {"backward": True, "speed": 5 / 3.6}),
        ("foot", {"highway": "steps"}, {"restricted": False}),
        ("foot", {"highway": "motorway"}, {"restricted": True}),
    ],
)
def test_tags(profile, tags, expected):
    traits = way_traits({"highway": "residential"} | tags, profile)
    assert (traits and {key: getattr(traits, key) for key in expected or ()}) == pytest.approx(expected)


def banned_ways(network):
    edges = np.arange(network.edge_count).repeat(np.diff(network.edge_first_turn))
    ends = (network.way_ids(these[network.turn_banned]).tolist() for these in (edges, network.turn_to_edge))
    return set(zip(*ends, strict=True))


def turn(entry, via, to):
    return [("from", "way", entry), ("via", "node", via), ("to", "way", to)]


NO_RIGHT = {"restriction": "no_right_turn"}


@pytest.mark.parametrize(
    ("members", "tags", "banned"),
    [
        (turn(1, 0, 2), NO_RIGHT, {(1, 2)}),
        (turn(1, 0, 3), {"restriction": "only_straight_on"}, {(1, 1), (1, 2), (1, 4)}),
        (turn(1, 0, 1), {"restriction": "no_u_turn"}, {(1, 1)}),
        (turn(1, 0, 2), NO_RIGHT | {"except": "psv;bicycle"}, {(1, 2)}),
        (turn(1, 0, 2), {"restriction:motorcar": "no_right_turn"}, {(1, 2)}),
        (turn(1, 0, 2), NO_RIGHT | {"type": "restriction:motorcar"}, {(1, 2)}),
        ([*turn(1, 0, 2), ("from", "way", 3)], {"restriction": "no_entry"}, {(1, 2), (3, 2)}),
        (turn(1, 0, 2), NO_RIGHT | {"except": "psv; motorcar"}, set()),
        (turn(1, 0, 2), {"restriction:hgv": "no_right_turn"}, set()),
        (turn(1, 0, 2), NO_RIGHT | {"type": "restriction:hgv"}, set()),
        (turn(1, 0, 2), {"restriction:conditional": "no_right_turn @ (07:00-09:00)"}, set()),
        (turn(1, 0, 2), NO_RIGHT | {"restriction:conditional": "none @ (Su)"}, set()),
        (turn(1, 0, 2), NO_RIGHT | {"hour_on": "7", "hour_off": "9"}, set()),
        (turn(1, 0, 2), {"restriction": "no_right_turn_on_red"}, set()),
        (turn(1, 0, 99), {"restriction": "only_straight_on"}, set()),
        (turn(1, 0, 1), {"restriction": "only_straight_on"}, set()),
        (turn(1, 3, 2), NO_RIGHT, set()),
        (turn(1, 0, 2)[:2], NO_RIGHT, set()),
        ([("from", "way", 1), ("via", "way", 0), ("to", "way", 2)], NO_RIGHT, set()),
    ],
)
def test_restrictions_are_honoured_or_skipped(osm_file, members, tags, banned):
    assert banned_ways(roadnets.load(osm_file(CROSS, ARMS, [(members, tags)]))) == banned


def test_restrictions_bind_only_their_profiles(osm_file):
    path = osm_file(
        CROSS, ARMS, [(turn(1, 0, 2), NO_RIGHT | {"except": "bicycle"}), (turn(2, 0, 3), NO_RIGHT)]
    )
    assert banned_ways(roadnets.load(path, profile="bike")) == {(2, 3)}
    assert banned_ways(roadnets.load(path, profile="foot")) == set()


@pytest.mark.parametrize(("oneway", "banned"), [("no", set()), ("yes", {(1, 2)})])
def test_a_way_through_the_junction_is_restricted_only_from_a_known_side(osm_file, oneway, banned):
    ways = {1: ([1, 0, 3], {"oneway": oneway}), 2: ARMS[2]}
    assert banned_ways(roadnets.load(osm_file(CROSS, ways, [(turn(1, 0, 2), NO_RIGHT)]))) == banned


def test_nodes_in_one_place_stay_joined_and_their_restriction_is_skipped(osm_file):
    ways = {1: ARMS[1], 2: ([0, 5, 2], {}), 3: ([5, 3], {})}
    network = roadnets.load(
        osm_file(CROSS | {5: (0, 0)}, ways, [(turn(1, 0, 2), {"restriction": "only_right_turn"})])
    )
    assert (network.road_count, len(network.node_id), banned_ways(network)) == (3, 4, set())


@pytest.mark.parametrize("nodes_last", [False, True])
def test_clipped_ways_negative_ids_and_signals_survive(osm_file, nodes_last):
    nodes = {1: (0, 0), -2: (50, 0), 3: (100, 0), 5: (200, 0), 2**40: (300, 0), 8: (0, 900)}
    ways = {-7: ([99, 1, -2, -2, 3, 98, 5, 2**40], {"name": "Töölö"}), 2**41: ([97, 8, -96], {})}
    path = osm_file(nodes, ways, node_tags={-2: {"highway": "traffic_signals"}}, nodes_last=nodes_last)
    network = roadnets.load(path)
    assert network.road_length == pytest.approx([100, 100], abs=0.02)
    assert network.way_ids([0, 2]).tolist() == [-7, -7]
    assert network.names[network.road_name[0]] == "Töölö"
    assert network.point_along[network.point_signal] == pytest.approx([50], abs=0.02)


@pytest.mark.parametrize("centre", [(0, 0), (11, 48), (25, 70), (180, -17), (179.999, 65)])
def test_a_clipped_curved_motorway_keeps_its_shape_and_its_tunnel_anywhere(osm_file, centre):
    angles = np.radians(np.linspace(-60, 60, 31))
    curve = 500 * np.column_stack([np.sin(angles), np.cos(angles)])
    ways = {n: (range(10 * n - 9, 10 * n + 2), {"highway": "motorway"}) for n in (1, 2, 3)}
    ways[2][1]["tunnel"] = "yes"
    network = roadnets.load(osm_file(dict(enumerate(curve, 1)), ways, centre=centre))

    start, end = (2 * network.road_way_id.tolist().index(way) for way in (1, 3))
    path = roadnets.Router(network).path(start, end)
    assert network.way_ids(path).tolist() == [1, 2, 3]
    assert network.road_tunnel[path >> 1].tolist() == [False, True, False]
    assert not network.edge_allowed[path ^ 1].any()
    assert network.road_length.sum() == pytest.approx(shapely.LineString(curve).length, abs=0.05)
    places = network.frame.to_lonlat(*network.locate(path.repeat(50), np.tile(np.arange(50) * 7, 3))[0].T)
    drawn = shapely.points(roadnets.Frame.at(*centre).to_xy(*places.T))
    assert shapely.distance(drawn, shapely.LineString(curve)).max() < 0.1


@pytest.mark.parametrize(("ending", "compress"), [(".osm.gz", gzip.compress), (".OSM.BZ2", bz2.compress)])
def test_compressed_xml_is_the_same_map(kotka_xml, tmp_path, cache, ending, compress):
    path = tmp_path / f"my map{ending}"
    path.write_bytes(compress(kotka_xml.read_bytes()))
    assert roadnets.load(str(path)).to_bytes() == roadnets.load(kotka_xml).to_bytes()


def test_a_way_listed_twice_is_one_road(osm_file):
    assert roadnets.load(osm_file(CROSS, {1: ARMS[1], "1": ARMS[1]})).road_count == 1


@pytest.mark.parametrize("while_reading", [False, True])
def test_a_map_past_the_limit_is_refused(osm_file, monkeypatch, while_reading):
    if while_reading:
        monkeypatch.setattr("roadnets.readers.osm.WAYS_BEFORE_FIRST_EXTENT_CHECK", 1)
        monkeypatch.setattr("roadnets.loading.build", None)
    with pytest.raises(InputError, match=r"map\.osm: .*1,000 km"):
        roadnets.load(osm_file({1: (-1.1e6, 0), 2: (1.1e6, 0)}, {1: ([1, 2], {})}))


def test_a_map_with_no_roads_for_the_profile_says_so(osm_file):
    with pytest.raises(InputError, match="no roads for the profile 'car'"):
        roadnets.load(osm_file(CROSS, {1: ([1, 0], {"highway": "steps"})}))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "ending",
    [
        ".osm.pbf",
        ".osm",
        ".osm.gz",
        ".osm.bz2",
        ".graphml",
        ".graphml.gz",
        ".gpkg",
        ".shp",
        ".zip",
        ".geojson",
        ".parquet",
        ".roadnet",
        ".txt",
    ],
)
@pytest.mark.parametrize(
    "content",
    [b"", b"<html>Not found</html>", extract_path("kotka").read_bytes()[:9000]],
    ids=["empty", "page", "cut"],
)
def test_a_broken_file_gets_one_line_that_names_it(tmp_path, cache, ending, content):
    path = tmp_path / f"broken{ending}"
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"\A[^\n]*broken\.[^\n]*\Z"):
        roadnets.load(path)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("Helsinky", {}, "Did you mean 'helsinki'"),
        ("nowhere.osm.pbf", {}, "no such file"),
        (".", {}, "folder"),
        (None, {}, "not a map"),
        ("kotka", {"profile": "boat"}, "car, bike, foot"),
    ],
)
def test_a_wrong_source_is_named(source, options, message):
    with pytest.raises(InputError, match=message):
        roadnets.load(source, **options)


@pytest.mark.skipif(not SHARED_MAPS.exists(), reason="needs maps that are not in the repository")
@pytest.mark.parametrize(("name", "km"), [("portland", 815), ("seattle", 2697), ("kubicka/000", 288)])
def test_real_extracts_load(name, km):
    assert roadnets.load(SHARED_MAPS / f"{name}.osm.pbf").road_length.sum() / 1000 == pytest.approx(
        km, rel=0.01
    )
