import sys

import numpy as np
import pandas as pd
import pytest

import roadnets
import sim
from mapmatch import Matcher
from mapmatch.cli import main
from mapmatch.scorers import find_scorer

LEARNER = """
from pathlib import Path

class Learner:
    def fit(self, examples, settings):
        self.fixes = examples.fix_count
    def score(self, inputs):
        return 8 - inputs.sum(axis=1) / 50
    def save(self, path):
        Path(path).write_text(str(self.fixes))

class Fixed:
    score = Learner.score
"""


@pytest.fixture
def train(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "learners.py").write_text(LEARNER)

    def command(arguments):
        with pytest.raises(SystemExit) as ending:
            main(["train", *arguments.split()])
        return ending.value.code, *capsys.readouterr()

    yield command
    sys.modules.pop("learners", None)


@pytest.fixture
def log(tmp_path):
    network = roadnets.load("helsinki")
    tables = [
        pd.DataFrame(drive.measurements.columns()).assign(
            car=drive.index, road=network.way_ids(drive.truth.edge)
        )
        for drive in sim.simulate(network, sim.SimSettings(drives={"count": 2}, gnss={"interval_s": 4}))
    ]
    pd.concat(tables).to_csv(tmp_path / "log.csv", index=False)


def test_a_scenario_gives_a_scorer_file_its_curve_and_its_rules(train, tmp_path):
    status, output, warnings = train("paper --scorer ga-fnn -o mine.json --set training.ga_fnn.generations=3")
    assert status == 0
    assert "The rules that survived:\nIf D is " in output
    assert "ga-fnn did not converge" in warnings
    assert (tmp_path / "mine.curve.png").read_bytes().startswith(b"\x89PNG")
    scorer = Matcher(roadnets.load("helsinki"), scorer="mine.json").scorer
    assert (scorer.name, scorer.training.fixes, scorer.training.converged) == ("ga-fnn", 100, False)

    assert train("paper --scorer weighted -o mine.json")[0] == 0
    assert find_scorer("mine.json").name == "weighted"
    assert sorted(file.name for file in tmp_path.glob("*mine*")) == ["mine.json"]


def test_a_log_with_known_roads_trains_the_default(train, log):
    options = "--network helsinki --way-column road --id-column car --set training.threshold=10"
    status, output, _ = train(f"log.csv {options}")
    assert (status, "reaches 10" in output) == (0, True)
    scorer = find_scorer("out/fnn.json")
    assert scorer.training.fixes > 100
    close, far = scorer.score(np.array([[2.0, 3], [40, 90]]))
    assert close > 10 > far


def test_a_plug_in_learns_and_saves_itself(train, tmp_path):
    assert train("paper --scorer learners:Learner -o learned.txt")[0] == 0
    assert (tmp_path / "learned.txt").read_text() == "100"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("log.csv", "--network MAP"),
        ("log.csv --network helsinki --id-column car", "no column `way_id`"),
        ("log.csv --network kotka --id-column car --way-column road", "No fix lies near"),
        ("log.csv --network helsinki -o log.csv", "is an input"),
        ("paper --id-column car", "need --network"),
        ("paper -o .", "that is a folder"),
        ("paper -o learners.py", "was not written by mapmatch"),
        ("paper --scorer learners:Fixed", "needs methods fit"),
        ("paper --scorer gsabp", "Did you mean 'gsa-bp'"),
        ("paper --set training.gama=1", "gamma"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(train, log, tmp_path, arguments, message):
    before = {file: file.read_bytes() for file in tmp_path.glob("*.*")}
    status, _, error = train(arguments)
    assert (status, message in error) == (1, True), error
    assert {file: file.read_bytes() for file in tmp_path.glob("*.*")} == before
    assert not (tmp_path / "out").exists()
