"""Train any scorer on labelled candidates, and put its scores on the Tm scale."""

import copy
import importlib
import time
from dataclasses import replace
from typing import Any, cast, get_args

import numpy as np

from mapmatch.scorers.catalogue import BUILT_IN
from mapmatch.scorers.contract import FAR_CORNER, Scorer, reference_cost, scorer_name
from mapmatch.scorers.examples import Examples
from mapmatch.scorers.finding import ScorerSpec, find_scorer
from mapmatch.scorers.models import fnn
from mapmatch.scorers.models.baselines import FORMULAS, Formula
from mapmatch.scorers.models.mamdani import fit_mamdani
from mapmatch.scorers.models.near_far import fit_near_far
from mapmatch.scorers.models.outcome import Fit, Model, Progress, no_progress
from mapmatch.scorers.models.perceptron import Trainer, fit_perceptron
from mapmatch.scorers.models.rbf import fit_rbf
from mapmatch.scorers.models.rules import RuleNetwork
from mapmatch.scorers.settings import TrainingSettings
from mapmatch.scorers.trained import InputForm, TrainedScorer, Training, scorer_class, squash
from roadnets.arrays import Floats, Ints
from roadnets.errors import InputError

FEWEST_FIXES = 10
MADE_UP_SHARE = 0.1

# Every other model regresses on squashed inputs.
INPUT_FORMS: dict[str, InputForm] = {
    "fnn": "scaled",
    "fnn-paper": "raw",
    "weighted": "raw",
    "fuzzy": "raw",
    "nearest": "scaled",
    "gaussian": "scaled",
}
TRAINED_TO_THRESHOLD = ("fnn", "fnn-paper")
# Imported before the clock starts: each takes longer to import than most models take to train.
LIBRARIES = {"fnn": "scipy.optimize", "fnn-paper": "sklearn.cluster", "ap-rbf": "sklearn.cluster"}


def can_learn(spec: ScorerSpec) -> bool:
    """True for a built-in name and for a plug-in with `fit`; false for a file of trained weights."""
    return _is_built_in(spec) or hasattr(find_scorer(spec), "fit")


def train_scorer(
    spec: ScorerSpec,
    examples: Examples,
    settings: TrainingSettings | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Scorer:
    """A newly trained scorer. One that cannot learn comes back as it is."""
    settings = settings or TrainingSettings()
    if not can_learn(spec):
        return find_scorer(spec)
    if examples.fix_count < FEWEST_FIXES:
        raise InputError(
            f"Training needs at least {FEWEST_FIXES} fixes near their known roads; "
            f"there are {examples.fix_count}."
        )
    if _is_built_in(spec):
        return _train_built_in(str(spec), examples, settings, seed, progress or no_progress)
    plug_in: Any = copy.deepcopy(find_scorer(spec))
    try:
        plug_in.fit(examples, settings)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"Scorer {scorer_name(plug_in)!r} failed in fit(): {cause}") from error
    return plug_in


def regression_task(
    examples: Examples, settings: TrainingSettings, rng: np.random.Generator
) -> tuple[Floats, Floats, Ints]:
    """Inputs and (n, 1) targets from 0 to 1, and each row's drive.

    A true road's target is Tm + γ·rand. A rival's is lower, the further off it is: with one target for all,
    a model's order among them is noise, and `route` depends on that order. A few made-up rivals cover
    the inputs that the learning fixes may never reach.
    """
    made_up = rng.random((round(MADE_UP_SHARE * len(examples.inputs)), 2)) * FAR_CORNER
    inputs = np.vstack([examples.inputs, made_up])
    closeness = (1 - reference_cost(inputs) / reference_cost(FAR_CORNER)).clip(0)
    scores = settings.rival_target * settings.threshold * closeness
    true_rows = np.flatnonzero(examples.is_true)
    scores[true_rows] = settings.threshold + settings.gamma * rng.random(len(true_rows))
    drives = np.append(examples.drive, rng.choice(examples.drive, len(made_up)))
    return squash(inputs), scores[:, None] / (settings.threshold + settings.gamma), drives


def _is_built_in(spec: ScorerSpec) -> bool:
    return isinstance(spec, str) and spec in BUILT_IN


def _train_built_in(
    name: str, examples: Examples, settings: TrainingSettings, seed: int, progress: Progress
) -> TrainedScorer:
    input_form = INPUT_FORMS.get(name, "squashed")
    inputs = examples.raw_inputs if input_form == "raw" else examples.inputs
    if name in LIBRARIES:
        importlib.import_module(LIBRARIES[name])
    started = time.process_time()
    fit = _fit(name, examples, settings, np.random.default_rng(seed), progress)
    scorer = scorer_class(fit.model)(name, fit.model, input_form)
    if name not in TRAINED_TO_THRESHOLD:
        scorer = _on_threshold_scale(scorer, inputs[examples.is_true], settings)
    seconds = time.process_time() - started
    progress(1.0)
    training = Training(
        fixes=examples.fix_count,
        seed=seed,
        settings=_settings_used(name, settings),
        converged=not fit.shortfall,
        note=fit.shortfall and f"{name} did not converge: {fit.shortfall}.",
        rules=_rules_in_words(scorer, inputs),
        curve=fit.curve,
        seconds=seconds,
    )
    return replace(scorer, training=training)


def _fit(
    name: str, examples: Examples, settings: TrainingSettings, rng: np.random.Generator, progress: Progress
) -> Fit[Model]:
    if name in FORMULAS:
        return Fit(Formula(name))
    if name == "fnn":
        return fnn.fit_against_rivals(examples, settings, rng, progress)
    if name == "fnn-paper":
        raw = examples.raw_inputs
        return fnn.fit_as_published(raw, raw[examples.is_true], settings, rng, progress)
    x, targets, drives = regression_task(examples, settings, rng)
    if name == "fnn-momentum":
        return fit_near_far(x, targets, settings.fnn_momentum, progress)
    if name == "ap-rbf":
        return fit_rbf(x, targets, drives, settings.ap_rbf, rng, progress)
    if name == "ga-fnn":
        return fit_mamdani(x, targets, settings.ga_fnn, rng, progress)
    return fit_perceptron(x, targets, cast(Trainer, name), settings.bp, rng, progress)


def _on_threshold_scale(
    scorer: TrainedScorer, true_inputs: Floats, settings: TrainingSettings
) -> TrainedScorer:
    """The same order, with the best true road at Tm + γ and only the outliers under Tm."""
    low, high = np.quantile(scorer.score(true_inputs), [settings.outlier_share, 1])
    gain = settings.accepted_span / max(high - low, 1e-6)
    return replace(scorer, gain=float(gain), offset=float(settings.threshold - gain * low))


def _settings_used(name: str, settings: TrainingSettings) -> dict[str, Any]:
    """The shared settings and this model's own table."""
    table = "bp" if name in get_args(Trainer) else name.replace("-", "_")
    values = settings.model_dump(exclude={"fixes"})
    return {key: value for key, value in values.items() if key == table or not isinstance(value, dict)}


def _rules_in_words(scorer: TrainedScorer, inputs: Floats) -> list[str]:
    network = scorer.model
    if not isinstance(network, RuleNetwork):
        return []
    # Normalised strengths sum to 1, so each rule can carry the offset. Otherwise a rule is one part of a sum.
    weights = scorer.gain * network.weights + (scorer.offset if network.normalised else 0)
    output = "the score" if network.normalised else "its part of the score"
    return replace(network, weights=weights).in_words(scorer.model_inputs(inputs), ("D", "Δθ'"), output)
