"""Let optuna choose the setups."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from mapmatch.experiments.sweeps.settings import Range
from mapmatch.experiments.sweeps.space import Axis, Setup, Space
from mapmatch.extras import import_extra

optuna = import_extra("optuna", "search", "sweep.trials")

# The same on any machine, so that the same points are asked for. A sweep that was killed then resumes by
# replaying its search, with the answers from its journal.
BATCH = 8


def search(space: Space, seed: int, appraise: Callable[[list[Setup], int], Sequence[float | None]]) -> None:
    """Call `appraise(setups, trials left)` until the trials are used up. None means that a setup failed."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            sampler = optuna.samplers.TPESampler(seed=seed % 2**32, constant_liar=True)
        study, left = optuna.create_study(direction="maximize", sampler=sampler), space.settings.trials or 0
        while left:
            trials = [study.ask() for _ in range(min(BATCH, left))]
            left -= len(trials)
            values = appraise([_suggest(space, trial) for trial in trials], left)
            for trial, value in zip(trials, values, strict=True):
                study.tell(trial, value, optuna.trial.TrialState.FAIL if value is None else None)
    finally:
        optuna.logging.set_verbosity(verbosity)


def _suggest(space: Space, trial: Any) -> Setup:
    matcher = trial.suggest_categorical("matchers", range(len(space.labels)))
    return Setup(matcher, tuple(_suggest_value(axis, trial) for axis in space.axes))


def _suggest_value(axis: Axis, trial: Any) -> Any:
    if not isinstance(axis.given, Range):
        return axis.value(trial.suggest_categorical(axis.name, range(len(axis.given))))
    if axis.size:
        return axis.value(trial.suggest_int(axis.name, 0, axis.size - 1))
    span = axis.given
    number = trial.suggest_float(axis.name, span.start, span.to, log=span.log)
    return axis.typed(min(max(float(f"{number:.4g}"), span.start), span.to))
