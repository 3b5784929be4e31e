"""Roads from OpenStreetMap's servers. This is the only module that touches the network."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from roadnets.errors import InputError
from roadnets.folders import cache_folder
from roadnets.loading import load
from roadnets.network import Network
from roadnets.storage import whole_file
from roadnets.tags import check_profile

Box = tuple[float, float, float, float]


def download(
    place: str | None = None,
    *,
    bbox: Sequence[float] | None = None,
    profile: str = "car",
    refresh: bool = False,
) -> Network:
    """The roads of a named place, or of a box (west, south, east, north) in degrees.

    They are fetched through osmnx once, for all profiles, and kept for use offline until `refresh`.
    """
    check_profile(profile)
    area = _checked_area(place, bbox)
    key = hashlib.sha256(repr(area).casefold().encode()).hexdigest()[:32]
    kept = cache_folder("downloads") / f"{key}.osm.pbf"
    if not refresh:
        with suppress(InputError):  # not there, or damaged
            return load(kept, profile=profile)

    from roadnets.overpass import fetch_roads

    with tempfile.TemporaryDirectory() as folder:
        fetched = Path(folder, "roads.osm.pbf")
        try:
            fetch_roads(area, fetched)
            network = load(fetched, profile=profile)
        except InputError as error:
            raise InputError(f"{area!r}: {str(error).removeprefix(f'{fetched}: ')}") from None
        with suppress(OSError):
            kept.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(kept) as partial:
                shutil.copyfile(fetched, partial)
    return network


def _checked_area(place: str | None, bbox: Sequence[float] | None) -> str | Box:
    if place is not None and place.strip() and bbox is None:
        return " ".join(place.split())
    if place is not None or bbox is None:
        raise InputError("Give either a place name or a bbox.")
    with suppress(TypeError, ValueError):
        west, south, east, north = (round(float(side), 6) for side in bbox)
        if max(abs(west), abs(east)) <= 180 and west != east and -90 <= south < north <= 90:
            return west, south, east, north
    raise InputError(f"bbox must be west, south, east and north, in degrees, not {bbox}.")
