"""A network as the objects of other libraries. `roadnets.load` reads the graph and the table back."""

from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from roadnets.arrays import Ints
from roadnets.network import Network, RoadClass
from roadnets.tags import PROFILES

if TYPE_CHECKING:
    import geopandas
    import networkx


def to_shapely(network: Network, *, metres: bool = False) -> np.ndarray:
    """One LineString for each road, in longitude and latitude or in the metres of `network.frame`."""
    roads = np.arange(network.road_count).repeat(np.diff(network.road_first_point))
    return shapely.linestrings(network.point_xy if metres else network.point_lonlat, indices=roads)


def to_geodataframe(network: Network) -> "geopandas.GeoDataFrame":
    """One row for each road, in longitude and latitude. A one-way road is drawn as it is driven."""
    import geopandas

    forward, backward = network.edge_allowed.reshape(-1, 2).T
    edges = 2 * np.arange(network.road_count) + (backward & ~forward)
    return geopandas.GeoDataFrame({"way_id": network.way_ids(edges)} | _attributes(network, edges), crs=4326)


def to_networkx(network: Network) -> "networkx.MultiDiGraph":
    """The allowed edges, in osmnx's form, each keyed by its edge number. A graph holds no turn bans."""
    import networkx

    graph = networkx.MultiDiGraph(crs="epsg:4326", simplified=True, credit=network.credit)
    node_point = np.empty(len(network.node_id), np.intp)
    node_point[network.edge_start_node] = network.edge_start_point()
    places, signals = network.point_lonlat[node_point].tolist(), network.point_signal[node_point]
    counts = np.bincount(network.edge_start_node).tolist()
    for node, (x, y), count, signal in zip(network.node_id.tolist(), places, counts, signals, strict=True):
        graph.add_node(
            node, x=x, y=y, street_count=count, **({"highway": "traffic_signals"} if signal else {})
        )

    edges = np.flatnonzero(network.edge_allowed)
    id_key = "way_id" if network.way_labels else "osmid"
    columns = {id_key: network.way_ids(edges), "reversed": edges % 2 == 1} | _attributes(network, edges)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    attributes = ({key: v for key, v in zip(columns, row, strict=True) if v is not None} for row in rows)
    starts, ends = (network.node_id[network.edge_start_node[these]].tolist() for these in (edges, edges ^ 1))
    graph.add_edges_from(zip(starts, ends, edges.tolist(), attributes, strict=True))
    return graph


def _attributes(network: Network, edges: Ints) -> dict[str, Any]:
    """Under OpenStreetMap's names, with None for what it would leave out."""
    roads = edges >> 1
    shapes = to_shapely(network)[roads]
    shapes[edges % 2 == 1] = shapely.reverse(shapes[edges % 2 == 1])
    highways = np.array([[kind.name.lower(), f"{kind.name.lower()}_link"] for kind in RoadClass], object)
    if network.profile == "car":
        highways[RoadClass.PATH] = "pedestrian"  # wide enough for a car, which a "path" is not
    yes_or_none = np.array([None, "yes"])
    return {
        "name": np.array([None, *network.names[1:]], object)[network.road_name[roads]],
        "highway": highways[network.road_class[roads], network.road_link[roads].astype(int)],
        "oneway": ~network.edge_allowed[edges ^ 1],
        "length": network.road_length[roads],
        "speed_kph": (network.road_speed[roads] * 3.6).round(6),
        "tunnel": yes_or_none[network.road_tunnel[roads].astype(int)],
        "bridge": yes_or_none[network.road_bridge[roads].astype(int)],
        "layer": network.road_layer[roads],
        PROFILES[network.profile].modes[0]: np.array(["yes", "no"])[
            network.road_restricted[roads].astype(int)
        ],
        "geometry": shapes,
    }
