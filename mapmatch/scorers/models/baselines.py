"""Scores that learn nothing. We have none of the cited papers' full texts: the constants are ours."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mapmatch.scorers.contract import REFERENCE_NOISE_M
from roadnets.arrays import Floats


def nearest(distance: Floats, heading: Floats) -> Floats:
    # A half turn counts for under a millimetre, which only settles ties.
    return -distance - 5e-6 * heading


def gaussian(distance: Floats, heading: Floats) -> Floats:
    """The emission log-likelihood of Newson and Krumm (2009)."""
    return -0.5 * (distance / REFERENCE_NOISE_M) ** 2


def weighted(distance: Floats, heading: Floats) -> Floats:
    """After Velaga, Quddus and Bristow (2009), without the topological terms."""
    return 0.8 * np.cos(np.radians(heading)) + 0.2 * np.maximum(-1, 1 - distance / 80)


# For each input, each term rises from 0.01 at the first value to 0.99 at the second.
FUZZY_TERMS = ({"short": (40, 10), "long": (20, 50)}, {"small": (45, 20), "large": (25, 60)})


def fuzzy_grades(distance: Floats, heading: Floats) -> Floats:
    """(inputs, terms, n)"""
    ends = np.array([list(terms.values()) for terms in FUZZY_TERMS], dtype=float)
    low, high = ends[..., :1], ends[..., 1:]
    position = (np.stack([distance, heading])[:, None, :] - low) / (high - low)
    return 0.5 + 0.5 * np.tanh(np.log(99) * (position - 0.5))


def fuzzy(distance: Floats, heading: Floats) -> Floats:
    """A zero-order Sugeno system, after Quddus et al. (2006), without track similarity."""
    (short, long), (small, large) = fuzzy_grades(distance, heading)
    strengths = np.stack([small, large, short, long, np.minimum(small, short), np.minimum(large, long)])
    return np.array([0.5, 0.1, 0.5, 0.1, 1.0, 0.1]) @ strengths / strengths.sum(axis=0)


FORMULAS: dict[str, Callable[[Floats, Floats], Floats]] = {
    formula.__name__: formula for formula in (nearest, gaussian, weighted, fuzzy)
}


@dataclass(frozen=True)
class Formula:
    name: str

    def __post_init__(self) -> None:
        if self.name not in FORMULAS:
            raise ValueError(f"there is no formula named {self.name!r}")

    def predict(self, x: Floats) -> Floats:
        return FORMULAS[self.name](x[:, 0], x[:, 1])[:, None]
