import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from shapely import LineString

import mapmatch
import roadnets
import sim
from mapmatch.batch.extent import bounding_box
from mapmatch.cli import main
from mapmatch.traces.datums import wgs84_to_gcj02

EAST, NORTH, SIDE = 2**33 + 1, 2**53 + 1, 5
START = 1_710_513_000


def roads(centre=(11, 48)):
    lines = [
        roadnets.Line([(0, 0), (500, 0)], way_id=EAST, name="=HYPERLINK(1)"),
        roadnets.Line([(500, 500), (500, 0)], way_id=NORTH, name="Rua São"),
        roadnets.Line([(500, 0), (800, 0)], way_id=SIDE),
    ]
    return roadnets.from_lines(lines, centre=centre)


def drive(network):
    """30 fixes, 400 m east and then 470 m north."""
    along = 100 + 30.0 * np.arange(30)
    lon, lat = network.frame.to_lonlat(along.clip(max=500), (along - 500).clip(min=0)).T
    return pd.DataFrame({"time": START + 3 * np.arange(30), "lat": lat, "lon": lon})


class Desk:
    """A folder with a map in it, from which commands run."""

    def __init__(self, capsys):
        self._capsys = capsys
        self.use_map()

    def use_map(self, centre=(11, 48)):
        self.network = roads(centre)
        self.drive = drive(self.network)
        roadnets.save(self.network, "map.roadnet")

    def run(self, line):
        with pytest.raises(SystemExit) as ending:
            main(line.split())
        self.said = "".join(self._capsys.readouterr())
        return ending.value.code

    def match(self, table=None, flags="", files="log.csv"):
        if table is not None:
            table.to_csv("log.csv", index=False)
        return self.run(f"match {files} --network map.roadnet -o out {flags}")

    def table(self, name):
        return pd.read_csv(f"out/{name}.csv", dtype={"trace_id": str, "way_id": "Int64", "code": str})


@pytest.fixture
def desk(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Desk(capsys)


def test_every_row_comes_back_in_order_with_the_users_columns(desk):
    log = pd.concat([desk.drive, desk.drive[:20]]).sample(frac=1, random_state=0)
    log = log.assign(code=[f"{n:03d}" for n in range(50)], status="@busy", level=-1.5)
    assert desk.match(log) == 0
    points, edges = desk.table("points"), desk.table("edges")
    assert points["code"].tolist() == log["code"].tolist()
    assert points["way_id"].tolist() == [EAST if time < START + 40 else NORTH for time in log["time"]]
    assert points.loc[0, ["status", "status_input", "level"]].tolist() == ["matched", "'@busy", -1.5]
    assert edges[["way_id", "name", "direction"]].to_numpy().tolist() == [
        [EAST, "'=HYPERLINK(1)", "forward"],
        [NORTH, "Rua São", "backward"],
    ]
    np.testing.assert_allclose(edges["length_m"], [400, 470], atol=3)
    np.testing.assert_allclose(edges[["enter_time", "exit_time"]] - START, [[0, 40], [40, 87]], atol=1)


def test_bad_rows_stay_with_a_reason(desk):
    log = desk.drive.astype(object)
    log.loc[3, "lat"], log.loc[5, "time"], log.loc[7, ["lat", "lon"]], log.loc[9, "lon"] = "x", "y", None, 999
    assert desk.match(log) == 0
    points = desk.table("points")
    assert len(points) == 30
    assert points["reason"].dropna().to_dict() == {
        3: "latitude x is not valid",
        5: "time y is not valid",
        7: "no position",
        9: "longitude 999 is not valid",
    }
    assert (points["status"] == "matched").tolist() == points["reason"].isna().tolist()


@pytest.mark.parametrize("centre", [(11, 0), (11, 48), (11, 70), (179.997, -17)])
def test_the_same_scene_anywhere_gives_the_same_edges(desk, centre):
    desk.use_map(centre)
    assert desk.match(desk.drive) == 0
    assert desk.table("edges")["way_id"].tolist() == [EAST, NORTH]
    assert desk.table("edges")["length_m"].sum() == pytest.approx(870, abs=5)


def test_any_unit_of_time_and_any_order_give_the_same_route(desk):
    log = desk.drive.assign(time=desk.drive["time"] - 77 * (desk.drive.index == 0))
    iso = pd.to_datetime(log["time"], unit="s", utc=True).dt.tz_convert("Asia/Kolkata")
    desk.match(log)
    edges = desk.table("edges")
    assert desk.table("points")["status"][0] == "matched"
    for other, understood in [
        (log.assign(time=log["time"] * 1000), "time in ms"),
        (log.assign(time=iso), "UTC unless stated"),
        (log.sample(frac=1, random_state=0), "time in s"),
    ]:
        desk.match(other)
        assert understood in desk.said
        pd.testing.assert_frame_equal(desk.table("edges"), edges)
    desk.match(log.drop(columns="time"))
    assert desk.table("edges")["way_id"].tolist() == [EAST, NORTH]


def test_when_nothing_matches_it_says_why(desk):
    assert desk.match(desk.drive.rename(columns={"lat": "lon", "lon": "lat"})) == 3
    assert "would fit with latitude and longitude swapped" in desk.said
    assert desk.match(flags="--lat-column lon --lon-column lat") == 0
    assert desk.match(desk.drive.assign(lat=49)) == 3
    assert "110.8 km from the map" in desk.said


def test_a_chinese_offset_is_noticed_and_removed(desk):
    desk.use_map((116.4, 39.9))
    lon, lat = wgs84_to_gcj02(desk.drive["lon"].to_numpy(), desk.drive["lat"].to_numpy())
    desk.match(desk.drive.assign(lat=lat, lon=lon))
    assert "--crs gcj02" in desk.said
    assert desk.match(flags="--crs gcj02") == 0
    points = desk.table("points")
    np.testing.assert_allclose(points[["lon", "lon_input"]].T, [desk.drive["lon"], lon], rtol=0, atol=1e-7)


def test_a_bad_file_or_trace_does_not_end_the_batch(desk, tmp_path, monkeypatch):
    match = mapmatch.Matcher.match

    def fragile(matcher, trace):
        return 1 / 0 if trace.trace_id == "cursed" and trace.time is not None else match(matcher, trace)

    monkeypatch.setattr(mapmatch.Matcher, "match", fragile)
    pd.concat([desk.drive.assign(id="cursed"), desk.drive.assign(id="a")]).to_csv("1.csv", index=False)
    (tmp_path / "2.csv").write_text("nothing,here\n")
    desk.drive.assign(id="a", fuel=7).to_parquet("3.parquet")
    assert desk.match(files=".") == 3
    assert desk.table("problems")[["file", "trace_id"]].fillna("").sort_values(
        "file"
    ).to_numpy().tolist() == [
        ["1.csv", "cursed"],
        ["2.csv", ""],
    ]
    points = desk.table("points")
    assert points.loc[::30, ["status", "trip_index", "source_file"]].to_numpy().tolist() == [
        ["failed", 0, "1.csv"],
        ["matched", 0, "1.csv"],
        ["matched", 1, "3.parquet"],
    ]
    assert (points["lat"].count(), points["fuel"].count()) == (90, 30)

    (tmp_path / "1.csv").unlink()
    (tmp_path / "2.csv").unlink()
    assert desk.match(files=".") == 0  # the first run's results are not taken for logs
    assert len(desk.table("points")) == 30
    assert not (tmp_path / "out/problems.csv").exists()


def test_a_failed_run_and_a_clash_change_nothing(desk, tmp_path):
    desk.match(desk.drive)
    before = {file: file.read_bytes() for file in (tmp_path / "out").iterdir()}
    assert desk.match(desk.drive[:0]) == 1
    assert desk.match(files="out/points.csv") == 1
    assert "is an input" in desk.said
    assert {file: file.read_bytes() for file in (tmp_path / "out").iterdir()} == before


@pytest.mark.parametrize("offset", [0, 1], ids=["matched", "unmatched"])
def test_every_format_opens_in_gdal(desk, offset):
    desk.match(
        desk.drive.assign(lat=desk.drive["lat"] + offset, code="007", fid=2, line="x"),
        "--format gpkg,parquet,geojson,gpx",
    )
    counts = {"points": 30, "edges": 2 * (not offset), "routes": 1 * (not offset)}
    layers = [
        ("points", gpd.read_file("out/points.csv")),
        ("routes", gpd.read_file("out/routes.gpx", layer="tracks")),
    ]
    for name in counts:
        layers += [
            (name, gpd.read_file(f"out/{name}.geojson")),
            (name, gpd.read_parquet(f"out/{name}.parquet")),
        ]
        layers += [(name, gpd.read_file("out/match.gpkg", layer=name))]
    for name, layer in layers:
        assert len(layer) == counts[name]
        assert layer.crs.equals("EPSG:4326", ignore_axis_order=True)
        if name == "points":
            assert layer["code"][0] == "007"
        if not offset:
            np.testing.assert_allclose(layer.total_bounds, [11.00134, 48, 11.0067, 48.00423], atol=1e-4)


def test_events_list_a_stop_and_a_road_that_the_map_lacks(desk):
    waiting = pd.concat([desk.drive[:5], *[desk.drive[5:6]] * 30, desk.drive[6:]])
    log = pd.concat([waiting.assign(id="a"), desk.drive.assign(id="b", lat=desk.drive["lat"] + 0.1)])
    desk.match(log.assign(time=START + 3 * np.arange(len(log))), "--format events")
    events = gpd.read_file("out/events.geojson")
    assert (events["kind"].tolist(), events.geom_type.tolist()) == (
        ["stop", "off_road"],
        ["Point", "LineString"],
    )


def test_a_saved_best_setting_and_flags_over_it(desk, tmp_path):
    (tmp_path / "best.toml").write_text(
        '[network]\nsource = "map.roadnet"\n[[matchers]]\nthreshold = 99\nrules = "off"\n'
    )
    desk.drive.to_csv("log.csv", index=False)
    assert desk.run("match log.csv --settings best.toml --rules strict -o out") == 0
    assert not desk.table("points")["accepted"].any()
    assert json.loads((tmp_path / "out/match.json").read_text())["matcher"]["rules"] == "strict"


def test_download_asks_for_the_box_around_the_logs_and_only_when_told(desk, monkeypatch):
    boxes = []
    monkeypatch.setattr(
        "roadnets.downloads.download", lambda _, bbox, profile: boxes.append(bbox) or desk.network
    )
    desk.drive.loc[9, "lat"] = 10
    desk.drive.to_csv("log.csv", index=False)
    assert (desk.run("match log.csv -o out"), boxes) == (1, [])
    assert desk.run("match log.csv --download -o out") == 0
    np.testing.assert_allclose(boxes, [[10.985, 47.99, 11.022, 48.015]], atol=0.006)
    west, _, east, _ = bounding_box([mapmatch.Trace(None, [0, 0], [179.99, -179.99])])
    assert (round(west), round(east)) == (180, -180)


@pytest.mark.parametrize("flags", ["--place Helsinki", "--download"])
def test_downloaded_roads_match_as_the_file_does_and_then_work_offline(desk, server, flags):
    drive = sim.Simulator(roadnets.load("helsinki")).drive(0)
    pd.DataFrame(drive.measurements.columns()).to_csv("log.csv", index=False)
    assert (desk.run("match log.csv --network helsinki -o out"), server.calls) == (0, 0)
    expected = desk.table("edges")
    assert desk.run(f"match log.csv {flags} -o out") == 0
    pd.testing.assert_frame_equal(desk.table("edges"), expected)
    server.stop()
    assert desk.run(f"match log.csv {flags} --profile bike -o out") == 0
    assert desk.run("evaluate out --truth log.csv") == 0
    assert desk.run("match log.csv --place Kotka -o out") == 1
    assert "cannot be reached" in desk.said


def test_the_profile_picks_the_roads(desk):
    desk.drive.assign(time=START + 20 * np.arange(30)).to_csv("log.csv", index=False)
    ways = [LineString(desk.network.frame.to_lonlat([0, 500, 500], [y, y, 500])) for y in (0, -20)]
    table = {"id": [1, 2], "highway": ["footway", "primary"]}
    gpd.GeoDataFrame(table, geometry=ways, crs=4326).to_file("ways.gpkg")
    for flag, first_way in ("", 2), ("--profile foot", 1):
        assert desk.run(f"match log.csv --network ways.gpkg {flag} -o out") == 0
        assert desk.table("points")["way_id"][0] == first_way
    assert desk.run("match log.csv --network ways.gpkg --profile horse") == 1
    assert "--profile" in desk.said


@pytest.mark.parametrize(
    ("keys", "flags", "placed_a_second"),
    [
        ("", "", 10),
        ("dead_reckoning = false", "", 0),
        ("dead_reckoning = false", "--dead-reckoning", 10),
        ("live = true\ndelay = 3", "", 1),
        ("", "--live --no-dead-reckoning", 0),
    ],
)
def test_how_the_log_is_fed_decides_what_is_placed_in_a_tunnel(desk, tmp_path, keys, flags, placed_a_second):
    settings = sim.SimSettings(drives={"ways": [1, 2, 4, 6]}, gyro={}, odometer={})
    drive = sim.Simulator(roadnets.load("tunnel-fork"), settings).drive(0)
    log = pd.DataFrame(drive.measurements.columns() | {"along": drive.truth.along})
    log.sample(frac=1, random_state=0).to_csv("log.csv", index=False)
    (tmp_path / "best.toml").write_text(f"[[matchers]]\n{keys}\n")
    assert desk.run(f"match log.csv --network tunnel-fork --settings best.toml {flags} -o out") == 0
    inside = desk.table("points").query("1700 < along < 1950")
    assert (inside["way_id"] == 4).sum() == pytest.approx(placed_a_second * len(inside) / 10, abs=1)
    assert desk.table("edges")["way_id"].tolist() == [1, 2, 4, 6]
    assert desk.run("plot out") == 0


def test_the_api_writes_the_same_files(desk):
    desk.match(desk.drive.assign(code="007"))
    results = list(map(mapmatch.Matcher(desk.network).match, mapmatch.read_traces("log.csv")))
    points, edges = desk.table("points").drop(columns="reason"), desk.table("edges")
    mapmatch.write_results("out", results)
    pd.testing.assert_frame_equal(desk.table("points"), points)
    pd.testing.assert_frame_equal(desk.table("edges"), edges)
    pd.testing.assert_frame_equal(results[0].points, points, check_dtype=False, atol=1e-3)


def test_evaluate_against_a_track_or_a_list_of_ways(desk, tmp_path):
    desk.match(desk.drive)
    desk.drive.to_csv("same.csv", index=False)
    assert desk.run("evaluate out --truth same.csv") == 0
    score = desk.table("evaluation").iloc[0]
    assert (score["route_error"], score["timed_fixes"]) == (pytest.approx(0, abs=1e-4), 30)
    assert score["position_error_m"] < 1

    straight = desk.network.frame.to_lonlat([100, 500, 800], [0, 0, 0]).tolist()
    (tmp_path / "line.geojson").write_text(json.dumps({"type": "LineString", "coordinates": straight}))
    (tmp_path / "ways.csv").write_text(f"way_id\n{EAST}\n{SIDE}\n")
    for truth in ("line.geojson", "ways.csv"):
        assert desk.run(f"evaluate out --truth {truth}") == 0
        score = desk.table("evaluation").loc[0, ["true_length_m", "added_m", "missed_m", "route_error"]]
        np.testing.assert_allclose(score.tolist(), [700, 470, 300, 1.1], rtol=0.02)
    assert desk.run("evaluate out --truth same.csv --network grid") == 1
    assert "other roads" in desk.said
