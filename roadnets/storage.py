"""The `.roadnet` file: a network's arrays as they lie in memory, so that opening one is a memory map.

Layout: the magic bytes, the format's version and the header's length; a JSON header; each array at a
multiple of 64 bytes; and a CRC-32 of all that went before. Numbers are little-endian.
"""

import json
import mmap
import os
import struct
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from roadnets.errors import InputError
from roadnets.frame import Frame
from roadnets.network import Network

SUFFIX = ".roadnet"
MAGIC = b"ROADNET\0"
VERSION = 1
ALIGNMENT = 64
OPENING, CHECKSUM = struct.Struct("<8sII"), struct.Struct("<I")
ARRAYS = [
    field.name
    for field in fields(Network)
    if field.name.startswith(("node_", "road_", "edge_", "turn_", "point_"))
]


def save(network: Network, path: str | os.PathLike[str]) -> None:
    """Write a file that `roadnets.load` opens. It appears whole or not at all."""
    if Path(path).suffix != SUFFIX:
        raise InputError(f"{path}: the name of a saved network must end in {SUFFIX}.")
    with whole_file(Path(path)) as partial, partial.open("wb") as file:
        file.writelines(pieces_of(network))


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A file to write, which then takes the place of `path`. A process that has the old one keeps it."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def pieces_of(network: Network) -> Iterator[Any]:
    arrays = {name: np.ascontiguousarray(getattr(network, name)) for name in ARRAYS}
    header = {
        "centre": [network.frame.lon, network.frame.lat],
        "credit": network.credit,
        "profile": network.profile,
        "names": network.names,
        "way_labels": network.way_labels,
        "arrays": {name: [array.dtype.str, array.shape] for name, array in arrays.items()},
    }
    text = json.dumps(header).encode()
    opening = OPENING.pack(MAGIC, VERSION, len(text)) + text
    checksum = 0
    for part in [memoryview(opening), *(array.data.cast("B") for array in arrays.values())]:
        for piece in part, bytes(-len(part) % ALIGNMENT):
            checksum = zlib.crc32(piece, checksum)
            yield piece
    yield CHECKSUM.pack(checksum)


def open_saved(path: Path) -> Network:
    with path.open("rb") as file:
        return from_bytes(
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b""
        )


def from_bytes(data: bytes | mmap.mmap) -> Network:
    """The network that `Network.to_bytes` wrote. Its arrays are views of `data`."""
    view = memoryview(data)
    if len(view) < OPENING.size + CHECKSUM.size or view[: len(MAGIC)] != MAGIC:
        raise InputError("not a saved network. Make one with roadnets.save.")
    _, version, header_size = OPENING.unpack_from(view)
    if version > VERSION:
        raise InputError("the network was saved by a later release. Upgrade mapmatch, or save it again.")
    if CHECKSUM.pack(zlib.crc32(view[: -CHECKSUM.size])) != view[-CHECKSUM.size :]:
        raise InputError("the saved network is damaged. Copy it again, or save it again from its map.")
    offset = OPENING.size + header_size
    header, arrays = json.loads(bytes(view[OPENING.size : offset])), {}
    for name, (dtype, shape) in header["arrays"].items():
        offset += -offset % ALIGNMENT
        arrays[name] = np.frombuffer(view, dtype, np.prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    return Network(
        frame=Frame.at(*header["centre"]),
        credit=header["credit"],
        profile=header["profile"],
        names=tuple(header["names"]),
        way_labels=tuple(header["way_labels"]),
        **arrays,
    )
