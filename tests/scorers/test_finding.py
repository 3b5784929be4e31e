import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mapmatch.scorers import checked_scores, find_scorer, list_scorers
from roadnets import InputError

INPUTS = np.array([[1.0, 2], [30, 40]])
EXAMPLE_PACKAGE = Path(__file__).with_name("example_plugin")


class Returns:
    def __init__(self, function):
        self.score = function


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    (tmp_path / "own_scorer.py").write_text(
        "class Near:\n    def score(self, inputs):\n        return -inputs[:, 0]\n\nready = Near()\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry not in ("", ".")])
    yield
    sys.modules.pop("own_scorer", None)


@pytest.mark.parametrize("spec", ["own_scorer:Near", "own_scorer:ready"])
def test_a_module_in_the_working_folder_is_found(spec, own_module):
    assert find_scorer(spec).score(INPUTS).tolist() == [-1, -30]


def test_a_file_cannot_have_a_module_imported(own_module):
    with pytest.raises(InputError, match="a file may not name code"):
        find_scorer("own_scorer:Near", allow_import=False)
    assert "own_scorer" not in sys.modules


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("fnn_paper", "Did you mean 'fnn-paper'"),
        ("FNN", "Did you mean 'fnn'"),
        ("", "one of: fnn, "),
        ("own_scorer.py:Near", "as own_scorer:Near"),
        ("own_scorer:Far", "'own_scorer:Far' could not be loaded.*no attribute 'Far'"),
        ("no_such_module:Near", "No module named 'no_such_module'"),
        (r"C:\scorers\mine.json", "cannot read the scorer file"),
        (Returns, "'Returns' could not be loaded"),
        (3, "needs a method score"),
    ],
)
def test_what_is_not_a_scorer_gets_a_message(spec, message, own_module):
    with pytest.raises(InputError, match=message):
        find_scorer(spec)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: np.where(x[:, 0] > 10, np.nan, 1), "NaN at D = 30 m, Δθ' = 40°"),
        (lambda x: np.full(len(x), -np.inf), "-inf at D = 1 m"),
        (lambda x: x[:, :1], r"shape \(2, 1\) .* return shape \(2,\)"),
        (lambda x: 1.0, r"shape \(\)"),
        (lambda x: None, "returned None"),
        (lambda x: ["good", "bad"], "other than an array of numbers"),
        (lambda x: x[:, 2], "IndexError"),
    ],
)
def test_a_faulty_scorer_is_named(function, message):
    with pytest.raises(InputError, match=f"Scorer 'Returns' .*{message}"):
        checked_scores(find_scorer(Returns(function)), INPUTS)


def test_a_scorer_may_work_in_place():
    inputs = INPUTS.copy()
    assert checked_scores(Returns(lambda x: np.negative(x, out=x)[:, 0]), inputs).tolist() == [-1, -30]
    assert (inputs == INPUTS).all()


@pytest.mark.skipif(not shutil.which("uv"), reason="the example package is installed with uv")
def test_an_installed_package_adds_a_scorer(tmp_path, monkeypatch):
    options = ["--quiet", "--offline", "--no-cache", "--no-deps", "--no-build-isolation"]
    where = ["--python", sys.executable, "--target", tmp_path]
    subprocess.run(["uv", "pip", "install", *options, *where, EXAMPLE_PACKAGE], check=True)
    assert "cone" not in list_scorers()
    monkeypatch.syspath_prepend(tmp_path)
    assert list_scorers()["cone"] == "Plug-in: mapmatch_cone:Cone"
    assert find_scorer("cone", allow_import=False).score(np.array([[15.0, 40]])) == pytest.approx([6.0])
