"""Trained scorers as versioned JSON. A file holds numbers and the name of a built-in model, never code."""

import json
import os
import re
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, get_args

import numpy as np

from mapmatch.scorers.contract import FAR_CORNER
from mapmatch.scorers.models.baselines import Formula
from mapmatch.scorers.models.outcome import Curve
from mapmatch.scorers.models.perceptron import Perceptron
from mapmatch.scorers.models.rbf import InterpolatedRbf, RbfNetwork
from mapmatch.scorers.models.rules import RuleNetwork
from mapmatch.scorers.trained import InputForm, TrainedScorer, Training, scorer_class
from roadnets.errors import InputError

FORMAT = "mapmatch-scorer"
VERSION = 1
LARGEST_FILE_BYTES = 200_000_000

MODELS: dict[str, Any] = {
    "rules": RuleNetwork,
    "perceptron": Perceptron,
    "rbf": RbfNetwork,
    "interpolated-rbf": InterpolatedRbf,
    "formula": Formula,
}


def save_scorer(scorer: TrainedScorer, path: str | os.PathLike[str]) -> None:
    kind = next(kind for kind, model in MODELS.items() if type(scorer.model) is model)
    training = scorer.training and {k: v for k, v in asdict(scorer.training).items() if k != "seconds"}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "name": scorer.name,
        "input_form": scorer.input_form,
        "gain": scorer.gain,
        "offset": scorer.offset,
        "model": {"kind": kind, **vars(scorer.model)},
        "training": training,
    }
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False, default=np.ndarray.tolist)
    # Each list of numbers on one line, so that a matrix reads as one.
    text = re.sub(r"\[\n([-+\d.e,\s]+)\]", lambda numbers: f"[{' '.join(numbers[1].split())}]", text)
    Path(path).write_text(text + "\n", encoding="utf-8")


def is_scorer_json(path: Path) -> bool:
    """Whether the file starts as `save_scorer` starts one."""
    with path.open("rb") as stream:
        return f'"format": "{FORMAT}"'.encode() in stream.read(100)


def load_scorer(path: str | os.PathLike[str]) -> TrainedScorer:
    document = _read(Path(path))
    try:
        return _scorer(document)
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: the scorer file is damaged ({cause}). Train it again.") from None


def _read(path: Path) -> dict[str, Any]:
    foreign = InputError(f"{path} is not a scorer file. `mapmatch train` writes one.")
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise foreign
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read the scorer file ({error.strerror}).") from None
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() not in content:
            raise foreign from None
        raise InputError(
            f"{path}: the scorer file is cut short or damaged ({error}). Copy or train it again."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise foreign
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} has scorer format {version}, and this release reads up to {VERSION}. Upgrade mapmatch."
        )
    return document


def _scorer(document: dict[str, Any]) -> TrainedScorer:
    for key, allowed in (("version", (VERSION,)), ("input_form", get_args(InputForm))):
        if document[key] not in allowed:
            raise ValueError(f"{key!r} cannot be {document[key]!r}")
    model = _model(document["model"])
    scorer = scorer_class(model)(
        str(document["name"]),
        model,
        document["input_form"],
        float(document["gain"]),
        float(document["offset"]),
        _training(document.get("training")),
    )
    with np.errstate(all="ignore"):
        if not np.isfinite(scorer.score(np.linspace(0, FAR_CORNER, 7))).all():
            raise ValueError("its scores are not numbers")
    return scorer


def _model(stored: dict[str, Any]) -> Any:
    if stored["kind"] not in MODELS:
        raise ValueError(f"there is no model of kind {stored['kind']!r}")
    model, values = MODELS[stored["kind"]], {}
    for field in fields(model):
        value = stored[field.name]
        if field.type not in (bool, str):
            value = np.array(value, dtype=np.float64)
            if not value.size or not np.isfinite(value).all():
                raise ValueError(f"{field.name!r} must hold numbers")
        elif not isinstance(value, field.type):
            raise ValueError(f"{field.name!r} cannot be {value!r}")
        values[field.name] = value
    return model(**values)


def _training(stored: dict[str, Any] | None) -> Training | None:
    if stored is None:
        return None
    curve: Any = stored["curve"] and Curve(**stored["curve"])
    return Training(**stored | {"curve": curve})
