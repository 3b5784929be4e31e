"""OpenStreetMap files: PBF, and XML that may be compressed."""

from array import array
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import osmium

from roadnets.arrays import Floats
from roadnets.errors import InputError
from roadnets.extent import frame_around, project_within_reach
from roadnets.tags import CLASS_OF_HIGHWAY, WAY_KEYS, restriction_kind, way_traits
from roadnets.ways import OSM_CREDIT, TRAITS, Restriction, Traits, Ways

UNITS_PER_DEGREE = 1e7
NO_COORDINATE = 2**31 - 1
WAYS_BEFORE_FIRST_EXTENT_CHECK = 50_000


def read_osm(path: Path, file_format: str, profile: str) -> Ways:
    """`file_format` is osmium's name for it, such as "pbf" or "osm.gz"."""
    try:
        # An absolute path, because osmium would fetch a name that looks like a URL.
        return _read(osmium.io.File(str(path.absolute()), file_format), profile)
    except InputError:
        raise
    except (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError) as error:
        raise InputError(
            f"not a readable OpenStreetMap file ({error}). Was its download cut short?"
        ) from None


def _read(file: osmium.io.File, profile: str) -> Ways:
    # Nodes have a pass of their own, because a file need not list them before its ways.
    locator = osmium.NodeLocationsForWays(osmium.index.create_map("flex_mem"))
    locator.ignore_errors()
    signals = osmium.filter.TagFilter(("highway", "traffic_signals"), ("crossing", "traffic_signals"))
    signal_nodes = [node.id for node in _objects(file, osmium.osm.NODE, locator, signals)]

    highways = osmium.filter.TagFilter(*(("highway", value) for value in CLASS_OF_HIGHWAY))
    highways.enable_for(osmium.osm.WAY)
    typed = osmium.filter.KeyFilter("type")
    typed.enable_for(osmium.osm.RELATION)
    collected, restrictions = _WayCollector(profile), []
    for one in _objects(file, osmium.osm.WAY | osmium.osm.RELATION, highways, typed, locator):
        if one.is_way():
            collected.add(one)
        elif one.tags["type"].startswith("restriction"):
            restrictions += _restrictions_of(one, profile)

    point_node, lonlat = np.asarray(collected.nodes)[::3].copy(), collected.lonlat()
    if (unsaved := point_node < 0).any():
        lonlat[unsaved] = _locate_negative(file, point_node[unsaved].tolist())
    return Ways(
        way_id=np.array(collected.ids, np.int64),
        name=collected.names,
        traits=np.array(collected.traits, TRAITS),
        point_count=np.array(collected.point_counts, np.int64),
        point_node=point_node,
        points=lonlat,
        signal_nodes=np.array(signal_nodes, np.int64),
        restrictions=restrictions,
        credit=OSM_CREDIT,
    )


def _objects(file: osmium.io.File, entities: Any, *handlers: Any) -> Iterator[Any]:
    with osmium.io.Reader(file, entities) as reader:
        yield from osmium.OsmFileIterator(reader, *handlers)


class _WayCollector:
    def __init__(self, profile: str) -> None:
        self.ids: list[int] = []
        self.names: list[str] = []
        self.traits: list[Traits] = []
        self.point_counts: list[int] = []
        self.nodes = array("q")  # id, x, y
        self._seen: set[tuple[int, int]] = set()
        self._next_extent_check = WAYS_BEFORE_FIRST_EXTENT_CHECK
        self._keys = frozenset(WAY_KEYS)
        self._traits_of = cache(lambda tags: way_traits(dict(tags), profile))

    def add(self, way: osmium.osm.Way) -> None:
        tags, nodes = way.tags, way.nodes
        listed = islice(tags, len(tags))  # running off the end costs a C++ exception
        traits = self._traits_of(tuple([tag for tag in listed if tag[0] in self._keys]))
        if traits is None or way.deleted or (count := len(nodes)) < 2:
            return
        if (identity := (way.id, nodes[0].ref)) in self._seen:  # extracts joined end to end repeat ways
            return
        self._seen.add(identity)
        self.ids.append(way.id)
        self.names.append(tags.get("name") or tags.get("ref") or "")
        self.traits.append(traits)
        self.point_counts.append(count)
        for node in map(nodes.__getitem__, range(count)):
            place = node.location
            self.nodes.fromlist([node.ref, place.x, place.y])
        if len(self.ids) == self._next_extent_check:  # refuse a continent before reading all of it
            self._next_extent_check *= 4
            lonlat = self.lonlat()
            project_within_reach(frame_around(lonlat), lonlat)

    def lonlat(self) -> Floats:
        units = np.asarray(self.nodes).reshape(-1, 3)[:, 1:]
        return np.where(units == NO_COORDINATE, np.nan, units / UNITS_PER_DEGREE)


def _locate_negative(file: osmium.io.File, ids: list[int]) -> list[tuple[float, float]]:
    """Editors give new nodes negative ids, which osmium's index cannot hold."""
    nodes = (node for node in _objects(file, osmium.osm.NODE) if node.id < 0 and node.location.valid())
    places = {node.id: (node.lon, node.lat) for node in nodes}
    return [places.get(one, (np.nan, np.nan)) for one in ids]


def _restrictions_of(relation: osmium.osm.Relation, profile: str) -> list[Restriction]:
    """Nothing for a restriction through a way: it binds a chain of turns, none of which is banned alone."""
    kind = restriction_kind(dict(relation.tags), profile)
    members = [(member.role, member.type, member.ref) for member in relation.members]
    entries, vias, exits = ([one[1:] for one in members if one[0] == role] for role in ("from", "via", "to"))
    if (
        kind is None
        or relation.deleted
        or [form for form, _ in vias] != ["n"]
        or any(form != "w" for form, _ in entries + exits)
        or (len(entries) > 1 and kind != "no_entry")
        or (len(exits) > 1 and kind != "no_exit")
    ):
        return []
    only, u_turn = kind.startswith("only_"), kind.endswith("u_turn")
    return [Restriction(entry, vias[0][1], to, only, u_turn) for _, entry in entries for _, to in exits]
