"""What every map has: roads, street names, a scale bar and the credit."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.offsetbox import AnchoredOffsetbox, AuxTransformBox, TextArea, VPacker
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.transforms import Bbox, blended_transform_factory

from mapmatch.plots import palette
from mapmatch.plots.geometry import Box, Lines
from mapmatch.plots.scene import Basemap
from mapmatch.plots.style import SMALL_SIZE, axes_or_new, can_draw, inches_of, literal
from roadnets.arrays import Floats

# Past this many points, a layer of an SVG or a PDF becomes an image.
MOST_VECTOR_POINTS = 30_000
_LINES_IN_A_PATH = 2_000
_PLATE: dict[str, Any] = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85}


def plot_roads(network: Any, ax: Axes | None = None) -> Axes:
    """A network's roads, in its own metres."""
    from mapmatch.plots.basemap import basemap_of

    ax, basemap = axes_or_new(ax, 7.0, 7.0), basemap_of(network)
    box = Box.around(basemap.lines.xy) or Box(0.0, 0.0, 1.0, 1.0)
    draw_basemap(ax, basemap, box.grown(0.03 * box.span))
    return ax


def draw_basemap(ax: Axes, basemap: Basemap, box: Box, credit: bool = True) -> float:
    """Show at least `box`. Returns the metres that a point of type covers."""
    width, height = inches_of(ax)
    view = box.shaped(width / height, least_span=100.0)
    ax.set(xlim=(view.west, view.east), ylim=(view.south, view.north), xticks=[], yticks=[])
    ax.set(aspect="equal", facecolor=palette.LAND)
    ax.spines[:].set(visible=True, color=palette.MAIN_ROAD, linewidth=0.8)
    metres_per_point = view.width / (72 * width)
    _draw_roads(ax, basemap, view, float(np.clip(4.0 / metres_per_point**0.85, 0.3, 4.2)))
    ax.add_artist(ScaleBar(ax))
    if credit and basemap.credit:
        ax.annotate(
            literal(basemap.credit, 90), (1, 0), (-4, 4), "axes fraction", "offset points",
            ha="right", va="bottom", fontsize=SMALL_SIZE - 1, color=palette.MUTED, zorder=20,
            bbox={"pad": 2, **_PLATE}, in_layout=False,
        )  # fmt: skip
    return metres_per_point


def view_of(ax: Axes) -> Box:
    return Box(*map(float, ax.viewLim.extents))


def draw_lines(ax: Axes, lines: Lines, colour: str, width: float, zorder: float, **style: Any) -> None:
    """A few long paths draw many times faster than one for each line."""
    if not len(lines.owner):
        return
    codes = np.full(len(lines.xy), Path.LINETO, np.uint8)
    codes[lines.first_point[:-1]] = Path.MOVETO
    cuts = lines.first_point[_LINES_IN_A_PATH:-1:_LINES_IN_A_PATH]
    paths = [Path(*part) for part in zip(np.split(lines.xy, cuts), np.split(codes, cuts), strict=True)]
    style = {"capstyle": "round", "joinstyle": "round", "snap": False, **style}
    layer = PathCollection(paths, facecolors="none", edgecolors=colour, linewidths=width, **style)
    layer.set(zorder=zorder, rasterized=len(lines.xy) > MOST_VECTOR_POINTS, in_layout=False)
    ax.add_collection(layer, autolim=False)


def _draw_roads(ax: Axes, basemap: Basemap, view: Box, width: float) -> None:
    near = basemap.lines.near(view.grown(0.1 * view.span))
    widths, tunnel = palette.ROAD_WIDTHS[basemap.roads["class"]], basemap.roads["tunnel"]
    for relative in np.unique(widths[near]):
        chosen = near & (widths == relative)
        colour = palette.MAIN_ROAD if relative > 1.5 else palette.ROAD
        draw_lines(ax, basemap.lines.only(chosen & ~tunnel), colour, width * relative, 1)
        dashes = {"linestyles": [(0, (1.6, 1.0))], "capstyle": "butt"}
        draw_lines(ax, basemap.lines.only(chosen & tunnel), colour, width * relative, 0.9, **dashes)


def name_streets(ax: Axes, basemap: Basemap, avoid: Floats, metres_per_point: float, most: int = 4) -> None:
    """Write names along the longest straight stretches that are clear of the points to avoid."""
    view, size = view_of(ax), SMALL_SIZE - 1
    # Clear of the scale bar below, and of a panel's letter above.
    inner = Box(*(view + metres_per_point * np.array([8, 32, -8, -24])))
    lines = basemap.lines.only(basemap.lines.near(view))
    starts = lines.step_starts()
    names = basemap.roads["name"][lines.owner.repeat(np.diff(lines.first_point) - 1)]
    steps = lines.xy[starts + 1] - lines.xy[starts]
    lengths, written = np.hypot(*steps.T), set[str]()
    for step in np.argsort(-lengths)[:150]:
        name = basemap.names[names[step]]
        if not name or name in written or not lengths[step] or not can_draw(name) or len(written) == most:
            continue
        along = steps[step] / lengths[step] * (1 if steps[step, 0] >= 0 else -1)
        letters = np.outer(np.linspace(-0.31, 0.31, 15), along) * len(name) * size * metres_per_point
        for share in 0.5, 0.3, 0.7, 0.1, 0.9:
            centre = lines.xy[starts[step]] + share * steps[step]
            clearance = np.abs((centre + letters)[:, None] - avoid).max(axis=2).min(initial=np.inf)
            if inner.holds(centre + letters).all() and clearance > 9 * metres_per_point:
                ax.text(
                    centre[0], centre[1], literal(name), rotation=np.angle(complex(*along), deg=True),
                    ha="center", va="center", rotation_mode="anchor", fontsize=size, color=palette.FIX,
                    zorder=1.5, clip_on=True, in_layout=False,
                )  # fmt: skip
                written.add(name)
                avoid = np.concatenate([avoid, centre + letters])
                break


class ScaleBar(AnchoredOffsetbox):
    """A bar of a round length, chosen as it is drawn so that it suits any later zoom."""

    def __init__(self, ax: Axes) -> None:
        self.bar = Rectangle((0, 0), 1, 0.035, facecolor=palette.INK, edgecolor="none")
        self.caption = TextArea("", textprops={"fontsize": SMALL_SIZE, "color": palette.INK})
        holder = AuxTransformBox(blended_transform_factory(ax.transData, ax.figure.dpi_scale_trans))
        holder.add_artist(self.bar)
        stack = VPacker(children=[self.caption, holder], align="center", pad=0, sep=2)
        super().__init__("lower left", pad=0.3, borderpad=0.3, child=stack, zorder=20, in_layout=False)
        self.patch.set(**_PLATE)
        self._limits: Bbox = ax.viewLim

    def draw(self, renderer: RendererBase) -> None:
        longest = abs(self._limits.width) / 4
        power = 10.0 ** math.floor(math.log10(longest))
        metres = max(factor * power for factor in (1, 2, 5) if factor == 1 or factor * power <= longest)
        self.bar.set_width(metres)
        self.caption.set_text(f"{metres:g} m" if metres < 1000 else f"{metres / 1000:g} km")
        super().draw(renderer)
