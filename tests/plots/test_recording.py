import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roadnets
from mapmatch import Trace, plots
from mapmatch.plots import basemap, details
from mapmatch.plots.geometry import Lines
from mapmatch.plots.trouble import worst_places
from roadnets import InputError


def test_wrong_fixes_and_outages_are_found(street, strayed):
    scene = plots.scene_of(strayed, street.truth)
    assert np.flatnonzero(scene.wrong).tolist() == [20, 21, 22]
    assert np.flatnonzero(scene.fixes["outage"]).tolist() == list(range(40, 47))
    assert scene.fixes["gnss_m"][[0, 20]] == pytest.approx([2, 27], abs=0.01)
    assert worst_places(scene)[0].fix in (20, 21, 22)


def test_a_wrong_row_with_no_position_is_marked_where_the_car_was(street, strayed):
    recorder = plots.Recorder()
    recorder.add(strayed, street.truth, wrong=np.isnan(street.y))
    scene = recorder.scene()
    assert scene.places[43] == pytest.approx([530, 0], abs=0.1)
    assert 40 <= worst_places(scene)[0].fix <= 46


def test_the_callers_verdict_replaces_the_default(street, strayed):
    recorder = plots.Recorder()
    recorder.add(strayed, street.truth, wrong=np.arange(60) == 5)
    assert np.flatnonzero(recorder.scene().wrong).tolist() == [5]


def test_rows_in_any_order_make_the_same_scene(street, strayed):
    order = np.random.default_rng(1).permutation(60)
    shuffled = plots.scene_of(street.pointwise.match(strayed.trace.select(order)), street.truth, True)
    tidy = plots.scene_of(strayed, street.truth, True)
    for name in "time", "xy", "wrong", "outage", "matched_m":
        np.testing.assert_array_equal(shuffled.fixes[name], tidy.fixes[name])
    np.testing.assert_array_equal(shuffled.details.rivals, tidy.details.rivals)
    assert order[shuffled.fixes["row"]].tolist() == list(range(60))


def test_one_lost_fix_and_rows_of_a_faster_sensor_are_no_outage(street):
    y = np.where(np.arange(60) % 3, np.nan, 0.0)
    y[[12, 30, 33]] = np.nan
    scene = plots.scene_of(street.route.match(street.trace(y)))
    assert np.flatnonzero(scene.fixes["outage"]).tolist() == list(range(28, 36))


def test_fixes_that_the_filter_refused_are_no_outage(street):
    y = np.where(np.isnan(street.y), np.nan, 0.0)
    y[10:14] = 150.0
    log = street.trace(y)
    log.wheel_speed, log.yaw_rate = np.full(60, 10.0), np.zeros(60)
    scene = plots.scene_of(street.route.match(log))
    assert np.flatnonzero(scene.fixes["outage"]).tolist() == list(range(40, 47))
    assert scene.reckoned[10:14].all() and scene.reckoned[40:47].all()
    assert scene.fixes["gnss_xy"][11, 1] == pytest.approx(150, abs=0.1)
    assert np.abs(scene.fixes["xy"][:, 1]).max() < 5


def test_an_outage_follows_the_route_round_a_corner():
    from mapmatch import Matcher

    network = roadnets.from_lines([[(0, 0), (300, 0), (300, 300)]])
    along = np.arange(0.0, 600.0, 10.0)
    lon, lat = network.frame.to_lonlat(np.minimum(along, 300), np.maximum(along - 300, 0)).T
    lat[20:40] = np.nan
    outage = plots.scene_of(Matcher(network).match(Trace(along / 10, lat, lon))).outages.xy
    assert np.hypot(*(outage - [300, 0]).T).min() < 10


def test_rivals_are_other_ways_with_their_own_scores(street, run):
    found = run.scenes[1].details
    [rival] = found.rivals[found.rivals["detail"] == np.flatnonzero(found.fixes["fix"] == 0)[0]]
    assert (found.way_ids[rival["way"]], found.way_names[rival["way"]]) == ("22", street.names[1])
    assert rival["distance"] == pytest.approx(32, abs=0.01)
    candidates = street.route.candidates(street.trace(street.y))
    its_inputs = candidates.inputs[(candidates.fix == 0) & (candidates.edge >> 1 == 1)]
    assert rival["score"] == pytest.approx(street.route.scorer.score(its_inputs).max(), abs=1e-5)


def test_a_large_run_is_sampled_evenly_and_says_so(street):
    recorder = plots.Recorder(most_fixes=300)
    for number in range(20):
        recorder.add(street.route.match(street.trace(np.zeros(60), str(number))))
    scene = recorder.scene()
    assert scene.trace_ids == ["0", "4", "8", "12", "16"]
    assert "5 of 20 traces (300 of 1,200 fixes)" in scene.notes()[0]
    with pytest.raises(InputError, match=r"no trace '1'.*5 of 20 traces"):
        scene.find_trace("1")


def test_the_report_keeps_the_worst_stretch(street, strayed, monkeypatch):
    monkeypatch.setattr(details, "MOST_DETAILS", 10)
    clean = street.pointwise.match(street.trace(np.zeros(60)))
    scene = plots.scene_of([clean, strayed, clean], [street.truth] * 3, True)
    assert scene.wrong[scene.details.fixes["fix"]].sum() == 3
    assert len(scene.details.fixes) == 10


def test_a_wild_fix_does_not_set_the_extent(street):
    y = np.zeros(60)
    y[30] = 500_000
    assert plots.scene_of(street.route.match(street.trace(y))).extent().span < 700


def test_a_huge_map_keeps_main_roads_and_those_beside_the_fixes(monkeypatch):
    monkeypatch.setattr(basemap, "MOST_ROADS", 1000)
    network = roadnets.grid(rows=40, columns=40)
    corners = np.array([network.point_xy.min(axis=0), network.point_xy.max(axis=0)])
    kept = basemap.basemap_of(network, corners)
    assert kept.left_out == network.road_count - len(kept.roads) > 1000
    assert (kept.roads["class"] == network.road_class.min()).sum() == (
        network.road_class == network.road_class.min()
    ).sum()
    by_the_corner = [
        (np.abs(xy - corners[0]).max(axis=1) < 400).sum() for xy in (kept.lines.xy, network.point_xy)
    ]
    assert by_the_corner[0] == by_the_corner[1]


@given(
    st.lists(st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=1, max_size=8), max_size=6)
)
def test_dropping_repeats_keeps_each_step_once(lines):
    def steps(bundle):
        return [frozenset(map(tuple, bundle.xy[i : i + 2].tolist())) for i in bundle.step_starts()]

    bundle = Lines.of([np.array(line, float) for line in lines], range(len(lines)))
    once = steps(bundle.without_repeats())
    assert len(once) == len(set(once))
    assert set(once) == set(steps(bundle))
    apart = bundle.without_repeats(by_owner=True)
    for owner in bundle.owner:
        assert set(steps(apart.only(apart.owner == owner))) == set(steps(bundle.only(bundle.owner == owner)))


def test_a_saved_run_comes_back_the_same(run, tmp_path):
    from mapmatch.plots.report.data import report_data

    run.save(tmp_path)
    again = plots.load_run(tmp_path)
    assert report_data(again) == report_data(run)
    np.testing.assert_array_equal(again.scenes[1].surface.scores, run.scenes[1].surface.scores)


def test_later_and_pickled_files_are_refused(tmp_path):
    def header(version, run):
        return np.frombuffer(json.dumps({"version": version, "run": run}).encode(), np.uint8)

    np.savez(tmp_path / plots.RUN_FILE, header=header(2, None))
    with pytest.raises(InputError, match="later release"):
        plots.load_run(tmp_path)
    np.savez(tmp_path / plots.RUN_FILE, header=header(1, {"array": "a"}), a=np.array([{}], object))
    with pytest.raises(InputError, match="damaged"):
        plots.load_run(tmp_path)
