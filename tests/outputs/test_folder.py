import errno
import signal
from pathlib import Path

import pytest

from mapmatch.outputs.folder import RECORD_NAME, output_file, output_folder
from roadnets import InputError


def write(folder, command, files, **options):
    with output_folder(folder, command, **options) as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD_NAME)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_second_run_replaces_the_first_and_spares_the_users_files(tmp_path):
    write(tmp_path, "match", {"a.csv": "1", "gpx/b.gpx": "1"})
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path, "match", {"a.csv": "2"})
    assert contents(tmp_path) == {"a.csv": "2", "notes.txt": "mine"}
    assert not (tmp_path / "gpx").exists()


def test_another_commands_files_stay_unless_some_of_them_are_replaced(tmp_path):
    write(tmp_path, "simulate", {"fixes.csv": "1"})
    write(tmp_path, "run", {"points.csv": "1", "metrics.csv": "1"})
    write(tmp_path, "match", {"points.csv": "2"})
    assert contents(tmp_path) == {"fixes.csv": "1", "points.csv": "2"}


def test_an_added_picture_goes_when_its_run_is_replaced(tmp_path):
    write(tmp_path, "match", {"points.csv": "1"})
    write(tmp_path, "plot", {"track.png": "1"}, adds_to="points.csv")
    assert contents(tmp_path) == {"points.csv": "1", "track.png": "1"}
    write(tmp_path, "match", {"points.csv": "2"})
    assert contents(tmp_path) == {"points.csv": "2"}


def test_a_file_that_is_not_ours_is_refused_before_the_work(tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    with pytest.raises(InputError, match="not written by"), output_folder(tmp_path, "run", names=["a.csv"]):
        pytest.fail("the work began")
    with pytest.raises(InputError, match="not written by"):
        write(tmp_path, "run", {"a.csv": "1", "b.csv": "1"})
    assert contents(tmp_path) == {"a.csv": "mine"}


def test_an_edited_output_is_neither_replaced_nor_removed(tmp_path):
    write(tmp_path, "run", {"a.csv": "1", "b.csv": "1"})
    (tmp_path / "a.csv").write_text("9")
    with pytest.raises(InputError, match="has changed"):
        write(tmp_path, "run", {"a.csv": "2"})
    write(tmp_path, "run", {"b.csv": "2"})
    assert contents(tmp_path) == {"a.csv": "9", "b.csv": "2"}


def test_our_own_output_is_safe_while_it_is_an_input(tmp_path):
    write(tmp_path / "out", "run", {"a.csv": "1"})
    (tmp_path / "link.csv").symlink_to(tmp_path / "out/a.csv")
    with pytest.raises(InputError, match="is an input"):
        write(tmp_path / "out", "run", {"a.csv": "2"}, inputs=[tmp_path / "link.csv", "helsinki"])
    write(tmp_path / "out", "run", {"b.csv": "2"}, inputs=[tmp_path / "link.csv"])
    assert contents(tmp_path / "out") == {"a.csv": "1", "b.csv": "2"}


@pytest.mark.parametrize(
    ("fault", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Full"), InputError)]
)
def test_a_failed_run_changes_nothing(tmp_path, fault, seen):
    write(tmp_path / "old", "run", {"a.csv": "1"})
    for folder in ("old", "new/deep"):
        with pytest.raises(seen), output_folder(tmp_path / folder, "run") as staging:
            (staging / "a.csv").write_text("half")
            raise fault
    assert contents(tmp_path) == {"old/a.csv": "1"}
    assert not (tmp_path / "new").exists()


def test_ctrl_c_among_the_renames_waits_for_the_last(tmp_path, monkeypatch):
    write(tmp_path, "run", {"a.csv": "1", "b.csv": "1"})
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGINT)))
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, "run", {"a.csv": "2", "b.csv": "2"})
    assert contents(tmp_path) == {"a.csv": "2", "b.csv": "2"}


@pytest.mark.parametrize("is_ours", [None, lambda file: file.read_text().isdigit()])
def test_a_single_file(tmp_path, is_ours):
    for name, text in [("a", "1"), ("b", "1"), ("a", "2")]:
        with output_file(tmp_path / name, is_ours=is_ours) as file:
            file.write_text(text)
    (tmp_path / "c").write_text("mine")
    with pytest.raises(InputError, match="not written by"), output_file(tmp_path / "c", is_ours=is_ours):
        pass
    assert contents(tmp_path) == {"a": "2", "b": "1", "c": "mine"}
