"""Write the pictures of a run or a sweep into a folder."""

from os import PathLike
from pathlib import Path

from mapmatch.plots.report import write_report
from mapmatch.plots.scene import Run, Scene
from mapmatch.plots.style import new_figure, save_figure
from mapmatch.plots.sweep_table import Sweep
from mapmatch.plots.track_sheet import track_sheet
from mapmatch.plots.trouble import chosen_trace


def draw_run(run: Run, folder: str | PathLike[str]) -> list[str]:
    """Write `track.png` and `report.html`. Returns notes on what they leave out."""
    return _draw_maps(run, run.main_scene, None, Path(folder), "png")


def draw_sweep(sweep: Sweep, folder: str | PathLike[str]) -> None:
    """Write `sweep.png`, and the file from which `mapmatch plot` draws it again."""
    sweep.save(folder)
    redraw_sweep(sweep, Path(folder), "png")


def redraw_sweep(sweep: Sweep, folder: Path, suffix: str) -> None:
    from mapmatch.plots.sweep_sheet import sweep_sheet

    save_figure(sweep_sheet(sweep), folder / f"sweep.{suffix}")


def draw_everything(
    run: Run, scene: Scene, trace: int | None, folder: Path, suffix: str, animate: bool = False
) -> list[str]:
    """Every picture that the run has the data for, and the report."""
    from mapmatch.plots import animation, scorers, timelines
    from mapmatch.plots.measures import present

    notes = _draw_maps(run, scene, trace, folder, suffix)
    one = chosen_trace(scene, None) if trace is None else trace
    surfaces = [each.surface for each in run.scenes if each.surface]
    figures = {"scores": new_figure(10.0, 4.0)}
    timelines.draw_scores(figures["scores"].add_subplot(), scene, one)
    if scene.has_truth:
        figures["errors"] = new_figure(10.0, 4.0)
        timelines.draw_errors(figures["errors"].add_subplot(), scene, one)
    if surfaces:
        figures["surfaces"] = scorers.surfaces_sheet(run.scenes)
    if any(surface.memberships for surface in surfaces):
        figures["memberships"] = scorers.memberships_sheet(run.scenes)
    if len(run.metrics) > 1 and present(run.metrics, scorers.COMPARED):
        figures["comparison"] = scorers.comparison_sheet(run.metrics)
    for name, figure in figures.items():
        save_figure(figure, folder / f"{name}.{suffix}")
    if animate:
        notes += [f"drive.gif: {note}" for note in animation.write_gif(scene, one, folder / "drive.gif")]
    return notes


def _draw_maps(run: Run, scene: Scene, trace: int | None, folder: Path, suffix: str) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    figure, notes = track_sheet(run, scene, trace)
    save_figure(figure, folder / f"track.{suffix}")
    return [*(f"track.{suffix}: {note}" for note in notes), *write_report(run, file=folder / "report.html")]
