import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from mapmatch import Trace, plots
from mapmatch.plots import timelines, track
from mapmatch.plots.map_layers import ScaleBar
from mapmatch.plots.style import literal
from mapmatch.plots.track_sheet import track_sheet
from mapmatch.scorers import list_scorers
from roadnets import InputError

pytestmark = pytest.mark.filterwarnings("error")


def texts(artist):
    return [text.get_text() for text in artist.findobj(Text)]


def test_the_track_marks_what_went_wrong(street, strayed, drawn):
    ax = Figure().add_subplot()
    assert plots.plot_track(strayed, street.truth, ax=ax) is ax
    assert drawn(ax, "Wrong match")[:, 1] == pytest.approx([30, 30, 30], abs=0.1)
    assert len(drawn(ax, "Raw fix")) == 53
    assert {"True route", "Matched route", "GNSS outage", "Wrong match"} <= set(texts(ax.get_legend()))
    assert "53 fixes, 3 wrong (5.66%)" in ax.get_title("left")


def test_the_scale_bar_is_true_after_a_zoom_and_the_map_is_credited():
    import roadnets

    ax = plots.plot_roads(roadnets.load("kotka"))
    ax.set(xlim=(0, 900), ylim=(0, 900))
    ax.figure.draw_without_rendering()
    [scale] = ax.findobj(ScaleBar)
    assert scale.caption.get_text() == "200 m"
    assert scale.bar.get_window_extent().width == pytest.approx(ax.bbox.width * 200 / 900)
    assert "© OpenStreetMap contributors" in texts(ax)


def test_the_close_view_is_of_the_wrong_matches(street, strayed):
    west, east = plots.plot_worst_place(strayed, street.truth).get_xlim()
    assert 180 < west < 300 and 320 < east < 440


def test_thinning_is_told(street, strayed, monkeypatch, drawn):
    monkeypatch.setattr(track, "MOST_FIXES", 10)
    ax = plots.plot_track(strayed, street.truth)
    assert (len(drawn(ax, "Raw fix")), len(drawn(ax, "Wrong match"))) == (10, 3)
    assert "Thinned to 10 of 53 fixes." in texts(ax)


def test_scores_are_drawn_against_the_threshold(strayed, drawn):
    ax = plots.plot_scores(strayed)
    assert drawn(ax, "Accepted")[:, 1] == pytest.approx(strayed.score[strayed.accepted])
    assert drawn(ax, "Tm = 6.5")[0, 1] == 6.5
    [outage] = ax.collections[0].get_paths()
    assert sorted(set(outage.vertices[:, 0])) == [39, 47]


def test_thinned_errors_keep_their_peak(street, strayed, monkeypatch, drawn):
    monkeypatch.setattr(timelines, "MOST_POINTS", 10)
    ax = plots.plot_errors(strayed, street.truth)
    assert len(drawn(ax, "GNSS")) <= 10
    assert np.nanmax(drawn(ax, "GNSS")[:, 1]) == pytest.approx(27, abs=0.01)
    assert any("Thinned" in text for text in texts(ax))


def test_a_long_drift_does_not_flatten_the_other_errors(street, strayed):
    ax = plots.plot_errors(strayed, street.truth, dead_reckoning=street.trace(np.linspace(0, 2000, 60)))
    ax.figure.draw_without_rendering()
    heights = (ax.transData.transform([(0, 27), (0, 2000)])[:, 1] - ax.bbox.y0) / ax.bbox.height
    assert 0.2 < heights[0] < heights[1] <= 1


def test_each_estimate_has_its_own_error(street, drawn):
    fused, gnss, reckoned = (street.trace(np.full(60, y)) for y in (1.0, 4.0, 9.0))
    ax = plots.plot_errors(street.route.match(fused), street.truth, gnss=gnss, dead_reckoning=reckoned)
    means = [drawn(ax, label)[:, 1].mean() for label in ("GNSS", "Dead reckoning", "Fused", "Matched")]
    assert means == pytest.approx([4, 9, 1, 0], abs=0.3)
    ax = plots.plot_track(plots.scene_of(street.route.match(fused), street.truth, gnss=gnss))
    assert [drawn(ax, label)[0, 1] for label in ("Raw fix", "Fused fix")] == pytest.approx([4, 1], abs=0.01)
    with pytest.raises(InputError, match="need the truth"):
        plots.plot_errors(street.route.match(fused))


@pytest.mark.parametrize("name", list_scorers())
def test_every_scorer_has_a_surface_with_its_threshold(name):
    ax = plots.plot_surface(name)
    assert ax.get_title("left").startswith(name)
    assert "Tm = 6.5" in texts(ax.get_legend())


def test_a_plug_in_has_a_surface_but_no_terms():
    class Near:
        def score(self, inputs):
            return 10 - inputs[:, 0]

    line = plots.plot_surface(Near()).collections[1].get_paths()[0]
    assert line.vertices[:, 0] == pytest.approx(3.5)
    with pytest.raises(InputError, match="no membership functions"):
        plots.plot_memberships(Near())
    assert [len(ax.lines) for ax in plots.plot_memberships("fnn")] == [5, 5]


def test_a_comparison_shows_values_and_intervals(run):
    ax = plots.plot_comparison(run.metrics)
    assert ax.lines[0].get_xdata() == pytest.approx([90, 99])
    assert ax.collections[0].get_segments()[1][:, 0] == pytest.approx([98, 99.5])
    with pytest.raises(InputError, match="match_rate"):
        plots.plot_comparison(run.metrics, "rate")


def test_the_animation_shows_nothing_before_its_time(street, strayed, drawn, tmp_path):
    early, late = (plots.plot_moment(strayed, street.truth, share=share) for share in (0.25, 1))
    assert np.nanmax(drawn(early, "Matched route")[:, 0]) == pytest.approx(250, abs=3)
    assert (len(drawn(early, "Wrong match")), len(drawn(late, "Wrong match"))) == (0, 3)
    plots.animate_drive(strayed, street.truth, file=tmp_path / "drive.gif")
    with Image.open(tmp_path / "drive.gif") as gif:
        assert gif.n_frames == 60


def test_a_long_animation_keeps_the_worst_stretch(street, strayed, drawn, monkeypatch):
    monkeypatch.setattr("mapmatch.plots.animation.MOST_FIXES", 10)
    ax = plots.plot_moment(strayed, street.truth, share=1)
    assert (len(drawn(ax, "Raw fix")), len(drawn(ax, "Wrong match"))) == (10, 3)


@pytest.mark.parametrize("text", ["$x^$", r"\$a$", r"$\frac{$", "_hidden", "郑州\x00\n"])
def test_text_is_never_a_formula(text):
    ax = Figure().add_subplot()
    ax.plot([], [], label=literal(text))
    [label] = ax.legend().get_texts()
    ax.figure.draw_without_rendering()
    shown, is_formula = label._preprocess_math(label.get_text())
    assert not is_formula
    assert shown.lstrip("\N{ZERO WIDTH SPACE}") in (text, text.encode("unicode_escape").decode())


AWKWARD = {
    "empty": lambda t: Trace(),
    "one fix": lambda t: Trace(t.time[:1], t.lat[:1], t.lon[:1]),
    "no position": lambda t: Trace(t.time, t.lat * np.nan, t.lon),
    "no times": lambda t: Trace(None, t.lat, t.lon),
    "some times": lambda t: Trace(np.where(t.time % 7, t.time, np.nan), t.lat, t.lon),
    "one time": lambda t: Trace(t.time * 0, t.lat, t.lon),
    "another town": lambda t: Trace(t.time, t.lat + 1, t.lon),
    "far side": lambda t: Trace(t.time, -t.lat, t.lon - 180),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_traces_are_drawn(street, case, tmp_path):
    result = street.route.match(AWKWARD[case](street.trace(street.y)))
    run = plots.Run([plots.scene_of(result, details=True)])
    figure, _ = track_sheet(run, run.main_scene)
    for each in figure, plots.plot_scores(result).figure:
        each.draw_without_rendering()
    plots.write_report(run, file=tmp_path / "report.html")
    assert ("none matched" in figure.axes[0].get_title("left")) == (result.edge < 0).all()


def test_axes_show_themselves_in_a_notebook(strayed):
    assert plots.plot_scores(strayed)._repr_png_().startswith(b"\x89PNG")


def test_drawing_leaves_matplotlib_alone(run, tmp_path):
    run.save(tmp_path)
    script = """
import sys
from mapmatch import plots
run = plots.load_run(sys.argv[1])
run.save(sys.argv[1])
assert "matplotlib" not in sys.modules
import matplotlib
before = dict(dict.items(matplotlib.rcParams))
plots.draw_run(run, sys.argv[1])
assert dict(dict.items(matplotlib.rcParams)) == before
assert not {"matplotlib.pyplot", "sim", "pandas", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert (tmp_path / "track.png").is_file()
