"""`mapmatch plot`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mapmatch.cli.console import note, say
from roadnets.errors import InputError


class Format(StrEnum):
    PNG = "png"
    SVG = "svg"
    PDF = "pdf"


def plot(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="What `run`, `match` or `sweep` wrote.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="The folder to write in. By default the same."),
    ] = None,
    file_format: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="The format of the figures.")
    ] = Format.PNG,
    matcher: Annotated[
        str | None,
        typer.Option(
            metavar="LABEL", help="A matcher's label, or its row in the metrics from 1. By default the best."
        ),
    ] = None,
    trace: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Draw this trace. By default the map has all, and charts the worst."),
    ] = None,
    trip: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Which trip of that trace. By default its first.")
    ] = None,
    animate: Annotated[bool, typer.Option("--animate", help="Also write `drive.gif`.")] = False,
) -> None:
    """Draw a saved run, match or sweep.

    Nothing is matched again, and the map is not needed.
    """
    from mapmatch.outputs.folder import output_folder
    from mapmatch.plots import RUN_FILE, SWEEP_FILE, load_run, load_sweep

    saved = [name for name in (RUN_FILE, SWEEP_FILE) if (folder / name).is_file()]
    if not saved:
        cause = f"has no {RUN_FILE} or {SWEEP_FILE}" if folder.is_dir() else "is not a folder"
        raise InputError(f"{folder} {cause}. Give the folder that `mapmatch run`, `match` or `sweep` wrote.")
    if trip is not None and trace is None:
        raise InputError("--trip needs --trace, to say whose trip it is.")
    if RUN_FILE not in saved and (animate or trace is not None or matcher is not None):
        raise InputError(f"{folder} holds a sweep; --matcher, --trace and --animate need a run or a match.")

    from mapmatch.plots import drawing

    written, notes = [], []
    for name in saved:
        with output_folder(output or folder, "plot", adds_to=name) as staging:
            if name == SWEEP_FILE:
                drawing.redraw_sweep(load_sweep(folder), staging, file_format)
            else:
                run = load_run(folder)
                scene = run.main_scene if matcher is None else run.find_scene(matcher)
                number = None if trace is None else scene.find_trace(trace, trip)
                notes = drawing.draw_everything(run, scene, number, staging, file_format, animate)
            written += sorted(path.name for path in staging.iterdir())
    for text in notes:
        note(text)
    say(f"Wrote {', '.join(written)} in {output or folder}")
