"""GPX 1.1 tracks."""

import re
from collections.abc import Iterable
from html import escape
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapmatch.traces.arrow import as_column, as_text, joined, text_bytes
from mapmatch.traces.trace import Trace, grouped, sensor_columns
from roadnets.arrays import Floats

_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<gpx version="1.1" creator="mapmatch" xmlns="http://www.topografix.com/GPX/1/1"'
    ' xmlns:gpxtpx="http://www.garmin.com/xmlschemas/TrackPointExtension/v2"'
    ' xmlns:mapmatch="urn:mapmatch:gpx:1">\n'
)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FIXES_AT_ONCE = 32_768


def write_gpx(file: Path, traces: Iterable[Trace]) -> None:
    """One track for each trace. GPX cannot hold a row with no position: a new segment starts after it."""
    with file.open("wb") as stream:
        stream.write(_HEAD.encode())
        for group in grouped(traces, _FIXES_AT_ONCE):
            columns = sensor_columns(group)
            points = _points(columns)
            start = 0
            for trace in group:
                name = escape(_NOT_IN_XML.sub("\ufffd", str(trace.trace_id)), quote=False)
                stream.write(f"<trk><name>{name}</name>\n".encode())
                placed = np.concatenate(([False], np.isfinite(trace.lat + trace.lon), [False]))
                for first, end in np.flatnonzero(placed[1:] != placed[:-1]).reshape(-1, 2) + start:
                    stream.writelines([b"<trkseg>\n", text_bytes(points[first:end]), b"</trkseg>\n"])
                stream.write(b"</trk>\n")
                start += len(trace)
        stream.write(b"</gpx>\n")


def iso_times(seconds: Floats) -> pa.Array:
    """ISO 8601 text in UTC, to the microsecond, without trailing zeros."""
    known = np.abs(seconds) < 2.5e11
    stamps = pa.array(np.rint(np.where(known, seconds, 0) * 1e6).astype("datetime64[us]"), mask=~known)
    text = pc.ascii_rtrim(pc.ascii_rtrim(as_text(stamps), "0"), ".")
    return pc.binary_join_element_wise(pc.replace_substring(text, " ", "T"), "Z", "")


def _points(columns: dict[str, Floats]) -> pa.Array:
    def element(tag: str, content: pa.Array) -> pa.Array:
        return pc.binary_join_element_wise(f"<{tag}>", content, f"</{tag}>", "")

    def around(tag: str, children: list[pa.Array]) -> list[pa.Array]:
        if not children:
            return []
        content = joined(*children)
        return [element(tag, pc.if_else(pc.equal(content, ""), None, content))]

    def numbers(tags: dict[str, str]) -> list[pa.Array]:
        return [element(tag, as_text(as_column(columns[key]))) for key, tag in tags.items() if key in columns]

    garmin = numbers({"speed": "gpxtpx:speed", "heading": "gpxtpx:course"})
    own = numbers(
        {key: f"mapmatch:{key}" for key in ("accuracy", "wheel_speed", "yaw_rate", "dead_reckoned")}
    )
    extensions = around("extensions", around("gpxtpx:TrackPointExtension", garmin) + own)
    time = element("time", iso_times(columns["time"]))
    lat, lon = _decimals(columns["lat"]), _decimals(columns["lon"])
    return joined('<trkpt lat="', lat, '" lon="', lon, '">', time, *extensions, "</trkpt>\n")


def _decimals(degrees: Floats) -> pa.Array:
    """The schema allows no exponent, which the shortest spelling of a tiny number has."""
    tiny = np.abs(degrees) < 1e-5
    spelled = pa.array([f"{value:.12f}" for value in degrees[tiny]], pa.string())
    return pc.replace_with_mask(as_text(as_column(degrees)), pa.array(tiny), spelled)
