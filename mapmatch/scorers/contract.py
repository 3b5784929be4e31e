"""What a scorer is: a function from distance D and heading difference Δθ' to a score."""

from typing import Protocol, runtime_checkable

import numpy as np

from roadnets.arrays import Floats
from roadnets.errors import InputError

# The matcher rescales D and Δθ' to what they would be at this much noise, so that one trained scorer
# suits every receiver. A heading that is unknown scales to 0.
REFERENCE_NOISE_M = 5.0
REFERENCE_HEADING_NOISE_DEG = 10.0

INPUT_LABELS = ("Distance D (m)", "Heading difference Δθ' (°)")
# The scaled inputs of the worst candidate worth telling from others.
FAR_CORNER = np.array([60.0, 180.0])


@runtime_checkable
class Scorer(Protocol):
    """A scorer that sets `raw_inputs = True` gets unscaled inputs from the `pointwise` decoder."""

    def score(self, inputs: Floats) -> Floats:
        """n scores from an (n, 2) array of (D in metres, Δθ' in degrees). Higher is better."""
        ...


def reference_cost(inputs: Floats) -> Floats:
    """Minus the log-likelihood of scaled inputs on the true road: Student's t in each, 0 at the origin."""
    distance = inputs[..., 0] / REFERENCE_NOISE_M
    heading = inputs[..., 1] / REFERENCE_HEADING_NOISE_DEG
    return 2.5 * np.log1p(distance**2 / 4) + 2.0 * np.log1p(heading**2 / 3)


def scorer_name(scorer: object) -> str:
    return str(getattr(scorer, "name", None) or type(scorer).__name__)


def checked_scores(scorer: Scorer, inputs: Floats, method: str = "score") -> Floats:
    """One finite score for each row, or an error that names the scorer."""
    if not len(inputs):
        return np.empty(0)
    subject = f"Scorer {scorer_name(scorer)!r}"
    try:
        # A copy, so that a scorer may work in place.
        returned = getattr(scorer, method)(inputs.copy())
    except Exception as error:
        raise InputError(f"{subject} failed in {method}(): {type(error).__name__}: {error}") from error
    try:
        scores = np.asarray(returned, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{subject} returned something other than an array of numbers.") from None
    if scores.shape != (len(inputs),):
        got = "None" if returned is None else f"shape {scores.shape}"
        raise InputError(
            f"{subject} returned {got} for {len(inputs)} rows of (D, Δθ'); return shape ({len(inputs)},)."
        )
    finite = np.isfinite(scores)
    if not finite.all():
        row = finite.argmin()
        raise InputError(
            f"{subject} returned {'NaN' if np.isnan(scores[row]) else scores[row]} at "
            f"D = {inputs[row, 0]:g} m, Δθ' = {inputs[row, 1]:g}°; every score must be a finite number."
        )
    return scores
