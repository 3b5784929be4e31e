import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import roadnets
from mapmatch import Matcher, Trace, plots
from mapmatch.cli import main


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    network = roadnets.from_lines([roadnets.Line([(0, 0), (900, 0)], name="$x^$ <b>")])
    lon, lat = network.frame.to_lonlat(np.arange(0.0, 800.0, 100.0), np.full(8, 3.0)).T
    traces = [Trace(np.arange(8) * 10, lat, lon, trace_id="van $_$", trip=trip) for trip in (0, 1)]
    scenes = [
        plots.scene_of(map(Matcher(network, name).match, traces), details=True) for name in ("fnn", "bp")
    ]
    folder = tmp_path_factory.mktemp("saved")
    plots.Run(scenes, "vans", [{"label": s.label, "match_rate": 1.0} for s in scenes]).save(folder)
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "moved")


@pytest.fixture
def plot(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(["plot", *map(str, arguments)])
        return ending.value.code, "".join(capsys.readouterr())

    return run


def names_in(folder):
    return {path.name for path in folder.glob("[!.]*")}


def test_a_moved_folder_is_drawn_without_matching(folder, plot, monkeypatch):
    monkeypatch.delattr(Matcher, "__init__")
    assert (
        plot(folder, "--format", "svg", "--matcher", "2", "--trace", "van $_$", "--trip", 1, "--animate")[0]
        == 0
    )
    figures = {f"{name}.svg" for name in ("track", "scores", "surfaces", "memberships", "comparison")}
    assert names_in(folder) == {*figures, "report.html", "drive.gif", plots.RUN_FILE}
    assert ElementTree.parse(folder / "track.svg").getroot().tag.endswith("svg")
    assert "bp, route, trace van $_$, trip 1" in (folder / "scores.svg").read_text("utf-8")


def test_a_sweep_is_redrawn_but_a_users_file_is_kept(tmp_path, plot):
    plots.Sweep([{"noise_m": n, "match_rate": 1 / n} for n in (1, 2)], ["noise_m"]).save(tmp_path)
    for _ in range(2):
        assert plot(tmp_path, "--format", "PDF")[0] == 0
    assert (tmp_path / "sweep.pdf").read_bytes().startswith(b"%PDF")
    (tmp_path / "sweep.png").write_text("mine")
    status, said = plot(tmp_path)
    assert (status, (tmp_path / "sweep.png").read_text()) == (1, "mine")
    assert "-o" in said
    assert plot(tmp_path, "-o", tmp_path / "other")[0] == 0
    assert names_in(tmp_path / "other") == {"sweep.png"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--matcher", "fuzzy"], "1 or 'fnn, route'; 2 or 'bp, route'"),
        (["--trace", "bus"], "no trace 'bus'. The ids start with: 'van $_$'"),
        (["--trace", "van $_$", "--trip", "4"], "with a trip 4"),
        (["--trip", "1"], "--trip needs --trace"),
    ],
)
def test_a_wrong_choice_lists_the_right_ones(folder, plot, arguments, message):
    status, said = plot(folder, *arguments)
    assert status == 1
    assert message in said
    assert names_in(folder) == {plots.RUN_FILE}


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
def test_a_cut_file_is_named(folder, plot, kept):
    file = folder / plots.RUN_FILE
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert plot(folder) == (
        1,
        f"Error: {file} is damaged. Copy it again, or repeat the command that wrote it.\n",
    )


def test_other_folders_are_explained(tmp_path, plot):
    assert "has no pictures.npz" in plot(tmp_path)[1]
    assert "is not a folder" in plot(tmp_path / "missing")[1]
