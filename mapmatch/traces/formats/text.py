"""Text files, compressed or not, in blocks of whole lines."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from roadnets.errors import InputError

MAX_LINE_CHARACTERS = 50_000_000
BLOCK_CHARACTERS = 1 << 22
COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_LIKELY_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]


def open_bytes(file: Path) -> IO[bytes]:
    return COMPRESSIONS.get(file.suffix.lower(), open)(file, "rb")


def first_bytes(file: Path) -> bytes:
    with open_bytes(file) as stream:
        return stream.read(1 << 20)


class TextFile:
    def __init__(self, file: Path, encoding: str | None = None) -> None:
        self.file, start = file, first_bytes(file)
        self.encoding = encoding or _encoding_of(start)
        self.start = start.decode(self.encoding, "replace").lstrip("\ufeff")

    def read(self) -> str:
        with self._open() as stream:
            return stream.read().lstrip("\ufeff")

    def blocks(self) -> Iterator[str]:
        """Every block ends with a line end, and if it can, outside quotes."""
        with self._open() as stream:
            while block := stream.read(BLOCK_CHARACTERS):
                lines = [block, _line(stream)]
                quotes = block.count('"') + lines[1].count('"')
                while quotes % 2 and len(lines) < 200:
                    lines.append(_line(stream))
                    quotes += lines[-1].count('"')
                yield "".join(lines).replace("\ufeff", "").removesuffix("\n") + "\n"

    def _open(self) -> IO[str]:
        return io.TextIOWrapper(open_bytes(self.file), self.encoding)


def _line(stream: IO[str]) -> str:
    line = stream.readline(MAX_LINE_CHARACTERS)
    if len(line) == MAX_LINE_CHARACTERS:
        raise InputError(f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
    return line


def _encoding_of(start: bytes) -> str:
    from charset_normalizer import from_bytes

    whole_lines = start[: start.rfind(b"\n") + 1 or None] if b"\0" not in start[:100] else start
    matches = from_bytes(
        whole_lines, cp_isolation=_LIKELY_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    )
    best = matches.best()
    return best.encoding if best else "latin_1"
