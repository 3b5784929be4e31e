"""`track.png`: the whole map, and beside it close views of the worst places."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from mapmatch.plots import palette
from mapmatch.plots.geometry import Box
from mapmatch.plots.map_layers import view_of
from mapmatch.plots.scene import Run, Scene
from mapmatch.plots.style import LABEL_SIZE, SMALL_SIZE, literal, new_figure, set_title
from mapmatch.plots.track import LEGEND_ORDER, draw_place, draw_track, summary, whereabouts
from mapmatch.plots.trouble import Place, worst_places

# Inches.
MARGIN, GAP, HEADER, FOOTER, CAPTION, CLOSE = 0.2, 0.14, 0.5, 0.85, 0.3, 3.0
AROUND = np.array([2 * MARGIN, HEADER + CAPTION + FOOTER])


class Layout(NamedTuple):
    """Left, bottom, width and height, in inches from the corner of the panels."""

    overview: tuple[float, float, float, float]
    close_views: list[tuple[float, float, float, float]]


def track_sheet(run: Run, scene: Scene, trace: int | None = None) -> tuple[Figure, list[str]]:
    """The figure, and what it leaves out. Another matcher, if there is one, is shown at the same places."""
    scenes = [scene, *[other for other in run.scenes if other is not scene][:1]]
    places = _places(scenes, trace) if scene.placed[scene.rows_of(trace)].any() else []
    layout = _layout(scene.extent(trace), len(places), len(scenes))
    panels = np.array([layout.overview, *layout.close_views])
    width, height = (panels[:, :2] + panels[:, 2:] + AROUND).max(axis=0)
    figure = new_figure(width, height, arranged=False)
    panels = (panels + np.array([MARGIN, FOOTER, 0, 0])) / [width, height, width, height]
    overview, *close_views = (figure.add_axes(tuple(panel)) for panel in panels)

    drawn = draw_track(overview, scene, trace)
    set_title(overview, summary(scene, trace), LABEL_SIZE + 0.5)
    handles = {str(handle.get_label()): handle for handle in drawn.handles}
    views = [(letter, place, shown) for letter, place in zip("AB", places, strict=False) for shown in scenes]
    for ax, (letter, place, shown) in zip(close_views, views, strict=True):
        handles |= {str(handle.get_label()): handle for handle in draw_place(ax, shown, place).handles}
        caption = literal(shown.label, 32) if len(scenes) > 1 else whereabouts(scene, place)
        set_title(ax, caption, LABEL_SIZE + 0.5)
        _badge(ax, letter, (0.0, 1.0), "axes fraction", (13, -13))
        if shown is scene:
            _outline(overview, view_of(ax), letter)

    title = ": ".join(literal(part, 40) for part in (run.title, scene.label) if part)
    figure.text(MARGIN / width, 1 - 0.2 / height, title, va="top", size=14, weight="bold", color=palette.INK)
    if handles:
        ems = sum(0.53 * len(label) + 3.2 for label in handles)
        figure.legend(
            handles=[handles[label] for label in LEGEND_ORDER if label in handles], loc="upper left",
            bbox_to_anchor=(MARGIN / width, (FOOTER - 0.06) / height), ncols=len(handles), frameon=False,
            fontsize=min(LABEL_SIZE + 0.5, 72 * (width - 2 * MARGIN) / ems), borderaxespad=0,
            columnspacing=1.2, handlelength=1.4, handletextpad=0.5,
        )  # fmt: skip
    lead = []
    for letter, place, whose in zip("AB", places, (scene, scenes[-1]), strict=False):
        kind = "worst place" if scene.has_truth else "most doubtful place"
        kind = f"next {kind}" if letter == "B" and whose is scene else kind
        owner = f" of {literal(whose.label, 32)}" if len(scenes) > 1 else ""
        lead.append(f"{letter}: {kind}{owner} ({whereabouts(scene, place)}).")
    footnote = textwrap.fill(" ".join(lead + drawn.notes), int(width * 14.5))
    figure.text(MARGIN / width, 0.44 / height, footnote, va="top", size=SMALL_SIZE, color=palette.MUTED)
    return figure, drawn.notes


def _places(scenes: Sequence[Scene], trace: int | None) -> list[Place]:
    """The first scene's worst place, then the last one's worst that lies elsewhere."""
    first = worst_places(scenes[0], 1, trace)
    others = worst_places(scenes[-1], 2, trace) if first else []
    return first + [place for place in others if not first[0].box.holds(place.box.centre[None])[0]][:1]


def _layout(extent: Box, places: int, scenes: int) -> Layout:
    aspect, count = (extent.width + 50) / (extent.height + 50), places * scenes
    if not count:
        return Layout((0, 0, 10.0, float(np.clip(10.0 / aspect, 3.0, 7.5))), [])
    if aspect > 2.0:
        width = 11.5
        each = (width - GAP * (count - 1)) / count
        overview = (0.0, CLOSE + CAPTION + GAP, width, float(np.clip(width / aspect + 0.8, 2.4, 5.0)))
        return Layout(overview, [(i * (each + GAP), 0.0, each, CLOSE) for i in range(count)])
    columns = scenes if places > 1 else 1
    rows, height = count // columns, 2 * CLOSE + CAPTION + GAP
    width = float(np.clip(height * aspect, 4.8 if columns > 1 else 6.2, 7.5 if columns > 1 else 9.0))
    each_width = CLOSE if columns > 1 else 1.25 * CLOSE
    each_height = CLOSE if rows > 1 else height
    corners = [
        (width + GAP + column * (each_width + GAP), (rows - 1 - row) * (CLOSE + CAPTION + GAP))
        for row in range(rows)
        for column in range(columns)
    ]
    return Layout((0, 0, width, height), [(*corner, each_width, each_height) for corner in corners])


def _outline(ax: Axes, box: Box, letter: str) -> None:
    view = view_of(ax)
    box = box.shaped(box.width / box.height, least_span=view.span / 60)
    ax.add_artist(Rectangle(box[:2], box.width, box.height, fill=False, color=palette.INK, lw=1.1, zorder=12))
    # On the corner that faces the middle, so that it stays in the picture.
    east, north = box.centre < view.centre
    corner = np.clip([box.east if east else box.west, box.north if north else box.south], view[:2], view[2:])
    _badge(ax, letter, tuple(corner), "data", (6 if east else -6, 6 if north else -6))


def _badge(ax: Axes, letter: str, xy: tuple[float, float], coords: str, offset: tuple[int, int]) -> None:
    ax.annotate(
        letter, xy, offset, xycoords=coords, textcoords="offset points", ha="center", va="center",
        color="white", weight="bold", size=LABEL_SIZE - 0.5, zorder=21,
        bbox={"boxstyle": "circle,pad=0.22", "facecolor": palette.INK, "edgecolor": "white"},
    )  # fmt: skip
