"""The part of a network that a picture may need."""

import numpy as np

from mapmatch.plots.geometry import Box, Lines
from mapmatch.plots.scene import ROAD, Basemap
from roadnets.arrays import Bools, Floats
from roadnets.network import Network

MOST_ROADS = 120_000
CELL_M = 500.0


def basemap_of(network: Network, fixes: Floats | None = None) -> Basemap:
    """The roads around some (n, 2) fixes, or all of them."""
    lines = Lines(network.point_xy, network.road_first_point, np.arange(network.road_count))
    whole, keep = Box.around(lines.xy), np.ones(network.road_count, bool)
    if fixes is not None and whole is not None:
        fixes = fixes[whole.grown(CELL_M).holds(fixes)]
        if box := Box.around(fixes):
            keep = lines.near(box.shaped(1.0).grown(0.35 * box.span + CELL_M))
    wanted = np.count_nonzero(keep)
    if wanted > MOST_ROADS:
        beside = np.zeros_like(keep) if fixes is None else _beside(lines, fixes)
        per_class = np.bincount(network.road_class[keep & ~beside], minlength=1)
        classes = np.count_nonzero(np.cumsum(per_class) <= max(MOST_ROADS, per_class[0]))
        keep &= beside | (network.road_class < classes)
    roads = np.zeros(np.count_nonzero(keep), ROAD)
    roads["class"], roads["tunnel"] = network.road_class[keep], network.road_tunnel[keep]
    names, roads["name"] = np.unique(network.road_name[keep], return_inverse=True)
    kept = lines.only(keep)
    return Basemap(
        lines=Lines(kept.xy.astype(np.float32), kept.first_point, np.arange(len(roads), dtype=np.int32)),
        roads=roads,
        names=[network.names[name] for name in names],
        credit=network.credit,
        left_out=int(wanted - len(roads)),
    )


def _beside(lines: Lines, fixes: Floats) -> Bools:
    """The roads with a point in, or next to, a cell that has a fix."""
    stride = 1 << 20

    def cells(xy: Floats) -> np.ndarray:
        return np.floor(xy / CELL_M).astype(np.int64) @ [stride, 1]

    around = np.add.outer([-stride, 0, stride], [-1, 0, 1]).ravel()
    near = np.isin(cells(lines.xy), np.add.outer(np.unique(cells(fixes)), around))
    return np.logical_or.reduceat(near, lines.first_point[:-1])
