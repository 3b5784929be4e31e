"""GPX 1.0 and 1.1. Tracks are read; routes only if there is no track, and waypoints never."""

from collections import defaultdict
from xml.parsers import expat

import numpy as np
import pyarrow as pa

from mapmatch.traces.formats.source import LINE, OWN_UNITS, Source, whole
from mapmatch.traces.formats.text import TextFile
from mapmatch.traces.names import distinct
from roadnets.errors import InputError

_MAX_FIELDS = 100
_RENAMED = {"course": "heading", "lat": "extension_lat", "lon": "extension_lon", "trace_id": "extension_id"}


class _Lines:
    """The tracks of a file, or its routes: each field's values, by the number of their point."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.line: list[int] = []
        self.lat: list[str | None] = []
        self.lon: list[str | None] = []
        self.fields: defaultdict[str, dict[int, str]] = defaultdict(dict)

    def table(self, unnamed: str) -> pa.Table:
        used, line = np.unique(self.line, return_inverse=True)
        ids = distinct(self.names[number] or unnamed for number in used)
        columns = {"trace_id": pa.array(ids, pa.string()).take(line), LINE: line}
        columns |= {"lat": pa.array(self.lat, pa.string()), "lon": pa.array(self.lon, pa.string())}
        tags = list(self.fields)[:_MAX_FIELDS]
        plain_tags = (tag.rpartition(":")[2] for tag in tags)
        for tag, name in zip(tags, distinct(_RENAMED.get(tag, tag) for tag in plain_tags), strict=True):
            columns[name] = pa.array(list(map(self.fields[tag].get, range(len(line)))), pa.string())
        return pa.table(columns)


def read_gpx(text: TextFile, label: str) -> Source:
    tracks, routes = _Lines(), _Lines()
    damage = None
    try:
        _parser(tracks, routes).Parse(text.read().lstrip(), True)
    except expat.ExpatError as error:
        damage = f"the XML is broken at line {error.lineno} ({expat.ErrorString(error.code)})"
    lines = tracks if tracks.line else routes
    if not lines.line:
        raise InputError(f"{damage or 'this GPX file has no track or route points'}.")
    damage = damage and f"{damage}; only the {len(lines.line):,} points before it were read"
    return Source("GPX", whole(lines.table(label)), units=OWN_UNITS, damage=damage, has_labels=True)


def _parser(tracks: _Lines, routes: _Lines) -> expat.XMLParserType:
    """The handlers are closures with little in them, since they run for every element."""
    parser = expat.ParserCreate()
    characters: list[str] = []
    parents: list[str] = []  # the open elements, down to a point
    lines, point, depth_in_point = tracks, -1, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal lines, point, depth_in_point
        characters.clear()
        if point >= 0:
            depth_in_point += 1
            return
        tag = tag.rpartition(":")[2]
        if tag in ("trkpt", "rtept") and lines.names:
            point = len(lines.line)
            lines.line.append(len(lines.names) - 1)
            lines.lat.append(attributes.get("lat"))
            lines.lon.append(attributes.get("lon"))
            return
        parents.append(tag)
        if tag in ("trk", "rte"):
            lines = tracks if tag == "trk" else routes
            lines.names.append("")

    def end(tag: str) -> None:
        nonlocal point, depth_in_point
        if depth_in_point:
            depth_in_point -= 1
            if value := "".join(characters).strip():
                lines.fields[tag][point] = value
        elif point >= 0:
            point = -1
        elif parents.pop() == "name" and parents[-1:] in (["trk"], ["rte"]):
            lines.names[-1] = "".join(characters).strip()
        characters.clear()

    def refuse_entities(*_: object) -> None:
        raise InputError("it declares XML entities, which GPX files do not need and mapmatch does not read.")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = characters.append
    parser.EntityDeclHandler = refuse_entities
    return parser
