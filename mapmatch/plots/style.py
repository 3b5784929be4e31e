"""Colours, axes and text that all figures share. Nothing here touches pyplot or rcParams."""

import io
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import offset_copy

from mapmatch.plots.palette import GRID, INK, MUTED

DPI, PRINT_DPI = 130, 260
TITLE_SIZE, LABEL_SIZE, SMALL_SIZE = 11.5, 10.0, 8.5
_NO_DATE: dict[str, Any] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


class ShownFigure(Figure):
    """A notebook shows it though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=100)
        return png.getvalue()


class ShownAxes(Axes):
    def _repr_png_(self) -> bytes:
        return ShownFigure._repr_png_(self.figure)  # type: ignore[arg-type]


def new_figure(width: float, height: float, arranged: bool = True, **spacing: Any) -> Figure:
    """arranged: matplotlib places the axes, and is given any `spacing`."""
    layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.08, **spacing) if arranged else "none"
    figure = ShownFigure((width, height), dpi=DPI, facecolor="white", layout=layout)  # type: ignore[arg-type]
    FigureCanvasAgg(figure)
    return figure


def axes_or_new(ax: Axes | None, width: float = 8.0, height: float = 4.0) -> Axes:
    return new_figure(width, height).add_subplot(axes_class=ShownAxes) if ax is None else ax


def inches_of(ax: Axes) -> tuple[float, float]:
    """The room that the axes have, before a fixed aspect takes some away."""
    room = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return room.width / ax.figure.dpi, room.height / ax.figure.dpi


def save_figure(figure: Figure, file: str | PathLike[str]) -> None:
    suffix = Path(file).suffix
    figure.savefig(file, dpi=DPI if suffix == ".png" else PRINT_DPI, metadata=_NO_DATE.get(suffix))


def dress_chart(ax: Axes, title: str, xlabel: str, ylabel: str, grid: str | None = "both") -> None:
    set_title(ax, title)
    ax.set_xlabel(xlabel, fontsize=LABEL_SIZE, color=INK)
    ax.set_ylabel(ylabel, fontsize=LABEL_SIZE, color=INK)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelcolor=INK, labelsize=LABEL_SIZE - 1)
    ax.set_axisbelow(True)
    ax.grid(False)
    if grid:
        ax.grid(True, axis=grid, color=GRID, linewidth=0.7)  # type: ignore[arg-type]


def set_title(ax: Axes, title: str, size: float = TITLE_SIZE) -> None:
    # A given `y` spares matplotlib from measuring all that the axes hold.
    ax.set_title(title, loc="left", fontsize=size, color=INK, y=1.0)


def legend_below(ax: Axes, columns: int, drop_pt: float = 34.0, handles: Any = None) -> None:
    """Outside the axes, where it can hide nothing."""
    below = offset_copy(ax.transAxes, ax.figure, y=-drop_pt, units="points")  # type: ignore[arg-type]
    handles = ax.get_legend_handles_labels()[0] if handles is None else handles
    if handles:
        ax.legend(
            handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below, ncols=columns,
            frameon=False, fontsize=LABEL_SIZE - 0.5, columnspacing=1.1, handletextpad=0.5, handlelength=1.8,
        )  # fmt: skip


def literal(text: object, longest: int = 60) -> str:
    """A user's text, so that matplotlib draws it as it is and not as a formula or as empty boxes."""
    shown = "".join(c if can_draw(c) else c.encode("unicode_escape").decode() for c in str(text))
    if len(shown) > longest:
        shown = f"{shown[: longest // 2]}…{shown[-(longest // 2 - 1) :]}"
    # A legend skips a label that starts with an underscore.
    return ("\N{ZERO WIDTH SPACE}" if shown.startswith("_") else "") + shown.replace("$", r"\$")


def can_draw(text: str) -> bool:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    return text.isprintable() and all(font.get_char_index(ord(character)) for character in text)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def add_colour_bar(ax: Axes, colours: Any, label: str) -> Colorbar:
    bar = ax.figure.colorbar(colours, ax=ax, pad=0.02, aspect=24)
    bar.set_label(label, fontsize=LABEL_SIZE, color=INK)
    bar.ax.tick_params(color=MUTED, labelcolor=INK, labelsize=LABEL_SIZE - 1)
    bar.ax.spines[:].set_visible(False)
    return bar
