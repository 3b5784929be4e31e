"""`mapmatch match`: the user's own logs."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mapmatch.batch.record import PROBLEMS_FILE, RECORD_FILE, write_record
from mapmatch.batch.settings import MatcherSetup
from mapmatch.cli.console import note, progress, say
from mapmatch.cli.options import ClusterOption, Flags, OutputOption, WorkersOption, from_flags, with_flags
from mapmatch.outputs.folder import output_folder
from mapmatch.outputs.result_names import result_files
from mapmatch.traces.settings import ReadSettings
from roadnets.errors import InputError
from roadnets.network_settings import NetworkSettings

if TYPE_CHECKING:
    from mapmatch.batch.matching import Summary
    from mapmatch.traces.log import Log
    from mapmatch.traces.trace import Trace

SOME_FAILED = 3
_MOST_LINES = 10
_PICTURED_FIXES = 200_000


def _roads_option(metavar: str | None, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel="Roads")


def _start_numba_without_scipy() -> None:
    """numba imports scipy.linalg to learn whether it has BLAS: a tenth of a short run. No kernel uses it."""
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            importlib.import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


NetworkOption = Annotated[str | None, _roads_option("MAP", "A map file, or a name from `mapmatch list`.")]


@with_flags(matching=Flags(MatcherSetup, "Matching"), reading=Flags(ReadSettings, "Reading"))
def match(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Logs, or folders of them.")],
    matching: dict[str, Any],
    reading: dict[str, Any],
    output: OutputOption = None,
    formats: Annotated[
        list[str] | None,
        typer.Option(
            "--format",
            metavar="NAME,...",
            help="Also write gpkg, parquet, geojson, gpx, or events (stops, U-turns, missing roads).",
        ),
    ] = None,
    settings: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A sweep's best.toml, or another scenario. Flags override it."),
    ] = None,
    network: NetworkOption = None,
    place: Annotated[str | None, _roads_option("NAME", "Download this place from OpenStreetMap.")] = None,
    download: Annotated[
        bool, _roads_option(None, "Download the roads around the logs.", "--download")
    ] = False,
    profile: Annotated[str | None, _roads_option("car|bike|foot", "Whose roads and rules to use.")] = None,
    network_layer: Annotated[str | None, _roads_option("TEXT", "The map's layer of roads.")] = None,
    network_id_column: Annotated[str | None, _roads_option("TEXT", "The map's column of ids.")] = None,
    network_crs: Annotated[str | None, _roads_option("TEXT", "The map's system, if it states none.")] = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
) -> None:
    """Match your own logs to roads.

    Reads CSV, Parquet, GPX, NMEA, GeoJSON, GeoLife, T-Drive, Porto and GnssLogger files. Writes points.csv
    (a row for every input row), edges.csv and routes.geojson. The exit status is 3 if some file or trace
    could not be matched; problems.csv then lists them.
    """
    saved = None
    if settings:
        from mapmatch.experiments.scenario_files import load_match_settings

        saved = load_match_settings(settings)
    setup = from_flags(MatcherSetup, matching, base=saved.matcher if saved else None)
    read_settings = from_flags(ReadSettings, reading)
    wanted = [name.strip().lower() for names in formats or () for name in names.split(",")]
    names = [*result_files(wanted), RECORD_FILE]
    origins = (network is not None) + (place is not None) + download
    if origins > 1 or not (origins or (saved and saved.network)):
        raise InputError("Name the roads with one of --network MAP, --place NAME and --download.")

    _start_numba_without_scipy()
    from mapmatch import plots
    from mapmatch.batch.feeding import Feed
    from mapmatch.batch.matching import Batch
    from mapmatch.matching.matcher import Matcher
    from mapmatch.traces.reading import find_files

    logs = find_files(files)
    if not any(file.exists() for file in logs):
        raise InputError(f"{next(iter(logs))}: no such file.")
    given = {"source": network, "place": place, "profile": profile, "layer": network_layer}
    given |= {"id_column": network_id_column, "crs": network_crs}
    where: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if download:
        from mapmatch.batch.extent import bounding_box

        where["bbox"] = bounding_box(_readable_traces(logs, reading))
    if saved and saved.network and "profile" in saved.network.model_fields_set:
        where.setdefault("profile", saved.network.profile)
    roads = from_flags(NetworkSettings, where, base=saved.network if saved and not origins else None)

    folder = output or Path("out", "match")
    inputs = [*logs, roads.source or "", settings or "", setup.scorer]
    with output_folder(folder, "match", names=names, inputs=inputs) as staging, progress() as report:
        report("Loading the map", 0, None)
        matcher = Matcher(roads.load(), **setup.settings().model_dump())
        recorder = plots.Recorder(most_fixes=_PICTURED_FIXES)
        feed = Feed(setup, saved.fusion if saved else None)
        batch = Batch(logs, matcher, feed, read_settings, wanted, report, _Describer(), note, recorder.add)
        summary = batch.write(staging, workers, cluster)
        record = write_record(
            staging,
            roads,
            matcher=setup.model_dump(),
            reading=read_settings.model_dump(exclude_unset=True),
            files=summary.files,
        )
        title = files[0].name if len(files) == 1 else f"{files[0].name} and others"
        plots.Run([recorder.scene()], title=title, settings=record[:20_000]).save(staging)
        if summary.problems:
            from mapmatch.outputs.csv import write_csv

            columns = zip(summary.problems[0]._fields, zip(*summary.problems, strict=True), strict=True)
            write_csv(staging / PROBLEMS_FILE, dict(columns))
    _print_summary(summary, folder)
    if summary.problems:
        raise typer.Exit(SOME_FAILED)


class _Describer:
    """Says what was understood of the first logs, and of any later one that differs from them."""

    def __init__(self) -> None:
        self._layouts: list[str] = []

    def __call__(self, log: Log) -> None:
        if len(self._layouts) < _MOST_LINES or str(log.layout) not in self._layouts:
            self._layouts.append(str(log.layout))
            say(str(log))


def _readable_traces(logs: dict[Path, str], reading: dict[str, Any]) -> Iterator[Trace]:
    from mapmatch.traces.reading import read_traces

    for file in logs:
        try:
            yield from read_traces(file, **reading)
        except InputError:
            if len(logs) == 1:  # among several, the batch will list it
                raise


def _print_summary(summary: Summary, folder: Path) -> None:
    counts = {
        "files": len(summary.files),
        "traces": summary.traces,
        "trips": summary.trips,
        "rows": summary.rows,
    }
    shares = {"placed on a road": summary.placed, "accepted": summary.accepted}
    shares |= {status: count for status, count in summary.statuses.most_common() if status != "matched"}
    rows = [(name, f"{count:,}", "") for name, count in counts.items()]
    rows += [(name, f"{count:,}", f"{count / summary.rows:.1%}") for name, count in shares.items()]
    rows += [
        ("km of route", f"{summary.route_m / 1000:,.1f}", ""),
        ("breaks in routes", f"{summary.breaks:,}", ""),
    ]
    for name, count, share in rows:
        say(f"  {name:<17}{count:>12}{share:>8}".rstrip())
    say(f"Wrote {folder}. To see the routes: mapmatch plot {folder}")
    for problem in summary.problems[:_MOST_LINES]:
        note(f"Problem: {problem}")
    if len(summary.problems) > _MOST_LINES:
        note(f"{folder / PROBLEMS_FILE} lists all {len(summary.problems):,} problems.")
