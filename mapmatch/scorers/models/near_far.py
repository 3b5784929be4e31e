"""The near/far fuzzy network of an unsigned thesis chapter on a robot car's obstacle avoidance."""

from dataclasses import replace

import numpy as np

from mapmatch.scorers.models.descent import descend
from mapmatch.scorers.models.outcome import Curve, Fit, Progress, no_progress
from mapmatch.scorers.models.rules import RuleNetwork
from mapmatch.scorers.settings import DescentSettings
from roadnets.arrays import Floats

# The chapter's terms, N(0, 2²) and N(5, 1²) on a range of 0 to 5, for inputs from 0 to 1.
CENTRES = np.array([0.0, 5.0]) / 5
WIDTHS = np.array([2.0, 1.0]) / 5


def fit_near_far(
    x: Floats, targets: Floats, settings: DescentSettings, progress: Progress = no_progress
) -> Fit[RuleNetwork]:
    """Two fixed terms for each input; only the output weights learn. `targets` is (n, outputs)."""
    each_input = np.ones((x.shape[1], 1))
    network = RuleNetwork.blank(
        each_input * CENTRES, each_input * WIDTHS, normalised=False, outputs=targets.shape[1]
    )
    strengths = network.strengths(x)
    weights, losses, shortfall = descend(
        lambda weights: loss_and_gradient(weights, strengths, targets), network.weights, settings, progress
    )
    curve = Curve.of("Epoch", "Half the mean squared error", losses)
    return Fit(replace(network, weights=weights), curve, shortfall)


def loss_and_gradient(weights: Floats, strengths: Floats, targets: Floats) -> tuple[float, Floats]:
    errors = strengths @ weights - targets
    return float(np.vdot(errors, errors)) / errors.size / 2, strengths.T @ errors / errors.size
