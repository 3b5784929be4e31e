"""NMEA 0183. The sentences of one instant become one row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from math import inf, nan
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from mapmatch.traces.arrow import as_table
from mapmatch.traces.dates import DAY_S
from mapmatch.traces.formats.source import OWN_UNITS, PROBLEM, Source, whole
from mapmatch.traces.units import KNOT
from roadnets.errors import InputError

TRACE_MARK = "trace_id="  # in a text sentence, since NMEA has no notion of a trace
SIGNATURE = re.compile(r"\$[A-Z]{2}(?:RMC|GGA|GLL|GNS|GSV|GSA|TXT),")
_SENTENCE = re.compile(
    rb"\$([A-OQ-Z][A-Z](?:RMC|GGA|GNS|GLL|GST|VTG|ZDA|VBW|ROT|TXT),[^$*\r\n]*)(?:\*([0-9A-Fa-f]{2}))?"
)
_VOID = "the receiver had no fix"


@dataclass(slots=True)
class _Instant:
    trace_id: str
    clock: float = nan  # seconds from midnight
    midnight: float = nan
    lat: float = nan
    lon: float = nan
    speed: float = nan
    heading: float = nan
    accuracy: float = nan
    wheel_speed: float = nan
    yaw_rate: float = nan
    quality: float = nan
    satellites: float = nan
    hdop: float = nan
    altitude_m: float = nan
    dead_reckoned: bool = False
    is_void: bool = False
    kinds: str = ""


def read_nmea(content: bytes, label: str) -> Source:
    sentences = list(_checked_sentences(content))
    has_better = any(fields[0][2:] in ("RMC", "GGA", "GNS") for fields, damage in sentences if not damage)
    timed = ("RMC", "GGA", "GNS") if has_better else ("GLL",)
    instants: list[_Instant] = []
    problems: dict[int, str] = {}
    now, trace_id, damaged = _Instant(label), label, 0
    for fields, damage in sentences:
        kind = fields[0][2:]
        if kind in timed:
            clock = _clock(fields[5 if kind == "GLL" else 1])
            is_same = clock == now.clock or (clock != clock and (now.clock != now.clock or bool(damage)))
            if not is_same or not now.kinds or kind in now.kinds or now.trace_id != trace_id:
                instants.append(now := _Instant(trace_id, clock))
            now.kinds += kind
        if damage:
            damaged += 1
            if kind in timed:
                problems[len(instants) - 1] = damage
        elif kind == "TXT":
            trace_id = unquote(fields[4].removeprefix(TRACE_MARK)) if TRACE_MARK in fields[4] else trace_id
        elif kind != "GLL" or not has_better:
            _absorb(now, kind, fields)
    if not instants:
        raise InputError("this NMEA file has no RMC, GGA, GNS or GLL sentence, so no positions.")
    notes = [f"{damaged:,} damaged sentences"] if damaged else []
    has_labels = all(instant.trace_id == label for instant in instants)
    return Source(
        "NMEA", whole(_table(instants, problems)), {"time_unit": "s"}, OWN_UNITS, notes, None, has_labels
    )


def _checked_sentences(content: bytes) -> Iterator[tuple[list[str], str | None]]:
    """The fields of each sentence, padded with blanks, and what is wrong with it."""
    found = _SENTENCE.findall(content)
    if not found:
        return
    bodies = [body for body, _ in found]
    starts = np.cumsum([0, *map(len, bodies[:-1])])
    sums = np.bitwise_xor.reduceat(np.frombuffer(b"".join(bodies), np.uint8), starts).tolist()
    kinds_with_sums = {body[2:5] for body, written in found if written}
    for (body, written), computed in zip(found, sums, strict=True):
        if written:
            damage = None if int(written, 16) == computed else "bad checksum"
        else:
            is_cut = body[2:5] in kinds_with_sums or (body[2:5] in b"RMC GGA" and body.count(b",") < 9)
            damage = "the sentence is cut short" if is_cut else None
        yield (body.decode("latin_1") + "," * max(0, 12 - body.count(b","))).split(","), damage


def _absorb(now: _Instant, kind: str, fields: list[str]) -> None:
    if kind == "RMC":
        _place(now, fields[3:7], fields[2] != "A", fields[12])
        now.speed, now.heading = _number(fields[7]) * KNOT, _number(fields[8])
        now.midnight = _midnight(fields[9][:2], fields[9][2:4], fields[9][4:])
    elif kind in ("GGA", "GNS"):
        mode = {"0": "N", "6": "E"}.get(fields[6], fields[6].replace("N", "")[:1] or "N")
        _place(now, fields[2:6], False, mode)
        now.quality, now.satellites, now.hdop, now.altitude_m = map(_number, fields[6:10])
    elif kind == "GLL":
        _place(now, fields[1:5], fields[6] == "V", fields[7])
    elif kind == "VTG" and now.speed != now.speed:
        now.heading, now.speed = _number(fields[1]), _number(fields[5]) * KNOT
    elif kind == "GST" and not abs(_clock(fields[1]) - now.clock) > 0:
        now.accuracy = ((_number(fields[6]) ** 2 + _number(fields[7]) ** 2) / 2) ** 0.5
    elif kind == "ZDA" and _clock(fields[1]) == now.clock:
        now.midnight = _midnight(*fields[2:5])
    elif kind == "VBW" and fields[6] == "A":
        now.wheel_speed = _number(fields[4]) * KNOT
    elif kind == "ROT" and fields[2] == "A":
        now.yaw_rate = _number(fields[1]) / 60


def _place(now: _Instant, position: list[str], is_void: bool, mode: str) -> None:
    """Receivers mark a dead-reckoned fix as void too, so the mode comes first."""
    if mode == "E":
        now.dead_reckoned = True
    elif is_void or mode == "N":
        now.is_void = True
    if now.lat != now.lat or now.lon != now.lon:
        now.lat, now.lon = (
            _angle(position[0], position[1], "N", "S"),
            _angle(position[2], position[3], "E", "W"),
        )


def _table(instants: list[_Instant], problems: dict[int, str]) -> pa.Table:
    columns = {name: np.array([getattr(one, name) for one in instants]) for name in _Instant.__slots__[1:-1]}
    ids = [instant.trace_id for instant in instants]
    void = columns.pop("is_void") & ~columns["dead_reckoned"]
    for name in ("lat", "lon"):
        columns[name] = np.where(void, nan, columns[name].round(9))
    columns["speed"] = columns["speed"].round(4)
    unplaced = np.flatnonzero(np.isnan(columns["lat"] + columns["lon"])).tolist()
    reasons = {row: problems.get(row, _VOID) for row in unplaced}
    time = _times(columns.pop("clock"), columns.pop("midnight"))
    kept = {name: values for name, values in columns.items() if name in ("lat", "lon") or _is_used(values)}
    problem = pa.array(map(reasons.get, range(len(ids))), pa.string())
    return as_table({"trace_id": ids, "time": time, **kept, PROBLEM: problem})


def _is_used(values: np.ndarray) -> bool:
    return bool(values.any() if values.dtype == bool else np.isfinite(values).any())


def _times(clock: np.ndarray, midnight: np.ndarray) -> np.ndarray:
    """An instant with no date takes that of its neighbours, moved on at each midnight between them."""
    time = np.full(len(clock), nan)
    rows = np.flatnonzero(np.isfinite(clock))
    running = clock[rows] + DAY_S * np.cumsum(
        -np.round(np.diff(clock[rows], prepend=clock[rows[:1]]) / DAY_S)
    )
    origin = midnight[rows] + clock[rows] - running
    dated = np.flatnonzero(np.isfinite(origin))
    if len(dated):
        running += origin[dated[np.maximum(np.searchsorted(dated, np.arange(len(rows)), "right") - 1, 0)]]
    time[rows] = running.round(3)
    return time


def _number(text: str) -> float:
    try:
        value = float(text) if text else nan
    except ValueError:
        return nan
    return value if -1e9 < value < 1e9 else nan


def _clock(text: str) -> float:
    hours, rest = divmod(_number(text), 10_000) if len(text) >= 6 else (inf, 0.0)
    return hours * 3600 + rest // 100 * 60 + rest % 100 if 0 <= hours < 24 and rest < 6000 else nan


def _angle(text: str, side: str, positive: str, negative: str) -> float:
    degrees, minutes = divmod(_number(text), 100)
    if not minutes <= 60 or side not in (positive, negative):
        return nan
    return (degrees + minutes / 60) * (1 if side == positive else -1)


@lru_cache(1024)
def _midnight(day: str, month: str, year: str) -> float:
    try:
        century = 0 if len(year) == 4 else 1900 if int(year) >= 80 or year == "70" else 2000
        return (date(century + int(year), int(month), int(day)) - date(1970, 1, 1)).days * DAY_S
    except (ValueError, OverflowError):
        return nan
