import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from mapmatch.cli import main
from mapmatch.cli.console import progress
from mapmatch.cli.frame import COMMANDS
from mapmatch.experiments import load_scenario

SMALL = "--set", "drives.count=2", "--set", "length_m=800"


@pytest.fixture
def mapmatch(capsys, tmp_path, monkeypatch):
    def call(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(arguments)
        return ending.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return call


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "mapmatch", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in COMMANDS)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "pandas", "matplotlib", "pyarrow"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(mapmatch, command):
    status, out, _ = mapmatch(command, "--help")
    assert status == 0
    assert f"mapmatch {command}" in out


def test_list(mapmatch):
    _, out, _ = mapmatch("list")
    assert {"fnn-paper", "tunnel", "helsinki"} <= {line.split()[0] for line in out.splitlines() if line}


def test_run_prints_a_table_in_which_a_label_stays_text(mapmatch, tmp_path):
    (tmp_path / "scenario.toml").write_text(
        'network.source = "grid"\n[[matchers]]\nlabel = "[/b] :car: \\u001b[2J"'
    )
    status, out, _ = mapmatch("run", "scenario.toml", "-o", ".", *SMALL)
    assert status == 0
    assert "[/b] :car: ?[2J" in out
    assert {"metrics.csv", "points.csv", "track.png", "report.html"} <= {
        file.name for file in tmp_path.iterdir()
    }


def test_simulate_and_sweep_have_folders_of_their_own(mapmatch, tmp_path):
    assert "fixes-*.nmea, fixes.csv" in mapmatch("simulate", "paper", "--format", "csv,NMEA", *SMALL)[1]
    status, out, _ = mapmatch("sweep", "noise-sweep", "--set", "sweep.gnss.sigma_m=[3,9]", *SMALL)
    assert status == 0
    assert "Objective: the highest match rate" in out
    assert sorted(folder.name for folder in (tmp_path / "out").iterdir()) == ["noise-sweep", "paper-drives"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "[/red]nothing"),
        ("run", "paper", "--set", "gnss.interval_s=-1"),
        ("run", "paper", "--set", "scorer=missing.json"),
        ("simulate", "paper", "--format", "kml"),
        ("sweep", "paper", "--set", "sweep.eta={from=0.1,to=1,step=1e-9}"),
    ],
)
def test_an_error_is_one_line_and_leaves_nothing_behind(mapmatch, tmp_path, arguments):
    status, out, err = mapmatch(*arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert err.startswith("Error: ")
    assert not list(tmp_path.iterdir())


def test_the_bar_shows_a_stage_as_text(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    with progress() as report:
        report("Loading")
        report("Training [/x]", 1, 4)
    assert "Training [/x]" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="no SIGTERM")
def test_termination_removes_unfinished_files(tmp_path):
    command = [sys.executable, "-m", "mapmatch", "run", "paper", "-o", "run", "--set", "count=20000"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(tmp_path.glob("run/.mapmatch-unfinished*")):
            time.sleep(0.05)
        time.sleep(0.5)
        process.send_signal(signal.SIGTERM)
        assert process.stderr.read().endswith("Interrupted.\n")
    # Python ends by SIGINT, which a shell also shows as 130, if the interruption came inside an `exec`.
    assert process.returncode in (130, -signal.SIGINT)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("where", ["Destructor", "library"])
def test_an_interruption_that_is_dropped_or_wrapped_still_stops_the_command(where):
    script = f"""
import signal, time, mapmatch.cli, mapmatch.cli.listing

class Destructor:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

def library():
    try:
        signal.raise_signal(signal.SIGTERM)
    except KeyboardInterrupt:
        raise RuntimeError from None

def slow():
    {where}()
    for _ in range(3000):
        time.sleep(0.01)

mapmatch.cli.listing.list_all = slow
mapmatch.cli.main()
"""
    ended = subprocess.run([sys.executable, "-c", script, "list"], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (130, "Interrupted.\n")


def test_gnss_settings_fitted_to_a_simulated_log_are_near_those_that_made_it(mapmatch, tmp_path):
    changes = "count=2", "length_m=20000", "gnss.preset=open", "sigma_m=6", "correlation_s=10"
    mapmatch("simulate", "map-errors", "-o", ".", *(f"--set={change}" for change in changes))
    status, out, err = mapmatch("fit-gnss", "fixes.csv", "--reference", "truth.csv")
    assert (status, "longest of 2" in err) == (0, True)
    (tmp_path / "fitted.toml").write_text(f'network.source = "grid"\n{out}')
    gnss = load_scenario(tmp_path / "fitted.toml").gnss
    assert (gnss.sigma_m, gnss.correlation_s) == pytest.approx((6, 10), rel=0.3)

    truth = pd.read_csv("truth.csv")
    pd.read_csv("fixes.csv").assign(true_lat=truth.lat, true_lon=truth.lon).to_csv("both.csv", index=False)
    assert mapmatch("fit-gnss", "both.csv")[1] == out
    assert "fixes.csv: it needs the columns true_lat" in mapmatch("fit-gnss", "fixes.csv")[2]
    truth.assign(time=truth.time + 86_400).to_csv("late.csv", index=False)
    assert "same clock" in mapmatch("fit-gnss", "fixes.csv", "--reference", "late.csv")[2]


def test_match_takes_the_best_settings_of_a_sweep(mapmatch):
    mapmatch("simulate", "threshold-sweep", "-o", "log", *SMALL)
    mapmatch("sweep", "threshold-sweep", "-o", "tuned", "--set=sweep.training.gamma=[1]", *SMALL)
    assert mapmatch("match", "log/fixes.csv", "--settings", "tuned/best.toml", "-o", "matched")[0] == 0
    held_out = pd.read_csv("tuned/sweep.csv").query("best and split == 'test'").iloc[0]
    assert pd.read_csv("matched/points.csv").accepted.mean() == pytest.approx(
        held_out.accepted_rate, abs=0.02
    )
