"""Compiled networks, kept by the content of their source. A cache that fails only costs time."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from roadnets.errors import InputError
from roadnets.folders import cache_folder
from roadnets.network import Network
from roadnets.storage import SUFFIX, open_saved, save

MAX_CACHE_BYTES = 4 * 2**30


def cached(files: Iterable[Path], options: object, compile_network: Callable[[], Network]) -> Network:
    """What `compile_network` makes of these files with these options."""
    key = hashlib.sha256(repr((_code_digest(), [_digest(file) for file in files], options)).encode())
    path = cache_folder("networks") / f"{key.hexdigest()[:32]}{SUFFIX}"
    try:
        network = open_saved(path)
    except (OSError, InputError):
        network = compile_network()
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            _drop_least_used(path.parent)
            save(network, path)
    else:
        with suppress(OSError):
            path.touch()
    return network


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _code_digest() -> str:
    """Another release may read the same file differently."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def _drop_least_used(folder: Path) -> None:
    total = 0
    with suppress(OSError):  # another process may be doing the same
        for file in sorted(folder.glob(f"*{SUFFIX}"), key=lambda file: -file.stat().st_mtime):
            total += file.stat().st_size
            if total > MAX_CACHE_BYTES:
                file.unlink()
