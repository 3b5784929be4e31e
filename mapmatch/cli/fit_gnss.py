"""`mapmatch fit-gnss`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mapmatch.cli.console import note, say
from mapmatch.cli.options import Flags, from_flags, with_flags
from mapmatch.traces.settings import ReadSettings
from roadnets.errors import InputError


@with_flags(reading=Flags(ReadSettings, "Reading the log", skip={"stop_s"}))
def fit_gnss(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A receiver's log, of at least 100 fixes.")],
    reading: dict[str, Any],
    reference: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The true track, on the log's clock.")
    ] = None,
) -> None:
    """Print a `[gnss]` table that makes simulated errors like those of a real log.

    Without `--reference`, the log needs the columns `true_lat` and `true_lon`, or `err_east` and `err_north`
    in metres.
    """
    settings = from_flags(ReadSettings, reading | {"stop_s": 0})

    import tomli_w

    import sim
    from mapmatch import read_traces
    from mapmatch.experiments.log_errors import log_errors

    traces = list(read_traces(log, **settings.model_dump(exclude_unset=True)))
    references = None if reference is None else list(read_traces(reference, stop_s=0))
    try:
        errors, notes = log_errors(traces, references)
        fitted, summary = sim.fit_gnss(*errors), sim.summarise_errors(*errors)
    except InputError as error:
        raise InputError(f"{log}: {error}") from None
    say(
        f"# The log's errors: median {summary.median_m:.2f} m, 95th percentile {summary.p95_m:.2f} m, "
        f"correlation time {summary.correlation_s:.3g} s."
    )
    say(tomli_w.dumps({"gnss": fitted.model_dump(exclude_unset=True)}).rstrip())
    for text in notes:
        note(f"Note: {text}")
