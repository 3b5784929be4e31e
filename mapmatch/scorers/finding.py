"""From what a user calls a scorer to the scorer."""

import difflib
import os
import pkgutil
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from mapmatch.scorers.catalogue import BUILT_IN, list_scorers, names_code, plug_ins, refuse_import
from mapmatch.scorers.contract import Scorer, scorer_name
from mapmatch.scorers.storage import load_scorer
from roadnets.errors import InputError

SHIPPED_WEIGHTS = Path(__file__).with_name("weights")

ScorerSpec = str | os.PathLike[str] | Scorer | type[Scorer]


def find_scorer(spec: ScorerSpec, *, allow_import: bool = True) -> Scorer:
    """A scorer from its name, a JSON file, "module:Class", an entry point's name, a class or an object.

    Pass `allow_import=False` for text that came from a file: "module:Class" is then refused.
    """
    if isinstance(spec, os.PathLike):
        return load_scorer(spec)
    if not isinstance(spec, str):
        return _instance(getattr(spec, "__name__", None) or scorer_name(spec), lambda: spec)
    if spec in BUILT_IN:
        return _shipped(spec)
    if not allow_import:
        refuse_import(spec)
    if ".py:" in spec:
        file, _, attribute = spec.rpartition(":")
        raise InputError(
            f"Scorer {spec!r}: name it as {Path(file).stem}:{attribute}, from that file's folder."
        )
    if names_code(spec):
        return _instance(spec, lambda: _import(spec))
    if entry := plug_ins().get(spec):
        return _instance(spec, entry.load)
    if spec.lower().endswith(".json") or os.path.isfile(spec):  # noqa: PTH113 (Path raises on long names)
        return load_scorer(spec)
    names = list(list_scorers())
    close = difflib.get_close_matches(spec.lower(), names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Use a .json file or one of: {', '.join(names)}."
    raise InputError(f"There is no scorer named {spec!r}. {hint}")


@cache
def _shipped(name: str) -> Scorer:
    return load_scorer(SHIPPED_WEIGHTS / f"{name}.json")


def _import(spec: str) -> Any:
    # An installed command does not search the working folder, which is where users keep such a module.
    folder = str(Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    return pkgutil.resolve_name(spec)


def _instance(label: str, load: Callable[[], Any]) -> Scorer:
    try:
        found = load()
        scorer = found() if isinstance(found, type) else found
    except Exception as error:
        raise InputError(f"Scorer {label!r} could not be loaded: {type(error).__name__}: {error}") from error
    if not callable(getattr(scorer, "score", None)):
        raise InputError(f"Scorer {label!r} needs a method score(inputs), from an (n, 2) array to n scores.")
    return scorer
