"""Write the pictures of a run or a sweep into a folder."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from matplotlib.figure import Figure

from mapmatch.plots.report import write_report
from mapmatch.plots.scene import Run, Scene
from mapmatch.plots.style import axes_or_new, save_figure
from mapmatch.plots.sweep_table import Sweep
from mapmatch.plots.track_sheet import track_sheet
from mapmatch.plots.trouble import chosen_trace


def draw_run(run: Run, folder: str | PathLike[str]) -> list[str]:
    """Write `track.png` and `report.html`. Returns notes on what they leave out."""
    return _draw_maps(run, run.main_scene, None, Path(folder), "png")


def draw_sweep(sweep: Sweep, folder: str | PathLike[str]) -> None:
    """Write `sweep.png`, and the file from which `mapmatch plot` draws it again."""
    from mapmatch.plots.sweep_sheet import sweep_sheet

    sweep.save(folder)
    save_figure(sweep_sheet(sweep), Path(folder) / "sweep.png")


def draw_everything(run: Run, scene: Scene, trace: int | None, folder: Path, suffix: str) -> list[str]:
    """Every still picture that the run has the data for, and the report."""
    from mapmatch.plots import scorers, timelines
    from mapmatch.plots.measures import present

    notes = _draw_maps(run, scene, trace, folder, suffix)
    one = chosen_trace(scene, None) if trace is None else trace
    surfaces = [each.surface for each in run.scenes if each.surface]
    comparable = len(run.metrics) > 1 and present(run.metrics, scorers.COMPARED)
    sheets: dict[str, tuple[object, Callable[[], object]]] = {
        "scores": (True, lambda: timelines.draw_scores(axes_or_new(None, 10, 4), scene, one).figure),
        "errors": (scene.has_truth, lambda: timelines.draw_errors(axes_or_new(None, 10, 4), scene, one).figure),
        "surfaces": (surfaces, lambda: scorers.surfaces_sheet(run.scenes)),
        "memberships": (any(s.memberships for s in surfaces), lambda: scorers.memberships_sheet(run.scenes)),
        "comparison": (comparable, lambda: scorers.comparison_sheet(run.metrics)),
    }
    for name, (has_data, draw) in sheets.items():
        if has_data and isinstance(figure := draw(), Figure):
            save_figure(figure, folder / f"{name}.{suffix}")
    return notes


def _draw_maps(run: Run, scene: Scene, trace: int | None, folder: Path, suffix: str) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    figure, notes = track_sheet(run, scene, trace)
    save_figure(figure, folder / f"track.{suffix}")
    return [*(f"track.{suffix}: {note}" for note in notes), *write_report(run, folder / "report.html")]
