"""`mapmatch run`."""

from mapmatch.cli.console import counted, note, progress, say
from mapmatch.cli.options import OutputOption, ScenarioArgument, SetOption, WorkersOption, output_or_usual
from mapmatch.cli.summaries import print_metrics


def run(
    source: ScenarioArgument,
    output: OutputOption = None,
    changes: SetOption = None,
    workers: WorkersOption = None,
) -> None:
    """Simulate a scenario's drives, match them, and write the metrics and pictures.

    The folder gets metrics.csv, track.png, report.html and the first matcher's points.csv, edges.csv and
    routes.geojson. Those of the other matchers are under `matchers`.
    """
    from mapmatch.experiments.scenario_files import load_scenario

    scenario, folder = load_scenario(source, changes), output_or_usual(output, source)

    from mapmatch.experiments.run_files import run_folder, write_run
    from mapmatch.experiments.running import run_scenario

    with run_folder(folder, scenario) as staging, progress() as report:
        finished = run_scenario(scenario, workers=workers, report=report)
        notes = finished.notes + write_run(finished, staging, report)
    rows = [outcome.metrics for outcome in finished.outcomes]
    say(f"{scenario.name}: {rows[0]['fixes']:,} fixes from {counted(rows[0]['drives'], 'drive')}\n")
    print_metrics(rows, {"label": "Matcher"})
    say(f"\nWrote {folder}: see track.png, report.html and metrics.csv.")
    for text in notes:
        note(f"Note: {text}")
