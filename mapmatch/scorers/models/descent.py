"""Batch gradient descent with momentum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mapmatch.scorers.models.outcome import Progress, levelled_off, no_progress
from mapmatch.scorers.settings import DescentSettings
from roadnets.arrays import Floats


class Descent(NamedTuple):
    parameters: Floats
    losses: list[float]
    shortfall: str


def descend(
    loss_and_gradient: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    settings: DescentSettings,
    progress: Progress = no_progress,
) -> Descent:
    """Δw(n) = α·Δw(n-1) - (1-α)·η·∂E/∂w, once an epoch. Gives the parameters with the lowest loss."""
    parameters, step = start, np.zeros_like(start)
    best, lowest = start, np.inf
    losses: list[float] = []
    for epoch in range(settings.epochs):
        loss, gradient = loss_and_gradient(parameters)
        if losses and not loss <= 1e6 * max(losses[0], 1):
            return Descent(best, losses, f"the error diverged at epoch {epoch + 1}; lower the rate")
        losses.append(loss)
        if loss < lowest:
            best, lowest = parameters, loss
        if loss <= settings.tolerance:
            return Descent(best, losses, "")
        step = settings.momentum * step - (1 - settings.momentum) * settings.rate * gradient
        parameters = parameters + step
        progress((epoch + 1) / settings.epochs)
    if lowest == losses[0]:
        return Descent(best, losses, "the error never fell; check the rate, momentum and epochs")
    shortfall = f"the error had not settled after {settings.epochs} epochs; allow more, or change the rate"
    return Descent(best, losses, "" if levelled_off(losses) else shortfall)
