"""Tell a file's format from its content, since names such as .txt and .log say nothing."""

import re
from pathlib import Path

from mapmatch.traces.formats import gnsslogger, nmea
from mapmatch.traces.formats.delimited import read_delimited
from mapmatch.traces.formats.geojson import read_geojson
from mapmatch.traces.formats.gpx import read_gpx
from mapmatch.traces.formats.source import Source
from mapmatch.traces.formats.tables import read_layer, read_parquet
from mapmatch.traces.formats.text import TextFile, first_bytes, open_bytes
from mapmatch.traces.settings import ReadSettings
from roadnets.errors import InputError

SUFFIXES = ".csv .tsv .txt .log .plt .gpx .nmea .nma .geojson .geojsonl .json .jsonl .parquet .pq .gpkg .shp"


def open_source(file: Path, label: str, settings: ReadSettings) -> Source:
    """`label` names the traces that the file does not name."""
    if not file.is_file():
        raise InputError(
            "it is not a regular file. Save it as one first." if file.exists() else "no such file."
        )
    start = first_bytes(file)
    if start.startswith(b"PAR1"):
        return read_parquet(file)
    if file.suffix.lower() in (".gpkg", ".shp", ".fgb"):
        return read_layer(file)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("it is a workbook or a ZIP archive. Save it as CSV, or unpack it.")
    if start.startswith(b"\x1f\x8b"):
        raise InputError("it is compressed with gzip. End its name with .gz.")
    text = TextFile(file, settings.encoding)
    opening = text.start.lstrip()
    if not opening:
        raise InputError("the file is empty.")
    if opening.startswith("<"):
        if not re.search(r"<(\w+:)?gpx\b", opening):
            raise InputError("it is XML, but not GPX. Convert it to GPX, for example with GPSBabel.")
        return read_gpx(text, label)
    if re.match(r'\{\s*["}]|\[\s*[{\]]', opening) or file.suffix.lower().endswith("json"):
        return read_geojson(text, label)
    if gnsslogger.HEADER.search(opening[:20_000]):
        return gnsslogger.read_gnsslogger(text)
    if nmea.SIGNATURE.search(start[:50_000].decode("latin_1")):  # binary messages may lie in between
        with open_bytes(file) as stream:
            return nmea.read_nmea(stream.read(), label)
    if nmea.SIGNATURE.search(opening[:50_000]):
        return nmea.read_nmea(text.read().encode(), label)
    return read_delimited(text, settings)
