"""A built-in scorer: one of the models, between a scaling of its inputs and the Tm scale."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from mapmatch.scorers.contract import (
    FAR_CORNER,
    INPUT_LABELS,
    REFERENCE_HEADING_NOISE_DEG,
    REFERENCE_NOISE_M,
)
from mapmatch.scorers.models.baselines import FUZZY_TERMS, Formula, fuzzy_grades
from mapmatch.scorers.models.outcome import Curve, Model
from mapmatch.scorers.models.rules import RuleNetwork
from roadnets.arrays import Floats

InputForm = Literal["raw", "scaled", "squashed"]

SQUASHED_TO_HALF = 4 * np.array([REFERENCE_NOISE_M, REFERENCE_HEADING_NOISE_DEG])
# Rows scored at once, so that a model's layers stay in the processor's cache.
BLOCK_ROWS = 4096


def squash(inputs: Floats) -> Floats:
    """Scaled inputs brought into [0, 1). They stop at the far corner, past which a model is untrained."""
    within = np.minimum(inputs, FAR_CORNER)
    return within / (within + SQUASHED_TO_HALF)


class Terms(NamedTuple):
    """One input's membership functions, sampled for drawing."""

    label: str
    x: Floats
    names: list[str]
    grades: Floats
    """(terms, len(x))"""


@dataclass(frozen=True)
class Training:
    """How a scorer was trained."""

    fixes: int
    seed: int
    settings: dict[str, Any]
    converged: bool
    note: str
    """A sentence on why it did not converge; otherwise empty."""
    rules: list[str]
    """A fuzzy network's rules in words."""
    curve: Curve | None
    seconds: float = field(default=float("nan"), compare=False)
    """Processor time. It is not saved, so that the same training gives the same file."""


@dataclass(frozen=True, eq=False, repr=False)
class TrainedScorer:
    """score = gain · model(inputs) + offset"""

    name: str
    model: Model
    input_form: InputForm
    gain: float = 1.0
    offset: float = 0.0
    training: Training | None = None

    @property
    def raw_inputs(self) -> bool:
        return self.input_form == "raw"

    def model_inputs(self, inputs: Floats) -> Floats:
        return squash(inputs) if self.input_form == "squashed" else inputs

    def score(self, inputs: Floats) -> Floats:
        inputs = np.asarray(inputs, dtype=np.float64)
        outputs = np.empty(len(inputs))
        for start in range(0, len(inputs), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            outputs[rows] = self.model.predict(self.model_inputs(inputs[rows]))[:, 0]
        return self.gain * outputs + self.offset

    def memberships(self) -> list[Terms]:
        """The terms of D and of Δθ'; an empty list for a model that has none."""
        x = np.linspace(0, FAR_CORNER, 361)
        if isinstance(self.model, RuleNetwork):
            names, grades = self.model.term_names(), self.model.grades(self.model_inputs(x))
        elif self.model == Formula("fuzzy"):
            names, grades = [list(terms) for terms in FUZZY_TERMS], fuzzy_grades(*x.T)
        else:
            return []
        return [Terms(*fields) for fields in zip(INPUT_LABELS, x.T, names, grades, strict=True)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON that `find_scorer` and `--scorer` load."""
        from mapmatch.scorers.storage import save_scorer

        save_scorer(self, path)

    def __repr__(self) -> str:
        return f"<Scorer {self.name!r}>"


class LikelihoodScorer(TrainedScorer):
    """A scorer whose model gives log-likelihoods, which `route` can use as they are."""

    def cost(self, inputs: Floats) -> Floats:
        return -self.model.predict(inputs)[:, 0]


def scorer_class(model: Model) -> type[TrainedScorer]:
    return LikelihoodScorer if model == Formula("gaussian") else TrainedScorer
