"""The membership and rule layers that all the fuzzy networks share.

The functions take any leading axes, so that a whole population is computed at once. Examples are on the
last axis, where numpy is fastest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roadnets.arrays import Floats, Ints

TERM_NAMES = {
    2: ("near", "far"),
    3: ("low", "medium", "high"),
    5: ("very good", "good", "fair", "bad", "very bad"),
}


def standardised(x: Floats, centres: Floats, widths: Floats) -> Floats:
    """(..., inputs, terms, n): how many widths each input lies from each of its terms."""
    return (np.ascontiguousarray(x.T)[:, None, :] - centres[..., None]) / widths[..., None]


def rule_strengths(distances: Floats, active: Floats, normalised: bool) -> Floats:
    """(..., rules, n) from `standardised` inputs: one product of Gaussian grades for each rule."""
    log_grades = -0.5 * distances**2
    *leading, inputs, _, count = log_grades.shape
    if normalised:
        # A factor common to an input's terms cancels. Taking it out keeps far inputs from underflowing.
        log_grades -= log_grades.max(axis=-2, keepdims=True)
        np.maximum(log_grades, -600 / inputs, out=log_grades)
    first, *others = np.moveaxis(np.exp(log_grades), -3, 0)
    strengths = first
    for grades in others:
        pairs = strengths[..., :, None, :] * grades[..., None, :, :]
        strengths = pairs.reshape(*leading, strengths.shape[-2] * grades.shape[-2], count)
    strengths *= active[..., None]
    if normalised:
        strengths /= strengths.sum(axis=-2, keepdims=True)
    return strengths


def rule_terms(inputs: int, terms: int) -> Ints:
    """(inputs, rules): the term of each input that each rule tests."""
    return np.indices((terms,) * inputs).reshape(inputs, -1)


@dataclass(frozen=True, eq=False)
class RuleNetwork:
    """Input, Gaussian membership, product rule and output layers."""

    centres: Floats
    """(inputs, terms)"""
    widths: Floats
    """(inputs, terms): standard deviations."""
    weights: Floats
    """(terms ** inputs, outputs). The last input's term changes fastest."""
    active: Floats
    """1 for each rule that exists, else 0."""
    normalised: bool
    """Whether rule strengths are divided by their sum."""

    def __post_init__(self) -> None:
        inputs, terms = self.centres.shape
        if self.widths.shape != self.centres.shape or (self.widths <= 0).any():
            raise ValueError("each centre needs a positive width")
        if self.weights.shape[:-1] != (terms**inputs,) or self.active.shape != (terms**inputs,):
            raise ValueError(f"{terms**inputs} rules need as many weights")

    @classmethod
    def blank(cls, centres: Floats, widths: Floats, *, normalised: bool, outputs: int = 1) -> "RuleNetwork":
        """Every rule present, with zero weight."""
        rules = centres.shape[1] ** centres.shape[0]
        return cls(centres, widths, np.zeros((rules, outputs)), np.ones(rules), normalised)

    def grades(self, x: Floats) -> Floats:
        """(inputs, terms, n): the membership layer's output."""
        return np.exp(-0.5 * standardised(x, self.centres, self.widths) ** 2)

    def strengths(self, x: Floats) -> Floats:
        """(n, rules): the rule layer's output."""
        return rule_strengths(standardised(x, self.centres, self.widths), self.active, self.normalised).T

    def predict(self, x: Floats) -> Floats:
        return self.strengths(x) @ self.weights

    def term_names(self) -> list[list[str]]:
        """For each input, a name for each term, given in order of centre."""
        terms = self.centres.shape[1]
        names = TERM_NAMES.get(terms) or [f"level {rank + 1}" for rank in range(terms)]
        ranks = self.centres.argsort(axis=1, kind="stable").argsort(axis=1)
        return [[names[rank] for rank in row] for row in ranks]

    def in_words(self, x: Floats, input_names: Sequence[str], output_name: str = "output") -> list[str]:
        """The rules that exist, those that `x` fires most strongly first."""
        names, terms = self.term_names(), rule_terms(*self.centres.shape)
        mean_strengths = self.strengths(x).mean(axis=0)

        def sentence(rule: int) -> str:
            tests = (f"{name} is {names[i][terms[i, rule]]}" for i, name in enumerate(input_names))
            outputs = ", ".join(f"{weight:.2f}" for weight in self.weights[rule])
            return (
                f"If {' and '.join(tests)}, then {output_name} is {outputs} "
                f"(mean strength {mean_strengths[rule]:.3f})"
            )

        return [sentence(rule) for rule in np.argsort(-mean_strengths, kind="stable") if self.active[rule]]
