"""Undo what graphs do to a way: store it once for each direction, and cut it at every point."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from roadnets.arrays import Ints
from roadnets.ways import Ways, boundaries, ranges

SAME_PLACE_DEGREES = 1e-8


def find_opposites(ways: Ways) -> Ints:
    """(pairs, 2): a way, and a later one of the same kind that runs back along it between the same nodes."""
    first = boundaries(ways.point_count)
    places = np.rint(np.nan_to_num(ways.points) / SAME_PLACE_DEGREES).astype(np.int64)
    starts, ends = ways.point_node[first[:-1]].tolist(), ways.point_node[first[1:] - 1].tolist()
    kinds = ways.traits[["road_class", "link", "tunnel", "bridge", "layer", "restricted"]].tolist()
    waiting, pairs = defaultdict[tuple, list[int]](list), []
    for way, (start, end, kind) in enumerate(zip(starts, ends, kinds, strict=True)):
        shape = places[first[way] : first[way + 1]]
        if earlier := waiting.get((end, start, kind, shape[::-1].tobytes())):
            pairs.append((earlier.pop(), way))
        else:
            waiting[start, end, kind, shape.tobytes()].append(way)
    return np.array(pairs, np.intp).reshape(-1, 2)


def merge_opposites(ways: Ways, pairs: Ints) -> Ways:
    """One way for each pair, with the id of each direction."""
    kept, dropped = pairs.T
    traits, back_way_id = ways.traits.copy(), ways.way_id.copy()
    back_way_id[kept] = ways.way_id[dropped]
    traits["forward"][kept] |= traits["backward"][dropped]
    traits["backward"][kept] |= traits["forward"][dropped]
    traits["speed"][kept] = traits["speed"][pairs].max(axis=1)
    merged = replace(ways, traits=traits, back_way_id=back_way_id)
    return _select(merged, np.delete(np.arange(len(traits)), dropped))


def join_pieces(ways: Ways) -> Ways:
    """Chain the ways that follow each other and differ in nothing. The builder cuts them at junctions."""
    first = boundaries(ways.point_count)
    starts, ends = ways.point_node[first[:-1]].tolist(), ways.point_node[first[1:] - 1].tolist()
    kinds = list(
        zip(ways.way_id.tolist(), ways.back_ids.tolist(), ways.name, ways.traits.tolist(), strict=True)
    )
    starting = {key: way for way, key in enumerate(zip(starts, kinds, strict=True))}
    following = [starting.pop(key, -1) for key in zip(ends, kinds, strict=True)]
    heads = sorted(set(range(len(kinds))) - set(following))
    order: list[int] = []
    chain_starts, placed = [], set()
    for way in [*heads, *range(len(kinds))]:  # what no head leads to is a ring
        if way not in placed:
            chain_starts.append(len(order))
        while way >= 0 and way not in placed:
            order.append(way)
            placed.add(way)
            way = following[way]
    pieces = _select(ways, np.array(order, np.intp))
    return replace(
        _select(pieces, np.array(chain_starts, np.intp)),
        point_count=np.diff(boundaries(pieces.point_count)[[*chain_starts, len(order)]]),
        point_node=pieces.point_node,
        points=pieces.points,
    )


def _select(ways: Ways, chosen: Ints) -> Ways:
    points = ranges(boundaries(ways.point_count)[chosen], ways.point_count[chosen])
    return replace(
        ways,
        way_id=ways.way_id[chosen],
        back_way_id=ways.back_ids[chosen],
        name=[ways.name[way] for way in chosen.tolist()],
        traits=ways.traits[chosen],
        point_count=ways.point_count[chosen],
        point_node=ways.point_node[points],
        points=ways.points[points],
    )
