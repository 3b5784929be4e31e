"""Outputs that appear whole or not at all, and that replace only what mapmatch itself wrote.

Files are written to a hidden folder beside their place and renamed at the end. A record in the output
folder holds each file's command, size and checksum: a file that differs from it is the user's.
"""

import errno
import json
import shutil
import signal
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from roadnets.errors import InputError

RECORD_NAME = ".mapmatch.json"
RECORD_VERSION = 1
_STAGING_PREFIX = ".mapmatch-unfinished-"
_DISK_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS}


class _Entry(NamedTuple):
    command: str
    size: int
    crc32: int


@contextmanager
def output_folder(
    folder: str | Path,
    command: str,
    *,
    names: Iterable[str] = (),
    inputs: Iterable[str | Path] = (),
    adds_to: str | None = None,
) -> Iterator[Path]:
    """Give an empty folder to write in. Its files move to `folder` if the block ends without an error.

    What is left of an earlier run of `command`, or of a run whose files are replaced, is removed.
    names: files that will be written, so that a clash is refused before the work and not after it.
    inputs: files that are being read; they are never replaced or removed.
    adds_to: a file of an earlier run. The new files join that run, and nothing is removed.
    """
    folder, protected = Path(folder), _identities(inputs)
    _refuse_clashes(folder, names, _read_record(folder), protected)
    with _staging(folder, f"{command}-") as staging:
        yield staging
        record = _read_record(folder)
        written = [path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file()]
        _refuse_clashes(folder, written, record, protected)
        if adds_to is None:
            outdated = {command} | {record[name].command for name in written if name in record}
            stale = [name for name, entry in record.items() if entry.command in outdated]
        else:
            stale = []
        owner = record[adds_to].command if adds_to in record else command
        stale = [name for name in stale if name not in written and _is_ours(folder, name, record, protected)]
        record = {name: old for name, old in record.items() if name not in stale and (folder / name).exists()}
        record |= {name: _entry(owner, staging / name) for name in written}
        _write_record(staging, record)
        _publish(staging, folder, [*written, RECORD_NAME], stale)
    for abandoned in folder.glob(f"{_STAGING_PREFIX}{command}-*"):  # by a run that was killed
        shutil.rmtree(abandoned, ignore_errors=True)


@contextmanager
def output_file(
    file: str | Path, *, inputs: Iterable[str | Path] = (), is_ours: Callable[[Path], bool] | None = None
) -> Iterator[Path]:
    """Give a path to write to, which becomes `file` if the block ends without an error.

    is_ours: tells from its content whether an existing file may be replaced. Without it, a hidden
    record is kept beside the file.
    """
    file = Path(file)
    if is_ours is None:
        with output_folder(file.parent, "file", names=[file.name], inputs=inputs, adds_to="") as staging:
            yield staging / file.name
        return
    if _exists(file) and (_identities([file]) & _identities(inputs) or file.is_dir() or not is_ours(file)):
        raise _clash(file, _identities(inputs))
    with _staging(file.parent, "") as staging:
        yield staging / file.name
        (staging / file.name).replace(file)


def written_by(folder: Path) -> dict[str, str]:
    """The command that wrote each file of an output folder, by the file's name."""
    return {name: entry.command for name, entry in _read_record(folder).items()}


@contextmanager
def _staging(folder: Path, label: str) -> Iterator[Path]:
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX + label, dir=folder))
    except OSError as error:
        cause = "it is a file" if folder.is_file() else error.strerror
        raise InputError(f"Cannot write in the folder {folder}: {cause}. Choose another with -o.") from None
    try:
        yield staging
    except OSError as error:
        if error.errno not in _DISK_FAULTS:
            raise
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Nothing there has changed.") from None
    finally:
        with _uninterrupted():
            shutil.rmtree(staging, ignore_errors=True)
            for path in created:
                with suppress(OSError):  # only while it is empty
                    path.rmdir()


def _publish(staging: Path, folder: Path, names: list[str], stale: list[str]) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with _uninterrupted():
        for name in names:
            (staging / name).replace(folder / name)
        for name in stale:
            (folder / name).unlink()
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):
                    (folder / parent).rmdir()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and termination until the block ends."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(number, lambda caught, _: held.append(caught)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
        for caught in held[:1]:
            signal.raise_signal(caught)


def _refuse_clashes(
    folder: Path, names: Iterable[str], record: dict[str, _Entry], protected: set[tuple[int, int]]
) -> None:
    for name in names:
        if _exists(folder / name) and not _is_ours(folder, name, record, protected):
            raise _clash(folder / name, protected, was_ours=name in record)


def _clash(file: Path, protected: set[tuple[int, int]], was_ours: bool = False) -> InputError:
    if _identities([file]) & protected:
        return InputError(f"{file} is an input, and would be overwritten. Choose another output with -o.")
    cause = "has changed since mapmatch wrote it" if was_ours else "was not written by mapmatch"
    return InputError(f"{file} {cause}, so it is not overwritten. Move it, or choose another output with -o.")


def _is_ours(folder: Path, name: str, record: dict[str, _Entry], protected: set[tuple[int, int]]) -> bool:
    file = folder / name
    if name not in record or file.is_symlink() or not file.is_file() or _identities([file]) & protected:
        return False
    return file.resolve().is_relative_to(folder.resolve()) and _entry("", file)[1:] == record[name][1:]


def _exists(file: Path) -> bool:
    return file.is_symlink() or file.exists()


def _identities(files: Iterable[str | Path]) -> set[tuple[int, int]]:
    """Device and inode, which see through links and spellings. Names of bundled things have none."""
    found = set()
    for file in files:
        with suppress(OSError, ValueError):
            status = Path(file).stat()
            found.add((status.st_dev, status.st_ino))
    return found


def _entry(command: str, file: Path) -> _Entry:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
        return _Entry(command, stream.tell(), checksum)


def _read_record(folder: Path) -> dict[str, _Entry]:
    try:
        files = json.loads((folder / RECORD_NAME).read_bytes())["files"]
        return {name: _Entry(*(entry[key] for key in _Entry._fields)) for name, entry in files.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}  # then nothing counts as ours


def _write_record(folder: Path, record: dict[str, _Entry]) -> None:
    files = {name: record[name]._asdict() for name in sorted(record)}
    (folder / RECORD_NAME).write_text(json.dumps({"version": RECORD_VERSION, "files": files}, indent=1))
