"""Where lines that carry no node ids meet. Crossing is not meeting."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from roadnets.arrays import Floats, Ints
from roadnets.extent import frame_around, project_within_reach
from roadnets.network import end_points
from roadnets.ways import Ways, boundaries, place_ids

SNAP_M = 0.1


def join_lines(ways: Ways, only_at_ends: bool) -> Ways:
    """Fill in `point_node`. Lines meet at a vertex shared on one level, and where one ends on another."""
    xy = project_within_reach(frame_around(ways.points), ways.points)
    ends = end_points(boundaries(ways.point_count))
    others = ends if only_at_ends else np.arange(len(xy))
    place = place_ids(xy)
    distinct = ends[np.unique(place[ends], return_index=True)[1]]
    near = KDTree(xy[distinct]).sparse_distance_matrix(KDTree(xy[others]), SNAP_M, output_type="ndarray")
    pairs = [(distinct[near["i"]], others[near["j"]])]
    if not only_at_ends:
        pairs.append(_shared_vertices(place, _levels(ways).repeat(ways.point_count)))
    left, right = np.concatenate(pairs, axis=1)
    _, node = connected_components(coo_array((np.ones(len(left), bool), (left, right)), (len(xy),) * 2))
    ways = replace(ways, point_node=node.astype(np.int64))
    return ways if only_at_ends else _attach_loose_ends(ways, xy, ends)


def _levels(ways: Ways) -> Ints:
    traits = ways.traits
    return np.where(
        traits["layer"] != 0, traits["layer"], traits["bridge"].astype(np.int8) - traits["tunnel"]
    )


def _shared_vertices(place: Ints, level: Ints) -> tuple[Ints, Ints]:
    order = np.lexsort((level, place))
    same = (np.diff(place[order]) == 0) & (np.diff(level[order]) == 0)
    return order[:-1][same], order[1:][same]


def _attach_loose_ends(ways: Ways, xy: Floats, ends: Ints) -> Ways:
    """Give a line a vertex where another one ends on it, as side streets drawn by hand do."""
    point_way = np.arange(len(ways.point_count)).repeat(ways.point_count)
    _, first_end, inverse = np.unique(ways.point_node[ends], return_index=True, return_inverse=True)
    # An end is loose if it leads nowhere, or only back along its own opposite.
    neighbours = ends + np.tile([1, -1], len(ends) // 2)
    spread = np.bincount(inverse, np.hypot(*(xy[neighbours] - xy[neighbours[first_end]][inverse]).T))
    alone = np.bincount(ways.point_node)[ways.point_node[ends[first_end]]] == np.bincount(inverse)
    loose = ends[first_end[alone & (spread < SNAP_M)]]

    starts = np.flatnonzero(point_way[:-1] == point_way[1:])
    tree = shapely.STRtree(shapely.points(xy[loose]))
    found = [np.empty((2, 0), np.intp)]
    for batch in np.array_split(starts, 1 + len(starts) // 100_000):  # a segment takes 200 bytes in GEOS
        segments = shapely.linestrings(np.stack([xy[batch], xy[batch + 1]], axis=1))
        segment, end = tree.query(segments, predicate="dwithin", distance=SNAP_M)
        found.append(np.stack([batch[segment], loose[end]]))
    start, end = np.concatenate(found, axis=1)

    level, node = _levels(ways)[point_way], ways.point_node
    meets = (level[start] == level[end]) & (node[start] != node[end]) & (node[start + 1] != node[end])
    start, end = start[meets], end[meets]
    order = np.argsort(np.hypot(*(xy[end] - xy[start]).T), kind="stable")
    start, end = start[order], end[order]
    return replace(
        ways,
        point_count=ways.point_count + np.bincount(point_way[start], minlength=len(ways.point_count)),
        point_node=np.insert(node, start + 1, node[end]),
        points=np.insert(ways.points, start + 1, ways.points[end], axis=0),
    )
