"""Ask Nominatim for a place and Overpass for its roads, by way of osmnx and under its settings."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import osmium
import osmnx
import pyproj
import requests
import shapely

# osmnx's public calls give graphs, which hold no turn restrictions. These two take a query of our own.
from osmnx._overpass import _make_overpass_polygon_coord_strs, _overpass_request

from roadnets.errors import InputError
from roadnets.extent import frame_around, project_within_reach
from roadnets.tags import CLASS_OF_HIGHWAY

MAX_AREA_KM2 = 50_000
MARGIN_M = 500.0  # around a place, so that drives along its border stay on the map
GREETING_TIMEOUT_S = 10
ALTERNATIVES = (
    "Load a map file instead (download.geofabrik.de has .osm.pbf), or a bundled map such as helsinki."
)

Elements = dict[tuple[str, int], dict[str, Any]]  # by type and id, since tiles overlap

_settings_lock = threading.Lock()


def fetch_roads(area: str | tuple[float, float, float, float], target: Path) -> None:
    """Write a PBF file of the area's roads, their nodes and their turn restrictions."""
    try:
        with _without_osmnx_cache():
            outline = _outline_of_place(area) if isinstance(area, str) else _outline_of_box(*area)
            elements = _fetch_elements(outline)
    except InputError:
        raise
    except requests.RequestException:
        raise InputError(
            f"OpenStreetMap's servers cannot be reached, and no copy is kept. {ALTERNATIVES}"
        ) from None
    except (ValueError, KeyError) as error:
        reason = " ".join(str(error).split())[:120]
        raise InputError(f"the server sent no roads ({reason}). Try later. {ALTERNATIVES}") from None
    _write(elements, target)


@contextmanager
def _without_osmnx_cache() -> Iterator[None]:
    """osmnx would keep a second copy, in a folder that it makes in the working directory."""
    with _settings_lock:
        users_choice, osmnx.settings.use_cache = osmnx.settings.use_cache, False
        try:
            yield
        finally:
            osmnx.settings.use_cache = users_choice


def _outline_of_place(place: str) -> Any:
    try:
        outline = osmnx.geocode_to_gdf(place).union_all()
    except (TypeError, osmnx._errors.InsufficientResponseError):
        raise InputError("no place of that name has an outline. Add its country, or give a bbox.") from None
    _check_size(outline)
    in_metres, crs = osmnx.projection.project_geometry(outline)
    widened = in_metres.buffer(MARGIN_M).simplify(MARGIN_M / 5)
    return osmnx.projection.project_geometry(widened, crs=crs, to_latlong=True)[0]


def _outline_of_box(west: float, south: float, east: float, north: float) -> Any:
    spans = [(west, east)] if west < east else [(west, 180.0), (-180.0, east)]
    outline = shapely.MultiPolygon([shapely.box(left, south, right, north) for left, right in spans])
    _check_size(outline)
    return outline


def _check_size(outline: Any) -> None:
    outline = outline.segmentize(1.0)
    lonlat = shapely.get_coordinates(outline)
    project_within_reach(frame_around(lonlat), lonlat)
    earth = pyproj.Geod(ellps="WGS84")
    km2 = sum(abs(earth.geometry_area_perimeter(part)[0]) for part in shapely.get_parts(outline)) / 1e6
    if km2 > MAX_AREA_KM2:
        raise InputError(
            f"it covers {km2:,.0f} km², and the limit to download is {MAX_AREA_KM2:,}. {ALTERNATIVES}"
        )


def _fetch_elements(outline: Any) -> Elements:
    settings = osmnx.settings
    # With no connection, osmnx would wait a minute before it gave up.
    headers = {"User-Agent": settings.http_user_agent}
    greeting: dict[str, Any] = {"timeout": GREETING_TIMEOUT_S, "headers": headers}
    requests.get(f"{settings.overpass_url.rstrip('/')}/status", **(greeting | settings.requests_kwargs))
    elements: Elements = {}
    for part in shapely.get_parts(outline):
        for tile in _make_overpass_polygon_coord_strs(part):
            query = (
                f"[out:json][timeout:{settings.requests_timeout:.0f}];"
                f'way["highway"~"^({"|".join(CLASS_OF_HIGHWAY)})$"](poly:"{tile}")->.roads;'
                '(.roads;node(w.roads);relation(bw.roads)["type"~"^restriction"];);out;'
            )
            reply = _overpass_request(OrderedDict(data=query))
            if "remark" in reply:  # how Overpass says that it stopped half way
                raise ValueError(reply["remark"])
            elements |= {(one["type"], one["id"]): one for one in reply["elements"]}
    return elements


def _write(elements: Elements, target: Path) -> None:
    new = osmium.osm.mutable
    with osmium.SimpleWriter(target) as writer:
        for (kind, number), one in elements.items():
            tags = one.get("tags", {})
            if kind == "node":
                writer.add_node(new.Node(id=number, location=(one["lon"], one["lat"]), tags=tags))
            elif kind == "way":
                writer.add_way(new.Way(id=number, nodes=one["nodes"], tags=tags))
            elif kind == "relation":
                members = [(member["type"][0], member["ref"], member["role"]) for member in one["members"]]
                writer.add_relation(new.Relation(id=number, members=members, tags=tags))
