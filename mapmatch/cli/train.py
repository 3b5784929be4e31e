"""`mapmatch train`"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mapmatch.cli.console import note, print_table, progress, say
from mapmatch.cli.options import Flags, SetOption, from_flags, with_flags
from mapmatch.progress import Report
from mapmatch.traces.settings import ReadSettings
from roadnets.errors import InputError

if TYPE_CHECKING:
    from mapmatch.experiments.scenario import Scenario
    from mapmatch.scorers import Examples
    from mapmatch.scorers.models.outcome import Curve

_CURVE_MARK = "mapmatch learning curve"


@with_flags(reading=Flags(ReadSettings, "Reading logs"))
def train(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SCENARIO|LOG", help="A scenario; or, with `--network`, your own logs."),
    ],
    reading: dict[str, Any],
    scorer: Annotated[
        str, typer.Option(metavar="NAME", help="A name from `mapmatch list`, or module:Class.")
    ] = "fnn",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The file to write. By default out/NAME.json."),
    ] = None,
    network: Annotated[
        str | None, typer.Option(metavar="MAP", help="The map whose way ids the logs hold.")
    ] = None,
    way_column: Annotated[
        str, typer.Option(metavar="NAME", help="The logs' column of true way ids. Blank rows are skipped.")
    ] = "way_id",
    changes: SetOption = None,
) -> None:
    """Train a scorer on simulated drives, or on logs whose roads are known.

    Writes a file for `--scorer`, and the learning curve beside it. Settings are a scenario's keys, as in
    `--set training.fixes=500 --set seed=2`.
    """
    from mapmatch.experiments.scenario_files import input_files
    from mapmatch.outputs.folder import output_file
    from mapmatch.scorers import TrainingSettings, train_scorer
    from mapmatch.scorers.catalogue import BUILT_IN
    from mapmatch.scorers.storage import is_scorer_json

    _refuse_untrainable(scorer)
    read_settings = from_flags(ReadSettings, reading).model_dump(exclude_unset=True)
    if read_settings and not network:
        raise InputError("The flags for reading logs need --network MAP.")
    if output and output.is_dir():
        raise InputError(f"-o {output}: that is a folder. Name a file, such as {output / 'scorer.json'}.")
    scenario = _scenario(sources, network, changes)
    settings = scenario.training or TrainingSettings()
    output = output or Path("out", scorer.rpartition(":")[2] + ".json")
    curve_file = output.parent / f"{output.stem}.curve.png"
    inputs = [*input_files(scenario), *sources]
    is_ours = is_scorer_json if scorer in BUILT_IN else None
    if curve_file.exists() and not _is_curve(curve_file):
        raise InputError(f"{curve_file} was not written by mapmatch. Move it, or choose another -o.")
    with output_file(output, inputs=inputs, is_ours=is_ours) as unfinished, progress() as report:
        logs = sources if network else []
        examples = _examples(scenario, logs, read_settings, way_column, settings.fixes, report)
        step = partial(report, f"Training {scorer}", total=1)
        trained: Any = train_scorer(scorer, examples, settings, scenario.seed, step)
        trained.save(unfinished)
    curve = trained.training.curve if scorer in BUILT_IN else None
    if curve:
        _write_curve(scorer, curve, curve_file)
    else:
        curve_file.unlink(missing_ok=True)  # of the scorer that was just replaced
    _summarise(scorer, trained, examples, settings.threshold)
    say(f"\nWrote {output} and {curve_file}." if curve else f"\nWrote {output}.")
    if remark := getattr(getattr(trained, "training", None), "note", ""):
        note(f"Warning: {remark}")


def _refuse_untrainable(scorer: str) -> None:
    from mapmatch.scorers import TrainedScorer, find_scorer
    from mapmatch.scorers.catalogue import BUILT_IN

    if scorer in BUILT_IN:
        return
    found = find_scorer(scorer)
    if isinstance(found, TrainedScorer):
        raise InputError(f"{scorer} is already trained. To train its model again, use --scorer {found.name}.")
    if not (hasattr(found, "fit") and hasattr(found, "save")):
        raise InputError(f"To be trained, {scorer!r} needs methods fit(examples, settings) and save(path).")


def _scenario(sources: list[str], network: str | None, changes: list[str] | None) -> Scenario:
    from mapmatch.experiments.scenario_files import build_scenario, load_scenario

    if network:
        return build_scenario({"network": {"source": network}}, changes)
    first = Path(sources[0])
    if len(sources) > 1 or first.suffix.lower() not in ("", ".toml"):
        raise InputError("Give one scenario; or, to learn from logs, name their map with --network MAP.")
    return load_scenario(sources[0], changes)


def _examples(
    scenario: Scenario, logs: list[str], reading: dict[str, Any], way_column: str, fixes: int, report: Report
) -> Examples:
    from mapmatch.experiments.training import examples_from_drives, examples_from_logs
    from mapmatch.experiments.world import World, load_network

    report("Loading the map")
    network = load_network(scenario)
    report("Labelling fixes")
    if not logs:
        return examples_from_drives(network, World(scenario, network).learning_drives(), fixes)
    from mapmatch import read_traces

    return examples_from_logs(network, read_traces(logs, **reading), way_column, fixes)


def _write_curve(scorer: str, curve: Curve, file: Path) -> None:
    from mapmatch.outputs.folder import output_file
    from mapmatch.plots import plot_learning_curve

    figure: Any = plot_learning_curve(curve, title=f"Training {scorer}").figure
    with output_file(file, is_ours=_is_curve) as unfinished:
        figure.savefig(unfinished, metadata={"Software": _CURVE_MARK})


def _is_curve(file: Path) -> bool:
    with file.open("rb") as stream:
        return _CURVE_MARK.encode() in stream.read(200)


def _summarise(name: str, trained: Any, examples: Examples, threshold: float) -> None:
    from mapmatch.scorers import checked_scores

    inputs = examples.raw_inputs if getattr(trained, "raw_inputs", False) else examples.inputs
    scores = checked_scores(trained, inputs)
    shares = examples.true_ranks_first(scores).mean(), (scores[examples.is_true] >= threshold).mean()
    print_table(
        ["Scorer", "Learning fixes", "True road ranks first", f"True road reaches {threshold:g}"],
        [[name, f"{examples.fix_count:,}", *(f"{share:.1%}" for share in shares)]],
    )
    if name == "ga-fnn":
        say("\n".join(["\nThe rules that survived:", *trained.training.rules]))
