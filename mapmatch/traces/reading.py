"""`read_traces`: files, folders and data frames in, traces out."""

import glob
import logging
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from io import IOBase
from pathlib import Path
from typing import Any

import pyarrow as pa

from mapmatch.outputs.folder import written_by
from mapmatch.traces.arrow import is_text
from mapmatch.traces.formats.opening import SUFFIXES
from mapmatch.traces.formats.text import COMPRESSIONS
from mapmatch.traces.log import Log, shown_name
from mapmatch.traces.numbers import number_type
from mapmatch.traces.settings import ReadSettings
from mapmatch.traces.trace import Trace
from mapmatch.validation import validated
from roadnets.errors import InputError


def read_traces(source: Any, **settings: Any) -> Iterator[Trace]:
    """The traces of a file, a folder, a list of them, or a pandas, geopandas or Arrow table.

    The keywords are those of `ReadSettings`. Every row is in one trace, in the file's order; a row that
    cannot be read has NaN. What was understood goes to the `mapmatch` logger, at level INFO.
    """
    chosen = validated(ReadSettings, settings, "read_traces")
    if hasattr(source, "columns"):
        return _traces([Log(source, chosen, "0")])
    is_many = isinstance(source, Iterable) and not isinstance(source, str | Mapping | IOBase)
    paths = list(source) if is_many else [source]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(f"read_traces: give paths or a data frame, not this {type(source).__name__}.")
    files = find_files(paths)
    if len(files) == 1:  # so that its faults show at once
        return _traces([Log(file, chosen, label) for file, label in files.items()])
    return _traces(Log(file, chosen, label, is_one_of_many=True) for file, label in files.items())


def find_files(paths: Iterable[str | os.PathLike[str]]) -> dict[Path, str]:
    """The logs at or under the paths, each with a short label that tells it from the others."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        if path.is_dir():
            files = _logs_under(path)
            if not files:
                raise InputError(
                    f"{path}: the folder holds no logs. They end in {SUFFIXES.replace(' ', ', ')}."
                )
        else:  # a Windows shell leaves patterns to the program
            files = [] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
        for file in files or [path]:
            found.setdefault(file.resolve(), file)
    if not found:
        raise InputError("No file was given.")
    stems = {file: _uncompressed(file).stem for file in found.values()}
    uses = Counter(stems.values())
    root = os.path.commonpath([file.absolute().parent for file in stems]) if len(uses) < len(stems) else ""
    labels = {
        f: stem if uses[stem] == 1 else f.absolute().relative_to(root).as_posix() for f, stem in stems.items()
    }
    return {file: shown_name(label) for file, label in labels.items()}


def _logs_under(folder: Path) -> list[Path]:
    """Hidden files and the results of earlier matches are passed over."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        ours = written_by(Path(parent))
        for name in names:
            is_log = _uncompressed(Path(name)).suffix.lower() in SUFFIXES.split()
            is_about = name.lower().startswith((".", "readme", "licen", "~$"))
            if is_log and not is_about and ours.get(name, "simulate") in ("simulate", "file"):
                files.append(Path(parent, name))
    return sorted(files)


def _uncompressed(file: Path) -> Path:
    return file.with_suffix("") if file.suffix.lower() in COMPRESSIONS else file


def _traces(logs: Iterable[Log]) -> Iterator[Trace]:
    for log in logs:
        logging.getLogger("mapmatch").info("%s", log)
        for doubt in [*log.layout.doubts, *filter(None, [log.source.damage])]:
            warnings.warn(f"{log.name}: {doubt}.", stacklevel=2)
        for fixes in log.chunks():
            own = log.own_columns(fixes, without_sensors=True)
            typed = [_typed(column) if is_text(column) else column for column in own.columns]
            yield from fixes.traces(pa.table(typed, own.column_names) if typed else None)


def _typed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = number_type(column)
    return column if pa.types.is_null(kind) else column.cast(kind)
