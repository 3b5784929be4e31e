"""A scenario's `[sweep]` table."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from roadnets.settings import Settings

Objective = Literal["accepted", "balanced", "match_rate", "route_error", "position_error_m"]


class SweepSettings(Settings):
    """What `mapmatch sweep` varies. Any key not listed here names a setting, and gives a list or a range."""

    model_config = ConfigDict(extra="allow")

    objective: Objective | None = None
    """What makes a point the best. By default `accepted` if `required_accuracy` is given; or else `balanced`
    if `threshold` is varied; or else `match_rate`."""
    required_accuracy: float | None = Field(None, gt=0, le=1)
    """For the objective `accepted`: the share of the accepted fixes that must be right."""
    trials: int | None = Field(None, ge=1, le=100_000)
    """Let optuna choose this many points, instead of trying every combination."""

    @model_validator(mode="after")
    def _accuracy_goes_with_accepted(self) -> Self:
        if self.objective == "accepted" and self.required_accuracy is None:
            raise ValueError("the objective `accepted` needs a `required_accuracy`, such as 0.99")
        return self

    def varied(self) -> dict[str, Any]:
        """Each dotted key, with its list or range as written."""
        return dict(_flattened(self.model_extra or {}))


class Range(Settings):
    """Numbers from one value to another, both included."""

    start: float = Field(alias="from")
    """The first value."""
    to: float
    """The last value."""
    step: float | None = Field(None, gt=0)
    """The distance between values."""
    count: int | None = Field(None, ge=2)
    """The number of values, instead of `step`."""
    log: bool = False
    """Space the values by equal ratios."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.start > self.to:
            raise ValueError("`from` is greater than `to`; swap them")
        if self.step and self.count:
            raise ValueError("give `step` or `count`, not both")
        if self.log and (self.step or self.start <= 0):
            raise ValueError("`log` needs a `from` above 0, and `count` instead of `step`")
        return self

    @property
    def size(self) -> int | None:
        """None if any number in between will do."""
        if not self.step:
            return self.count
        return int((_decimal(self.to) - _decimal(self.start)) / _decimal(self.step)) + 1

    def value(self, index: int) -> float:
        """Worked out in decimals, so that 5.0 + 3 × 0.1 is 5.3."""
        if self.step:
            return float(_decimal(self.start) + index * _decimal(self.step))
        share = index / ((self.count or 2) - 1)
        exact = self.start * (self.to / self.start) ** share if self.log else None
        return float(f"{exact or self.start + share * (self.to - self.start):.10g}")


def _decimal(number: float) -> Decimal:
    return Decimal(repr(number))


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `gnss.sigma_m = ...` as a table within a table."""
    for key, value in table.items():
        is_range = isinstance(value, dict) and any(
            not isinstance(value[bound], dict | list) for bound in value.keys() & {"from", "to", "step"}
        )
        if isinstance(value, dict) and value and not is_range:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
