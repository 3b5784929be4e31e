"""The names of a match's files. This module is light, so that a clash is refused before any work."""

from collections.abc import Collection

from roadnets.errors import InputError

_FILES = {
    "csv": ["points.csv", "points.csvt", "points.prj", "edges.csv", "routes.geojson"],
    "geojson": ["points.geojson", "edges.geojson"],
    "gpkg": ["match.gpkg"],
    "parquet": ["points.parquet", "edges.parquet", "routes.parquet"],
    "gpx": ["routes.gpx"],
    "events": ["events.geojson"],
}


def result_files(formats: Collection[str] = ()) -> list[str]:
    """What `write_results` writes. The files of `csv` are always among them."""
    if unknown := [name for name in formats if name not in _FILES]:
        raise InputError(f"The format `{unknown[0]}` is unknown. Choose from {', '.join(_FILES)}.")
    return [file for name, files in _FILES.items() if name in ("csv", *formats) for file in files]
