"""`load`: from whatever names or holds a map to a Network."""

import difflib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from roadnets import maps, storage
from roadnets.building import build
from roadnets.cache import cached
from roadnets.errors import InputError
from roadnets.network import Network
from roadnets.tags import check_profile
from roadnets.ways import Ways

OSM_FORMATS = {".pbf": "pbf", ".osm": "osm", ".osm.gz": "osm.gz", ".osm.bz2": "osm.bz2"}
OSM_FORMATS |= {".xml": "osm", ".xml.gz": "osm.gz", ".xml.bz2": "osm.bz2"}
GRAPHML_ENDINGS = (".graphml", ".graphml.gz", ".graphml.bz2")
LAYER_ENDINGS = (".gpkg", ".shp", ".zip", ".geojson", ".json", ".fgb", ".parquet", ".geoparquet")
SHAPEFILE_SIDECARS = (".shx", ".dbf", ".prj", ".cpg")
MAX_FILE_BYTES = 8 * 2**30


class Reading(NamedTuple):
    profile: str
    layer: str | None
    id_column: str | None
    crs: Any


def load(
    source: Any,
    *,
    profile: str | None = None,
    layer: str | None = None,
    id_column: str | None = None,
    crs: Any = None,
) -> Network:
    """The roads of a bundled map, a map file, a networkx graph or a GeoDataFrame of lines.

    `profile` is "car", "bike" or "foot"; by default "car", or that of a network already compiled.
    `layer`, `id_column` and `crs` say what a line layer or graph leaves open. A file is compiled once.
    """
    reading = Reading("car" if profile is None else profile, layer, id_column, crs)
    check_profile(reading.profile)
    if isinstance(source, str) and source in maps.GENERATED:
        return generate(source, reading.profile, {})
    named = isinstance(source, str | os.PathLike)
    try:
        network = _load_file(_path_of(source), reading) if named else _load_object(source, reading)
        if profile not in (None, network.profile):
            raise InputError(
                f"it was compiled for the profile {network.profile!r}. Load its map for {profile!r}."
            )
    except (InputError, OSError) as error:
        reason = f"{error.strerror or error}." if isinstance(error, OSError) else error
        raise InputError(f"{source if named else f'The {type(source).__name__}'}: {reason}") from None
    return network


def generate(name: str, profile: str, sizes: dict[str, Any]) -> Network:
    from roadnets import generators

    return replace(getattr(generators, name.replace("-", "_"))(**sizes), profile=profile)


def _path_of(source: str | os.PathLike[str]) -> Path:
    path = maps.extract_path(str(source)) if source in maps.EXTRACTS else Path(source).expanduser().absolute()
    if path.is_dir():
        raise InputError("this is a folder. Name the map file in it.")
    if not path.is_file():
        bundled = maps.bundled_maps()
        close = difflib.get_close_matches(path.name.lower(), bundled, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The bundled maps are {', '.join(bundled)}."
        raise InputError(f"no such file or bundled map. {hint}")
    return path


def _load_file(path: Path, reading: Reading) -> Network:
    name = path.name.lower()
    if name.endswith(storage.SUFFIX):
        return storage.open_saved(path)
    if not name.endswith((*OSM_FORMATS, *GRAPHML_ENDINGS, *LAYER_ENDINGS)):
        raise InputError("not a known kind of map. Give .osm.pbf, .osm, .graphml, .gpkg, .shp or .geojson.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            f"the limit for a map file is {MAX_FILE_BYTES >> 30} GB. Cut out the region that you need."
        )
    options = name.partition(".")[2], reading._replace(crs=str(reading.crs))
    return cached(_files_of(path), options, lambda: build(_read_file(path, reading), reading.profile))


def _files_of(path: Path) -> list[Path]:
    """The file, and those beside it that hold part of its content."""
    beside = [path.with_name(f"{path.name}-wal")]  # a GeoPackage that is open in an editor
    if path.suffix.lower() == ".shp":
        beside = [
            path.with_suffix(case(one)) for one in SHAPEFILE_SIDECARS for case in (str.lower, str.upper)
        ]
    return [path, *(file for file in beside if file.is_file())]


def _read_file(path: Path, reading: Reading) -> Ways:
    name = path.name.lower()
    if name.endswith(GRAPHML_ENDINGS):
        from roadnets.readers.graphs import read_graphml

        return _read_object(read_graphml(path), reading)
    if name.endswith(LAYER_ENDINGS):
        from roadnets.readers.layers import read_layer_file

        return _read_object(read_layer_file(path, reading.layer), reading)
    from roadnets.readers.osm import read_osm

    return read_osm(
        path, next(form for end, form in OSM_FORMATS.items() if name.endswith(end)), reading.profile
    )


def _load_object(source: Any, reading: Reading) -> Network:
    return source if isinstance(source, Network) else build(_read_object(source, reading), reading.profile)


def _read_object(source: Any, reading: Reading) -> Ways:
    # Told apart by what they have, so that neither library is imported for the other's sake.
    if hasattr(source, "is_multigraph"):
        from roadnets.readers.graphs import read_graph

        return read_graph(source, reading.profile, reading.id_column, reading.crs)
    if getattr(source, "active_geometry_name", None):
        from roadnets.readers.layers import read_layer

        return read_layer(source, reading.profile, reading.id_column, reading.crs)
    raise InputError(
        "not a map. Give a path, a bundled map's name, a networkx graph or a GeoDataFrame of lines."
    )
