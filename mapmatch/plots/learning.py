"""How a scorer's training went."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from mapmatch.plots.palette import BLUE
from mapmatch.plots.style import axes_or_new, dress_chart, literal
from mapmatch.scorers.models.outcome import Curve

_MOST_MARKED_POINTS = 40
_MOST_LINEAR_STEPS = 300


def plot_learning_curve(curve: Curve, ax: Axes | None = None, title: str = "Learning curve") -> Axes:
    """Draw a trained scorer's `training.curve`."""
    ax = axes_or_new(ax, 7.0, 4.0)
    marker = "o" if len(curve.x) <= _MOST_MARKED_POINTS else ""
    ax.plot(curve.x, curve.y, color=BLUE, marker=marker, markersize=4, clip_on=False)
    if 0 < 10 * min(curve.y) < max(curve.y):
        ax.set_yscale("log")
    elif min(curve.y) == 0:
        ax.set_ylim(bottom=0)
    if curve.x[-1] > _MOST_LINEAR_STEPS:
        ax.set_xscale("log")
    elif all(float(step).is_integer() for step in curve.x):
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    dress_chart(ax, literal(title), literal(curve.x_label), literal(curve.y_label))
    return ax
