"""`mapmatch simulate`."""

import re
from typing import Annotated

import typer

from mapmatch.cli.console import counted, progress, say
from mapmatch.cli.options import OutputOption, ScenarioArgument, SetOption, output_or_usual

FormatOption = Annotated[
    list[str] | None,
    typer.Option(
        "--format", metavar="NAME", help="csv (the default), parquet, gpx or nmea. Repeat it for several."
    ),
]


def simulate(
    source: ScenarioArgument,
    output: OutputOption = None,
    changes: SetOption = None,
    formats: FormatOption = None,
) -> None:
    """Write a scenario's drives as logs, with the truth beside them.

    fixes.csv has a row for each GNSS fix, blank during an outage, and truth.csv has the same rows. With a
    gyro or an odometer, sensors.csv and sensors_truth.csv have every reading.
    """
    from mapmatch.experiments.scenario_files import load_scenario

    scenario, folder = load_scenario(source, changes), output_or_usual(output, source, "-drives")
    wanted = [name.strip().lower() for given in formats or ["csv"] for name in given.split(",")]

    from mapmatch.experiments.drive_files import write_drives

    with progress() as report:
        names = write_drives(scenario, folder, formats=wanted, report=report)
    kinds = dict.fromkeys(re.sub(r"-\d+\.", "-*.", name) for name in names)
    say(f"Wrote {counted(scenario.drives.count, 'drive')} to {folder}: {', '.join(kinds)}.")
