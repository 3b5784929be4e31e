import json

import numpy as np
import pandas as pd
import pytest

import roadnets
from mapmatch.experiments import load_scenario, run_scenario, write_drives
from mapmatch.experiments.world import World
from roadnets import InputError

FEW = {"drives.count": 6}
TIMES = ["training_s", "scoring_s", "matching_s"]


@pytest.fixture(scope="module")
def paper():
    return run_scenario("paper", FEW)


@pytest.fixture(scope="module")
def saved(paper, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    paper.save(folder)
    return folder


def test_the_paper_scenario_compares_its_methods_on_fused_fixes(paper):
    assert paper.metrics.scorer.tolist() == ["fnn", "fnn", "fnn-paper", "weighted", "fuzzy"]
    default, *pointwise = paper.outcomes
    assert all(0.7 < other.metrics["match_rate"] < default.metrics["match_rate"] for other in pointwise)
    assert [outcome.matcher.scorer.training.fixes for outcome in pointwise] == [100] * 4
    assert default.metrics["training_s"] is None
    assert default.results[0].trace is paper.trials[0].fused
    assert set(np.diff(paper.trials[0].fused.time)) == {4}


def test_the_seed_decides_the_result_and_the_workers_do_not(paper):
    figures = paper.metrics.drop(columns=TIMES)
    assert run_scenario("paper", FEW, workers=1).metrics.drop(columns=TIMES).equals(figures)
    assert not run_scenario("paper", FEW | {"seed": 2}).metrics.fixes.equals(figures.fixes)


def test_training_tuning_and_testing_have_different_drives():
    world = World(load_scenario("paper"), roadnets.load("helsinki"))
    truths = next(world.learning_drives()).truth, world.trial(0, "tune").truth, world.trial(0).truth
    assert len({truth.lat[0] for truth in truths}) == 3


def test_the_saved_tables_agree_with_each_other(saved):
    metrics, drives = pd.read_csv(saved / "metrics.csv"), pd.read_csv(saved / "drives.csv")
    folders = [saved, *sorted((saved / "matchers").iterdir())]
    for row, folder in zip(metrics.itertuples(), folders, strict=True):
        points = pd.read_csv(folder / "points.csv")
        assert points[["trace_id", "time"]].equals(drives[["trace_id", "time"]])
        assert np.allclose(points.lat, drives.fused_lat, rtol=0, atol=1e-6)
        figures = points.right.mean(), points.accepted.mean(), points.right[points.accepted].mean()
        assert figures == pytest.approx((row.match_rate, row.accepted_rate, row.accepted_accuracy), abs=1e-6)
        assert points.position_error_m.mean() == pytest.approx(row.position_error_m, abs=0.01)
        assert len(pd.read_csv(folder / "edges.csv")) > len(
            json.loads((folder / "routes.geojson").read_text())
        )
    assert (saved / "track.png").read_bytes().startswith(b"\x89PNG")
    assert "fnn-paper" in (saved / "report.html").read_text("utf-8")


def test_the_resolved_scenario_repeats_the_run(paper, saved):
    again = run_scenario(saved / "resolved.toml")
    assert again.metrics.drop(columns=TIMES).equals(paper.metrics.drop(columns=TIMES))
    with pytest.raises(InputError, match="is an input"):
        again.save(saved)


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("tunnel", "match_rate"),
        ("urban-canyon", "match_rate"),
        ("parallel-roads", "match_rate"),
        ("sparse-fleet", "route_error"),
        ("map-errors", "route_error"),
    ],
)
def test_each_scenario_shows_what_it_says(name, metric):
    figures = run_scenario(name, {"drives.count": 10}).metrics[metric] * (
        -1 if metric == "route_error" else 1
    )
    assert figures[0] == figures.max() > figures.iloc[-1]


def test_a_match_on_a_faulty_map_is_judged_on_the_true_one():
    errors = {"shift_m": 3, "missing_road_share": 0.01, "wrong_oneway_share": 0, "gnss.preset": "perfect"}
    row = run_scenario("map-errors", FEW | errors).metrics.iloc[0]
    assert row.match_rate > 0.85
    assert row.route_error < 0.2
    assert row.position_error_m > 0.5


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"matchers.2.scorer": "fnn-papr"}, "matchers.2.scorer: .* Did you mean 'fnn-paper'"),
        ({"source": "nowhere.osm.pbf"}, "network: .*nowhere.osm.pbf"),
        ({"drives.count": 10**9}, "drives.count: .* the limit is 20,000,000"),
        ({"waypoints": [[0, 0], [1, 1]]}, "drives.waypoints"),
        ({"outage_zones": [[[0, 0], [1, 1], [1, 0]]]}, "gnss.outage_zones"),
    ],
)
def test_an_impossible_scenario_names_its_key(changes, message):
    with pytest.raises(InputError, match=message):
        run_scenario("paper", changes)


def test_one_sensor_alone_is_pointed_out():
    assert "needs both" in run_scenario("tunnel", {"gyro": None, "drives.count": 1}).notes[0]


def test_simulated_files_hold_the_drives_of_a_run(tmp_path):
    changes = {"drives.count": 2}
    names = write_drives("tunnel", tmp_path, changes, formats=["csv", "parquet", "gpx", "nmea"])
    assert {"fixes.gpx", "truth.gpx", "fixes-1.nmea", "sensors-0.nmea", "truth.parquet"} <= set(names)
    fixes, truth, sensors = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("fixes", "truth", "sensors"))
    assert fixes[["trace_id", "time"]].equals(truth[["trace_id", "time"]])
    assert np.allclose(pd.read_parquet(tmp_path / "fixes.parquet").lat, fixes.lat, 0, 1e-12, equal_nan=True)
    assert fixes.lat[truth.way_id == 3].isna().all()
    assert truth.lat.notna().all()
    matched = np.concatenate([trial.gnss.lat for trial in run_scenario("tunnel", changes).trials])
    assert np.allclose(fixes.lat, matched, rtol=0, atol=1e-8, equal_nan=True)
    for name in "wheel_speed", "yaw_rate":  # at 1 Hz and at 10 Hz, they add up to the same
        slow, fast = (table.query("trace_id == 0")[name][1:].sum() for table in (fixes, sensors))
        assert slow == pytest.approx(fast / 10, abs=1e-3)
    routes = json.loads((tmp_path / "true_routes.geojson").read_text())["features"]
    assert [route["properties"]["way_ids"] for route in routes] == [[1, 2, 3, 5]] * 2


def test_simulating_again_gives_the_same_bytes_and_leaves_nothing_stale(tmp_path):
    write_drives("map-errors", tmp_path, FEW, formats=["csv", "gpx"])
    first = (tmp_path / "fixes.csv").read_bytes()
    write_drives("map-errors", tmp_path, FEW)
    assert (tmp_path / "fixes.csv").read_bytes() == first
    assert not (tmp_path / "fixes.gpx").exists()
    assert roadnets.load(tmp_path / "faulty_map.roadnet").road_count < roadnets.load("helsinki").road_count
