"""Finished points, kept on disk so that a sweep resumes, each under a digest of all it depends on."""

import hashlib
import inspect
import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import mapmatch
import roadnets
import sim
from mapmatch.scorers import Scorer, checked_scores
from mapmatch.scorers.contract import FAR_CORNER
from roadnets.errors import InputError

JOURNAL_NAME = ".sweep-progress.jsonl"


class Journal:
    """A line of JSON for each finished setup. With no folder, it only remembers."""

    def __init__(self, folder: Path | None) -> None:
        self._file = folder and folder / JOURNAL_NAME
        self._entries: dict[str, Any] = {}
        self._used: set[str] = set()
        self.reused = 0  # entries that an earlier sweep left, and that this one has asked for
        if self._file and self._file.is_file():
            for line in self._file.read_bytes().splitlines():
                with suppress(ValueError):  # a line that was cut short
                    key, _, entry = line.decode().partition(" ")
                    self._entries[key] = json.loads(entry)

    def get(self, key: str) -> Any:
        self.reused += key in self._entries and key not in self._used
        self._used.add(key)
        return self._entries.get(key)

    def add(self, key: str, entry: Any) -> None:
        self._used.add(key)
        self._entries[key] = entry
        if self._file:
            with self._file.open("a", encoding="utf-8") as stream:
                stream.write(self._line(key))
                stream.flush()
                os.fsync(stream.fileno())

    def forget_unused(self) -> None:
        """Drop what earlier scenarios left, so that the file does not grow without end."""
        if self._file and self._entries.keys() - self._used:
            shorter = self._file.with_suffix(".new")
            shorter.write_text("".join(map(self._line, self._entries.keys() & self._used)), "utf-8")
            shorter.replace(self._file)

    def _line(self, key: str) -> str:
        """It starts on a new line, in case the last one was never ended."""
        return f"\n{key} {json.dumps(self._entries[key])}"


def digest(*parts: Any) -> str:
    """Of these values, and of the program that works on them."""
    return _hash(json.dumps([_program_digest(), *parts], default=str, sort_keys=True).encode())


def network_digest(network: roadnets.Network) -> str:
    return _hash(network.to_bytes())


def scorer_digest(scorer: Scorer) -> str:
    """Of its answers and its source, which covers files of weights and plug-ins alike."""
    answers = source = b""
    with suppress(InputError):  # a plug-in may answer only once it is trained
        answers = checked_scores(
            scorer, np.random.default_rng(0).random((500, 2)) ** 2 * FAR_CORNER
        ).tobytes()
    with suppress(OSError, TypeError):
        source = Path(inspect.getfile(type(scorer))).read_bytes()
    return _hash(answers + source)


@cache
def _program_digest() -> str:
    folders = (Path(package.__path__[0]) for package in (mapmatch, roadnets, sim))
    return _hash(b"".join(file.read_bytes() for folder in folders for file in sorted(folder.rglob("*.py"))))


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
