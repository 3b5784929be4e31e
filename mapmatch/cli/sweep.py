"""`mapmatch sweep`."""

from mapmatch.cli.console import counted, note, progress, say
from mapmatch.cli.options import (
    ClusterOption,
    OutputOption,
    ScenarioArgument,
    SetOption,
    WorkersOption,
    output_or_usual,
)
from mapmatch.cli.summaries import print_metrics

_SPLIT_NAMES = {"tune": "tuning", "test": "held out"}
_MOST_ROWS = 24


def sweep(
    source: ScenarioArgument,
    output: OutputOption = None,
    changes: SetOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
) -> None:
    """Vary a scenario's settings, choose the best on tuning drives and report it on held-out ones.

    The scenario's `[sweep]` table says what to vary, as does `--set sweep.radius_m=[30,50,80]`. With neither,
    it is the threshold Tm. The folder gets sweep.csv, sweep.png and best.toml. Run the same command again
    to resume a sweep that was stopped.
    """
    from mapmatch.experiments.scenario_files import load_scenario

    scenario, folder = load_scenario(source, changes), output_or_usual(output, source, "-sweep")

    from mapmatch.experiments.sweeps.sweeping import run_sweep

    with progress() as report:
        result = run_sweep(scenario, folder=folder, workers=workers, cluster=cluster, report=report)
    conditions = {axis.name: axis.name for axis in result.space.conditions}
    reused = f", {result.reused:,} of them from an earlier sweep" if result.reused else ""
    say(f"{scenario.name}: {counted(result.point_count, 'point')}{reused}")
    say(f"Objective: the {result.goal}{', on average over the conditions' if conditions else ''}")
    say(f"Best: {'; '.join(f'{name} = {value}' for name, value in result.best.items())}\n")
    rows = [row | {"split": _SPLIT_NAMES[row["split"]]} for row in result.rows if row["best"]]
    if conditions:
        say("On the held-out drives:")
        print_metrics([row for row in rows if row["split"] == "held out"][:_MOST_ROWS], conditions)
    else:
        print_metrics(rows, {"split": "Drives"})
    say(f"\nWrote {folder}: see sweep.png, sweep.csv and best.toml.")
    for text in result.notes:
        note(f"Note: {text}")
