"""A drive as it unfolds: a still of any moment, or a GIF."""

from os import PathLike
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from PIL import Image

from mapmatch.plots import palette
from mapmatch.plots.geometry import Box, spread
from mapmatch.plots.map_layers import draw_basemap, draw_lines
from mapmatch.plots.recording import Source, scene_of
from mapmatch.plots.scene import Scene, lines_of
from mapmatch.plots.style import axes_or_new, legend_below, literal, new_figure, set_title
from mapmatch.plots.timelines import clock_of, draw_scores
from mapmatch.plots.track import (
    IGNORED,
    OUTAGE,
    RECKONED,
    REJECTED,
    ROUTE,
    TRUTH,
    WRONG,
    Mark,
    band,
    fix_mark,
)
from mapmatch.plots.trouble import chosen_trace, window, worst_places
from roadnets.arrays import Floats, Ints
from roadnets.errors import InputError

MOST_FIXES, MOST_FRAMES = 1_500, 120
FRAME_MS, LAST_FRAME_MS, GIF_DPI = 80, 1_500, 90
CAR = Mark("Matched position", "o", 11.0, palette.ROUTE, "white", 1.8, 11)


class _Playback:
    """A map of one trace, whose layers can be cut off at any fix."""

    def __init__(self, ax: Axes, scene: Scene, trace: int) -> None:
        self.scene, self.rows = scene, scene.rows_of(trace)
        numbers = np.flatnonzero(scene.due[self.rows])
        if not len(numbers):
            raise InputError(f"Trace {scene.trace_name(trace)!r} has no fix to show.")
        worst = next((place.fix for place in worst_places(scene, 1, trace)), self.rows.start)
        numbers += self.rows.start
        self.is_cut = len(numbers) > MOST_FIXES
        self.fixes = numbers[window(slice(0, len(numbers)), int(np.searchsorted(numbers, worst)), MOST_FIXES)]
        self.rows = slice(self.fixes[0], self.fixes[-1] + 1)
        fixes, places, whole = scene.fixes[self.fixes], scene.places[self.fixes], scene.extent(trace)
        box = (Box.around(places[whole.holds(places)]) if self.is_cut else None) or whole
        draw_basemap(ax, scene.basemap, box.grown(0.08 * box.span + 20))
        self.handles = []
        for (label, colour, width, zorder), lines in (TRUTH, scene.true_routes), (OUTAGE, scene.outages):
            if len((lines := lines_of(lines, trace)).owner):
                draw_lines(ax, lines.without_repeats(), colour, width, zorder)
                self.handles.append(band(label, colour, width))

        # Each layer's points, and the fix at which each of them appears.
        self._layers: dict[Line2D, tuple[Floats, Ints]] = {}
        # In a stretch of a long trace, fixes are so close on the screen that they can stand for the route.
        route = (fixes["matched_xy"], self.fixes) if self.is_cut else _route_by_fix(scene, trace, self.fixes)
        self._layers[band(*ROUTE[:3])] = route
        marks = {
            fix_mark(scene): ~scene.reckoned[self.fixes],
            RECKONED: scene.reckoned[self.fixes],
            REJECTED: scene.rejected[self.fixes],
        }
        for mark, chosen in (
            marks | {IGNORED: scene.ignored[self.fixes], WRONG: scene.wrong[self.fixes]}
        ).items():
            xy = (places if mark is WRONG else fixes["xy"])[chosen]
            if np.isfinite(xy).any():
                self._layers[mark.at(xy, 0.9)] = xy, self.fixes[chosen]
        self.handles += list(self._layers)
        next(iter(self._layers)).set_zorder(ROUTE[3])
        self._car = CAR.at(np.empty((0, 2)))
        self.moving: list[Artist] = sorted([*self._layers, self._car], key=Artist.get_zorder)
        for artist in self.moving:
            ax.add_artist(artist)

    def show(self, fix: int) -> None:
        for line, (xy, appears) in self._layers.items():
            line.set_data(*xy[appears <= fix].T)
        self._car.set_data(*self.scene.fixes["matched_xy"][[fix]].T)


def plot_moment(
    source: Source,
    truth: Any = None,
    *,
    share: float = 0.5,
    trace_id: str | int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One frame of the animation: the drive when this share of its fixes have come."""
    scene, ax = scene_of(source, truth), axes_or_new(ax, 7.0, 7.0)
    trace = chosen_trace(scene, trace_id)
    playback = _Playback(ax, scene, trace)
    playback.show(playback.fixes[round(float(np.clip(share, 0, 1)) * (len(playback.fixes) - 1))])
    set_title(ax, f"{literal(scene.label, 30)}, trace {literal(scene.trace_name(trace), 24)}")
    legend_below(ax, 4, 2.0, playback.handles)
    return ax


def animate_drive(
    source: Source, truth: Any = None, *, file: str | PathLike[str], trace_id: str | int | None = None
) -> list[str]:
    """Write a GIF of one trace, the worst by default, above its scores. Returns what it leaves out."""
    scene = scene_of(source, truth)
    return write_gif(scene, chosen_trace(scene, trace_id), file)


def write_gif(scene: Scene, trace: int, file: str | PathLike[str]) -> list[str]:
    figure = new_figure(8.0, 7.6, arranged=False)
    figure.set_dpi(GIF_DPI)
    above, below = figure.add_axes((0.02, 0.35, 0.96, 0.6)), figure.add_axes((0.08, 0.07, 0.9, 0.16))
    playback = _Playback(above, scene, trace)
    legend_below(above, 4, 0.0, playback.handles)
    draw_scores(below, scene, trace, playback.rows)
    set_title(above, below.get_title("left"))
    set_title(below, f"Score against Tm = {scene.threshold:g}", 10.0)
    below.set_ylabel("")
    below.legend([], [], frameon=False)
    clock, cursor = clock_of(scene, trace, playback.rows)[0], below.axvline(np.nan, color=palette.INK, lw=1.2)

    # The roads are drawn once, and only what moves is drawn again.
    canvas: Any = figure.canvas
    for artist in (moving := [*playback.moving, cursor]):
        artist.set_animated(True)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)

    def frame(fix: int) -> Image.Image:
        playback.show(fix)
        cursor.set_xdata([clock[fix - playback.rows.start]] * 2)
        canvas.restore_region(background)
        for artist in moving:
            figure.draw_artist(artist)
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    colours = frame(playback.fixes[-1]).quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (
        frame(fix).quantize(palette=colours, dither=Image.Dither.NONE)
        for fix in spread(playback.fixes, MOST_FRAMES)
    )
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False)
    return (
        [f"The animation shows the {MOST_FIXES:,} fixes around the worst place."] if playback.is_cut else []
    )


def _route_by_fix(scene: Scene, trace: int, fixes: Ints) -> tuple[Floats, Ints]:
    """The route with each fix's place set into it, and for each point the fix by which it has been driven."""
    lines = lines_of(scene.routes, trace)
    route = np.insert(lines.xy.astype(np.float64), lines.first_point[1:-1], np.nan, axis=0)
    xy, appears, step = [np.empty((0, 2))], [np.empty(0, np.intp)], 0
    for fix in fixes[scene.placed[fixes]]:
        place = scene.fixes["matched_xy"][fix]
        reached = step + _first_step_through(route[step:], place)
        xy.append(np.concatenate([route[step + 1 : reached + 1], [place]]))
        appears.append(np.full(len(xy[-1]), fix))
        step = reached
    return np.concatenate(xy), np.concatenate(appears)


def _first_step_through(route: Floats, place: Floats) -> int:
    steps, to_place = np.diff(route, axis=0), place - route[:-1]
    share = np.clip((steps * to_place).sum(axis=1) / ((steps**2).sum(axis=1) + 1e-9), 0, 1)
    distance = np.nan_to_num(np.hypot(*(to_place - share[:, None] * steps).T), nan=np.inf)
    return int(np.argmax(distance <= distance.min() + 0.2)) if len(distance) else 0
