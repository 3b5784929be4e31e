"""What every trainer reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from roadnets.arrays import Floats

Progress = Callable[[float], None]
"""Called with the share of the work that is done."""


def no_progress(done: float) -> None:
    pass


class Model(Protocol):
    def predict(self, x: Floats) -> Floats:
        """(n, outputs) from (n, inputs)."""
        ...


@dataclass(frozen=True)
class Curve:
    """A learning curve."""

    x_label: str
    y_label: str
    x: list[float]
    y: list[float]

    @classmethod
    def of(cls, x_label: str, y_label: str, values: Sequence[float]) -> "Curve":
        """From one value a step. Of a long run, about a hundred are kept, most of them early."""
        steps = np.arange(len(values))
        if len(values) > 100:
            steps = np.unique((np.linspace(0, 1, 100) ** 2 * steps[-1]).astype(int))
        kept = steps.tolist()
        return cls(x_label, y_label, [i + 1 for i in kept], [float(f"{values[i]:.6g}") for i in kept])


FittedModel = TypeVar("FittedModel", bound=Model, covariant=True)


@dataclass(frozen=True)
class Fit(Generic[FittedModel]):
    model: FittedModel
    curve: Curve | None = None
    shortfall: str = ""
    """Why training did not converge; empty if it did."""


def levelled_off(losses: Sequence[float]) -> bool:
    """Whether the last tenth of a run changed the loss by under 2%, and left it near its lowest."""
    if len(losses) < 10:
        return False
    recent = losses[-len(losses) // 10 - 1 :]
    return max(recent) <= 1.02 * min(losses)
