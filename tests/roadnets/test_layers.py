import geopandas as gpd
import numpy as np
import pytest
import shapely

import roadnets
from roadnets import InputError

pytestmark = [pytest.mark.usefixtures("cache"), pytest.mark.filterwarnings("ignore::RuntimeWarning")]
TEE = [[(0, 0), (100, 0), (200, 0)], [(100, 0), (100, 100)]]
APART = [[(0, y), (100, y)] for y in (0, 50, 100)]


def table(lines, **columns):
    shapes = [shapely.LineString(np.add(line, (500_000, 6_700_000))) for line in lines]
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=3067)


def written(layer, path):
    layer.to_parquet(path) if path.suffix == ".parquet" else layer.to_file(path)
    return path


@pytest.mark.parametrize("ending", [".gpkg", ".shp", ".geojson", ".parquet", ".fgb"])
@pytest.mark.parametrize("ids", [["007", "A-1"], [9223372036854775806, 1234567890123456789]])
def test_every_format_keeps_the_users_ids(tmp_path, ending, ids):
    network = roadnets.load(written(table(TEE, ID=ids, NAME=["Töölö", None]), tmp_path / f"roads{ending}"))
    roads = sorted(
        zip(network.way_ids([0, 2, 4]).tolist(), np.array(network.names)[network.road_name], strict=True)
    )
    assert roads == sorted([(ids[0], "Töölö"), (ids[0], "Töölö"), (ids[1], "")])


@pytest.mark.parametrize("crs", [4326, 3857, 3067, 2393, "+proj=utm +zone=35 +units=us-ft"])
def test_lengths_are_ground_metres_in_any_crs(crs):
    assert roadnets.load(table(TEE).to_crs(crs)).road_length == pytest.approx([100.04] * 3, abs=0.01)


def test_a_missing_crs_is_asked_for_and_a_new_sidecar_is_noticed(tmp_path):
    path = written(table(TEE, id=[1, 2]), tmp_path / "roads.shp")
    expected = roadnets.load(path).point_lonlat
    path.with_suffix(".prj").unlink()
    with pytest.raises(InputError, match=r"roads\.shp: .*no CRS"):
        roadnets.load(path)
    np.testing.assert_allclose(roadnets.load(path, crs="EPSG:3067").point_lonlat, expected)


def test_metres_labelled_as_degrees_are_refused():
    with pytest.raises(InputError, match="CRS"):
        roadnets.load(table(TEE).set_crs(4326, allow_override=True))


@pytest.mark.parametrize(
    ("lines", "columns", "roads", "nodes"),
    [
        ([[(0, 0), (100, 0)], [(100.03, 0.02), (200, 0)]], {}, 2, 3),
        ([[(0, 0), (100, 0)], [(101, 0), (200, 0)]], {}, 2, 4),
        ([[(0, 0), (300, 0)], [(200, 0.05), (200, 90)], [(100, -90), (100, 0)]], {}, 5, 6),
        ([[(0, 0), (200, 0)], [(100, -90), (100, 0)], [(100, 0), (100, 90)]], {}, 3, 5),
        ([[(0, 0), (200, 0)], [(100, -90), (100, 90)]], {}, 2, 4),
        ([TEE[0], [(100, -90), (100, 0), (100, 90)]], {}, 4, 5),
        ([TEE[0], [(100, -90), (100, 0), (100, 90)]], {"bridge": ["F", "T"]}, 2, 4),
        ([TEE[0], [(100, -90), (100, 0), (100, 90)]], {"source": [1, 3], "target": [2, 4]}, 2, 4),
    ],
)
def test_where_lines_meet(lines, columns, roads, nodes):
    network = roadnets.load(table(lines, **columns))
    assert (network.road_count, len(network.node_id)) == (roads, nodes)


@pytest.mark.parametrize(
    "values", [["yes", "-1", None], [1, -1, 0], [1.0, -1.0, np.nan], ["F", "T", "B"], ["FT", "TF", ""]]
)
def test_spellings_of_one_way(values):
    network = roadnets.load(table(APART, ONEWAY=values))
    assert network.edge_allowed.tolist() == [True, False, False, True, True, True]


def test_a_layer_with_a_line_for_each_direction_is_directed():
    network = roadnets.load(table([APART[0], APART[0][::-1], APART[1]], id=[7, 8, 9]))
    assert network.edge_allowed.tolist() == [True, True, True, False]
    assert network.way_ids([0, 1, 2]).tolist() == [7, 8, 9]


def test_parts_heights_and_empty_rows():
    layer = table(APART).force_3d(9).to_frame("geometry").assign(speed_mph=50)
    layer.geometry = [shapely.MultiLineString(layer.geometry[:2].tolist()), None, shapely.Point(0, 0)]
    network = roadnets.load(layer.set_crs(3067, allow_override=True))
    assert network.road_way_id.tolist() == [0, 0]
    assert network.road_speed == pytest.approx([22.352] * 2)


def test_gdals_own_conversion_of_osm_keeps_its_tags(kotka_xml, segments):
    network = roadnets.load(gpd.read_file(kotka_xml, layer="lines"))
    assert segments(network, "road_speed", ids=False) == segments(
        roadnets.load(kotka_xml), "road_speed", ids=False
    )


def test_several_layers_need_a_choice(tmp_path):
    path = tmp_path / "town.gpkg"
    table(TEE, code=["a", "b"]).to_file(path, layer="streets")
    table(APART).to_file(path, layer="rivers")
    with pytest.raises(InputError, match="streets, rivers"):
        roadnets.load(path)
    assert roadnets.load(path, layer="streets", id_column="CODE").way_labels == ("a", "b")


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"oneway": ["T", "F"]}, {}, "false and true, or directions"),
        ({"oneway": [2, 3]}, {}, "holds '2'"),
        ({"id": [1, None]}, {}, "1 of its lines have no id"),
        ({"id": [1e18, 2e18]}, {}, "as text"),
        ({"id": [1, 2]}, {"id_column": "link"}, "columns are id"),
        ({}, {"crs": "EPSG:0"}, "unknown"),
        ({"highway": ["steps", "path"]}, {}, "no roads"),
    ],
)
def test_what_is_unclear_is_refused(columns, options, message):
    with pytest.raises(InputError, match=message):
        roadnets.load(table(TEE, **columns), **options)
