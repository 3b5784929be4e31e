"""networkx graphs and GraphML files, as osmnx makes them or with as little as `x` and `y` on each node."""

import re
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np
import shapely

from roadnets.arrays import Floats, Ints
from roadnets.errors import InputError
from roadnets.readers.attributes import ID_KEYS, TRAIT_KEYS, name_of, texts_of, to_lonlat, traits_of
from roadnets.readers.tidying import find_opposites, join_pieces, merge_opposites
from roadnets.tags import YES
from roadnets.ways import OSM_CREDIT, TRAITS, Ways, boundaries, number_ids, ranges

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")


class Link(NamedTuple):
    start: Any
    end: Any
    id: Any
    attributes: dict[str, Any]


def read_graphml(path: Path) -> nx.Graph:
    try:
        return nx.read_graphml(path, edge_key_type=str, force_multigraph=True)
    except (ParseError, nx.NetworkXError, ValueError, LookupError, EOFError, zlib.error) as error:
        raise InputError(f"not a readable GraphML file ({error}). Save it again.") from None


def read_graph(graph: nx.Graph, profile: str, id_key: str | None, crs: Any) -> Ways:
    traits_for = cache(lambda values: traits_of(dict(values), profile))
    keys, links, traits = frozenset(TRAIT_KEYS), [], []
    for link in _links(graph, id_key):
        values = ((key, value) for key, value in link.attributes.items() if key in keys)
        if found := traits_for(tuple((key, tuple(v) if isinstance(v, list) else v) for key, v in values)):
            links.append(link)
            traits.append(found)

    node_id, _ = number_ids([_as_number(node) for node in graph])
    row = {node: i for i, node in enumerate(graph)}
    ends = np.array([(row[link.start], row[link.end]) for link in links], np.intp).reshape(-1, 2)
    points, counts = _shapes(links, _node_places(graph)[ends])
    first = boundaries(counts)
    point_node = node_id.min(initial=0) - 1 - np.arange(len(points))  # only the ends are shared
    point_node[first[:-1]], point_node[first[1:] - 1] = node_id[ends].T
    way_id, labels = number_ids([link.id for link in links])
    signal = ["traffic_signals" in (at.get("highway"), at.get("crossing")) for at in graph.nodes.values()]
    ways = Ways(
        way_id=way_id,
        way_labels=labels,
        name=[name_of(link.attributes) for link in links],
        traits=np.array(traits, TRAITS),
        point_count=counts,
        point_node=point_node,
        points=to_lonlat(points, crs or graph.graph.get("crs")),
        signal_nodes=node_id[np.array(signal, bool)],
        credit=graph.graph.get("credit", OSM_CREDIT if links and "osmid" in links[0].attributes else ""),
    )
    return join_pieces(merge_opposites(ways, find_opposites(ways)))


def _links(graph: nx.Graph, id_key: str | None) -> Iterator[Link]:
    """Each edge, with `oneway` set by the graph's own structure; osmnx's reversed copies come last."""
    edges = list(graph.edges(data=True))
    ids = _edge_ids(graph, [attributes for _, _, attributes in edges], id_key)
    directed = graph.is_directed()
    for i in sorted(range(len(edges)), key=lambda i: str(edges[i][2].get("reversed")) == "True"):
        start, end, attributes = edges[i]
        oneway = directed
        if not directed and "from" in attributes:  # osmnx notes the direction when it drops it
            oneway = str(attributes.get("oneway")).lower() in YES
            start, end = (start, end) if str(attributes["from"]) == str(start) else (end, start)
        yield Link(start, end, ids[i], attributes | {"oneway": "yes" if oneway else "no"})


def _edge_ids(graph: nx.Graph, edges: list[dict[str, Any]], id_key: str | None) -> list[Any]:
    if id_key is not None and not all(id_key in edge for edge in edges):
        raise InputError(f"id_column is {id_key!r}, but not every edge has that attribute.")
    id_key = id_key or next((key for key in ID_KEYS if all(key in edge for edge in edges)), None)
    if id_key == "osmid":  # a simplified edge may hold several ways, in no order
        return [_least_id(edge[id_key]) for edge in edges]
    if id_key is not None:
        return [edge[id_key] for edge in edges]
    keys = [key for _, _, key in graph.edges(keys=True)] if graph.is_multigraph() else []
    return keys if len(set(keys)) == len(edges) else list(range(1, len(edges) + 1))


def _least_id(osmid: Any) -> Any:
    if isinstance(osmid, int):
        return osmid
    return _as_number(min(texts_of(osmid), key=lambda text: (len(text), text), default=""))


def _as_number(value: Any) -> Any:
    """GraphML holds whole numbers as text."""
    return int(value) if isinstance(value, str) and WHOLE_NUMBER.fullmatch(value) else value


def _node_places(graph: nx.Graph) -> Floats:
    places = np.empty((len(graph), 2))
    for row, (node, at) in enumerate(graph.nodes.items()):
        try:
            places[row] = float(at.get("x", at.get("lon"))), float(at.get("y", at.get("lat")))
        except (TypeError, ValueError):
            raise InputError(f"node {node!r} has no place. Give every node an x and a y.") from None
    return places


def _shapes(links: list[Link], ends: Floats) -> tuple[Floats, Ints]:
    """The points of every link from its start to its end, and how many each has."""
    shapes = np.array([link.attributes.get("geometry") or None for link in links], object)
    written = np.array([isinstance(shape, str) for shape in shapes], bool)
    try:
        shapes[written] = shapely.from_wkt(shapes[written])
        straight = shapely.get_num_coordinates(shapes) < 2
    except (shapely.errors.GEOSException, TypeError) as error:
        raise InputError(f"an edge's geometry is not a line ({error}).") from None
    shapes[straight] = shapely.linestrings(ends[straight])
    points, counts = shapely.get_coordinates(shapes), shapely.get_num_coordinates(shapes)

    first = boundaries(counts)
    drawn_ends = np.stack([points[first[:-1]], points[first[1:] - 1]], axis=1)
    as_drawn, flipped = (np.abs(ends - drawn).sum(axis=(1, 2)) for drawn in (drawn_ends, drawn_ends[:, ::-1]))
    backward = np.flatnonzero(flipped < as_drawn)
    turned = ranges(first[backward], counts[backward])
    points[turned] = points[(first[backward] + first[backward + 1] - 1).repeat(counts[backward]) - turned]
    points[first[:-1]], points[first[1:] - 1] = ends[:, 0], ends[:, 1]
    return points, counts
