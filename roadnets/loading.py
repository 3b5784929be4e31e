"""`load`: from whatever names or holds a map to a Network."""

import difflib
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roadnets import maps, storage
from roadnets.building import build
from roadnets.cache import cached
from roadnets.errors import InputError
from roadnets.network import Network
from roadnets.tags import check_profile
from roadnets.ways import OSM_CREDIT

if TYPE_CHECKING:
    from roadnets.network_settings import NetworkSettings

OSM_FORMATS = {".pbf": "pbf", ".osm": "osm", ".osm.gz": "osm.gz", ".osm.bz2": "osm.bz2"}


def load(source: Any, *, profile: str = "car") -> Network:
    """The roads of a bundled map or a file."""
    check_profile(profile)
    if isinstance(source, Network):
        return source
    if isinstance(source, str) and source in maps.GENERATED:
        return _generate(source, profile, {})
    path = maps.extract_path(source) if source in maps.EXTRACTS else Path(source).expanduser()
    try:
        return _load_file(path, profile)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def load_described(settings: "NetworkSettings", folder: str | os.PathLike[str]) -> Network:
    source = settings.source or ""
    if source in maps.GENERATED:
        return _generate(source, settings.profile, getattr(settings, source.replace("-", "_")).model_dump())
    return load(
        source if source in maps.EXTRACTS else Path(folder, Path(source).expanduser()),
        profile=settings.profile,
    )


def _generate(name: str, profile: str, sizes: dict[str, Any]) -> Network:
    from roadnets import generators

    return replace(getattr(generators, name.replace("-", "_"))(**sizes), profile=profile)


def _load_file(path: Path, profile: str) -> Network:
    if not path.exists():
        close = difflib.get_close_matches(path.name.lower(), maps.bundled_maps(), n=1)
        hint = (
            f"Did you mean {close[0]!r}?"
            if close
            else f"The bundled maps are {', '.join(maps.bundled_maps())}."
        )
        raise InputError(f"no such file or bundled map. {hint}")
    if path.suffix == storage.SUFFIX:
        return storage.open_saved(path)
    file_format = next(form for ending, form in OSM_FORMATS.items() if path.name.lower().endswith(ending))

    def compile_network() -> Network:
        from roadnets.readers.osm import read_osm

        return build(read_osm(path, file_format, profile), credit=OSM_CREDIT, profile=profile)

    return cached([path], profile, compile_network)
