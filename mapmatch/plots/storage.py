"""`pictures.npz`: a run's scenes as NumPy arrays, and a JSON header that says where each belongs."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from mapmatch.plots.geometry import Lines
from mapmatch.plots.scene import Basemap, Details, Memberships, Run, Scene, Surface
from roadnets.errors import InputError

RUN_FILE = "pictures.npz"
VERSION = 1
_KINDS = {kind.__name__: kind for kind in (Run, Scene, Basemap, Details, Lines, Memberships, Surface)}
_LARGEST_SHARED = 1 << 24  # bytes; matchers share their roads, but never their fixes


def save_run(run: Run, folder: str | PathLike[str]) -> None:
    arrays: dict[str, Any] = {}
    header = json.dumps({"version": VERSION, "run": _encoded(run, arrays)}, default=str)
    Path(folder).mkdir(parents=True, exist_ok=True)
    np.savez(Path(folder) / RUN_FILE, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def load_run(folder: str | PathLike[str]) -> Run:
    """The run or match that was saved in a folder."""
    file = Path(folder) / RUN_FILE
    try:
        with file.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            refuse_later_version(file, header["version"], VERSION)
            return _decoded(header["run"], arrays)
    except (InputError, MemoryError):
        raise
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from None
    except Exception:  # zipfile, zlib, NumPy and json each have errors of their own
        raise damaged(file) from None


def refuse_later_version(file: Path, version: int, known: int) -> None:
    if version > known:
        raise InputError(f"{file} was written by a later release. Upgrade mapmatch to draw it.")


def damaged(file: Path) -> InputError:
    return InputError(f"{file} is damaged. Copy it again, or repeat the command that wrote it.")


def _encoded(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        name = f"array{len(arrays)}"
        if value.nbytes <= _LARGEST_SHARED:
            name = hashlib.sha256(f"{value.dtype}{value.shape}".encode() + value.tobytes()).hexdigest()[:24]
        arrays[name] = value
        return {"array": name}
    if type(value) in _KINDS.values():
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        return {type(value).__name__: {name: _encoded(getattr(value, name), arrays) for name in names}}
    if isinstance(value, Mapping):
        return {"mapping": {str(key): _encoded(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [item if isinstance(item, str | int) else _encoded(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decoded(value: Any, arrays: Mapping[str, Any]) -> Any:
    if isinstance(value, list):
        return [_decoded(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind == "array":
        return arrays[content]
    parts = {name: _decoded(item, arrays) for name, item in content.items()}
    return parts if kind == "mapping" else _KINDS[kind](**parts)
