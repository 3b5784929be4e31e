"""The names of the scorers. Importing this loads no model and no numpy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadnets.errors import InputError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

BUILT_IN = {
    "fnn": "The default: the paper's fuzzy neural network, normalised and started against rival roads",
    "fnn-paper": "The fuzzy neural network exactly as Su et al. published it",
    "fnn-momentum": "Near/far fuzzy network, trained by batch descent with momentum",
    "bp": "Network of one hidden layer, trained by back-propagation",
    "ga-bp": "The bp network, started by a genetic algorithm",
    "gsa-bp": "The bp network, started by a genetic algorithm with annealing",
    "ap-rbf": "Radial basis network, with centres from affinity propagation",
    "ga-fnn": "Mamdani neuro-fuzzy system, with terms and rules chosen by a genetic algorithm",
    "weighted": "Baseline: a weighted sum of heading and distance",
    "fuzzy": "Baseline: six fixed fuzzy rules",
    "nearest": "Baseline: the nearest road; heading breaks ties",
    "gaussian": "Baseline: the distance likelihood of hidden Markov matchers",
}


def list_scorers() -> dict[str, str]:
    """Every name that `find_scorer` takes, with a line about it."""
    installed = {name: f"Plug-in: {entry.value}" for name, entry in sorted(plug_ins().items())}
    return BUILT_IN | installed


def plug_ins() -> dict[str, EntryPoint]:
    """Scorers that installed packages declare. None can take a built-in name."""
    from importlib.metadata import entry_points

    entries = entry_points(group="mapmatch.scorers")
    return {entry.name: entry for entry in entries if entry.name not in BUILT_IN}


def names_code(spec: str) -> bool:
    """Whether this reads as `module:Class`."""
    module, _, attribute = spec.partition(":")
    dotted_names = all(part.isidentifier() for part in f"{module}.{attribute}".split("."))
    return dotted_names and not spec.lower().endswith(".json")


def refuse_import(spec: str) -> None:
    """For a scorer that a file names: loading a file must not run code of the file's choosing."""
    if names_code(spec):
        raise InputError(
            f"Scorer {spec!r}: a file may not name code to import. Give it with --scorer or in Python, "
            "or install it under the entry-point group mapmatch.scorers and use its name."
        )
