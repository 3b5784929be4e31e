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

    is_wide = b"\0" in start[:20]
    sample = start if is_wide else start[: start.rfind(b"\n") + 1 or None]
    encodings = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"] if is_wide else ["utf_8", "cp1252", "gb18030"]
    matches = from_bytes(sample, cp_isolation=encodings, threshold=100.0, preemptive_behaviour=False)
    # A log has too few words to judge by, so whatever is valid UTF-8 is taken for it.
    possible = [encoding for match in matches for encoding in match.could_be_from_charset]
    return "utf_8" if "utf_8" in possible else [*possible, "latin_1"][0]
