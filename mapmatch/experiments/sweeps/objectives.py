"""What makes a point the best. A higher value is always better."""

from collections.abc import Iterable
from typing import NamedTuple

from mapmatch.experiments.metrics import DECIMALS, Row
from mapmatch.experiments.sweeps.settings import Objective
from mapmatch.experiments.sweeps.space import Space

LEAST_ACCEPTED = 0.1  # a few fixes can reach any accuracy by luck
FEWEST_WRONG_FIXES = 30  # resampling cannot confirm anything about fewer


class Goal(NamedTuple):
    name: Objective
    required_accuracy: float

    @classmethod
    def of(cls, space: Space) -> "Goal":
        required = space.settings.required_accuracy
        usual: Objective = "accepted" if required else "balanced" if space.threshold else "match_rate"
        return cls(space.settings.objective or usual, required or 0.0)

    def __str__(self) -> str:
        return {
            "accepted": f"most fixes accepted at an accuracy of {100 * self.required_accuracy:g}% or more",
            "balanced": "best balance of right fixes accepted and wrong fixes rejected",
            "match_rate": "highest match rate",
            "route_error": "lowest route error",
            "position_error_m": "lowest position error",
        }[self.name]

    def value(self, row: Row, par: float) -> float | None:
        """`par` is what `par_accuracy` gives for the rows that this one competes with."""
        value = self._exact_value(row, par)
        return None if value is None else round(value, DECIMALS) + 0.0

    def _exact_value(self, row: Row, par: float) -> float | None:
        accepted, accuracy = row["accepted_rate"], row["accepted_accuracy"] or 0.0
        if self.name == "accepted":
            if accepted < LEAST_ACCEPTED:
                return accepted - 2
            return accepted if accuracy >= self.required_accuracy else accuracy - self.required_accuracy
        if self.name == "balanced":
            # Only the gain that resampling confirms counts, or a few wrong fixes would decide by luck.
            unfiltered = row["unfiltered_accuracy"] or 0.0
            enough = (1 - unfiltered) * row["fixes"] >= FEWEST_WRONG_FIXES
            assured = unfiltered + (row["accuracy_gain_low"] or 0.0) * enough
            return accepted * (assured - par) / max(1 - par, 1 / row["fixes"])
        figure = row[self.name]
        return figure if self.name == "match_rate" or figure is None else -figure


def par_accuracy(rows: Iterable[Row]) -> float:
    """The best accuracy that any of these reaches by accepting everything."""
    return max((row["unfiltered_accuracy"] or 0.0 for row in rows), default=0.0)
