"""`mapmatch evaluate`: a saved match against a known route."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from mapmatch.batch.record import recorded_network
from mapmatch.cli.console import note, print_table, say
from mapmatch.cli.options import Flags, from_flags, with_flags
from mapmatch.outputs.folder import output_folder
from mapmatch.traces.settings import ReadSettings
from roadnets.errors import InputError

EVALUATION_FILE = "evaluation.csv"
_MOST_ROWS = 15


@with_flags(reading=Flags(ReadSettings, "Reading the truth"))
def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `mapmatch match` wrote.")],
    truth: Annotated[
        Path,
        typer.Option(
            metavar="FILE", help="The true route: a track in any format of log, or a CSV of way ids."
        ),
    ],
    reading: dict[str, Any],
    network: Annotated[str | None, typer.Option(metavar="MAP", help="The map, if it has moved.")] = None,
) -> None:
    """Score a match against the route that was really driven.

    The route error is the length wrongly added plus the length missed, over the true length. If the truth
    has times, the position error is measured too. Adds evaluation.csv to the folder.
    """
    from_flags(ReadSettings, reading)
    if not (folder / "points.csv").is_file():
        raise InputError(f"{folder} holds no match. Give the folder that `mapmatch match -o` wrote.")
    roads = recorded_network(folder, network)

    from mapmatch.experiments import evaluation
    from mapmatch.outputs.csv import write_csv

    with output_folder(
        folder, "evaluate", names=[EVALUATION_FILE], inputs=[truth], adds_to="points.csv"
    ) as new:
        scores = evaluation.evaluate(folder, truth, roads.load(), **reading)
        names = ["route_error", *evaluation.Score._fields[1:]]
        figures = {name: [round(getattr(score, name), 5) for score in scores] for name in names}
        write_csv(new / EVALUATION_FILE, {"trace_id": [score.trace_id for score in scores], **figures})

    worst = sorted(scores, key=lambda score: -(score.added_m + score.missed_m))[:_MOST_ROWS]
    overall = evaluation.total(scores)
    rows = [
        [
            score.trace_id,
            _figure(score.route_error, ".2%"),
            *(f"{metres:,.0f}" for metres in (score.true_length_m, score.added_m, score.missed_m)),
            *(_figure(metres, ".1f") for metres in (score.position_error_m, score.raw_error_m)),
        ]
        for score in worst + [overall] * (len(scores) > 1)
    ]
    print_table(["trace", "route error", "true m", "added m", "missed m", "position m", "raw fixes m"], rows)
    say(f"Scored {len(scores):,} trace{'s' * (len(scores) != 1)}; see {folder / EVALUATION_FILE}.")
    if overall.truth_on_map < 0.98:
        note(f"Only {overall.truth_on_map:.0%} of the true track is on the map; the rest is not scored.")


def _figure(value: float, style: str) -> str:
    return "-" if math.isnan(value) else format(value, style)
