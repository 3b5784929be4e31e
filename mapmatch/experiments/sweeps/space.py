"""What a sweep varies, and the scenario at each of its points."""

import json
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from mapmatch.experiments.keys import Key, Tables, assigned, find_key
from mapmatch.experiments.scenario import MatcherEntry, Scenario, is_scorer_file, short_scorer_name
from mapmatch.experiments.scenario_files import given_tables
from mapmatch.experiments.sweeps.settings import Range, SweepSettings
from mapmatch.scorers.settings import TrainingSettings
from mapmatch.validation import suggestion, validated
from roadnets.errors import InputError

MOST_POINTS = 50_000
MOST_THRESHOLDS = 5_000

THRESHOLD = Key(("matchers", "threshold"))
_CHOICES = ("matchers", "training", "fusion")  # the tables that are the user's to choose, unlike the world
_FIXED = ("name", "version", "sweep", "label")
_OPEN_THRESHOLDS = 41


@dataclass(frozen=True)
class Axis:
    """One key and its values."""

    name: str
    key: Key
    given: list[Any] | Range

    @property
    def size(self) -> int | None:
        """None for a range with no steps."""
        return len(self.given) if isinstance(self.given, list) else self.given.size

    @property
    def is_condition(self) -> bool:
        return self.key.path[0] not in _CHOICES

    def value(self, index: int) -> Any:
        return self.given[index] if isinstance(self.given, list) else self.typed(self.given.value(index))

    def values(self) -> list[Any]:
        return list({repr(value): value for value in map(self.value, range(self.size or 0))}.values())

    def typed(self, number: float) -> float:
        return round(number) if self.key.kind is int else number

    def shown(self, value: Any) -> Any:
        """The value as a cell of a table."""
        if isinstance(value, str) and is_scorer_file(value) and isinstance(self.given, list):
            names = [short_scorer_name(str(other)) for other in self.given]
            return short_scorer_name(value) if len(set(names)) == len(names) else value
        return value if isinstance(value, str | int | float) else json.dumps(value, default=str)


class Setup(NamedTuple):
    """One matcher, with a value for each axis but the threshold. It is matched once for all thresholds."""

    matcher: int
    values: tuple[Any, ...]


class Space:
    """A scenario's axes. Conditions come first, so that successive setups share their drives."""

    def __init__(self, scenario: Scenario) -> None:
        self.settings = scenario.sweep or SweepSettings.model_construct()
        varied = self.settings.varied() or {"threshold": _usual_thresholds(scenario)}
        self.all_axes = [_axis(name, given, bool(self.settings.trials)) for name, given in varied.items()]
        self.threshold = next((axis for axis in self.all_axes if axis.key == THRESHOLD), None)
        self.axes = sorted((a for a in self.all_axes if a.key != THRESHOLD), key=lambda a: not a.is_condition)
        self.conditions = [axis for axis in self.axes if axis.is_condition]
        distinct = _distinct_matchers(scenario, self.all_axes)
        self.own_thresholds = [scenario.threshold_of(entry) for entry, _ in distinct]
        self._tables: Tables = given_tables(scenario) | {
            "matchers": [table for _, table in distinct],
            "sweep": None,
        }
        own_keys = [axis.key.path[1] for axis in self.all_axes if axis.key.path[0] == "matchers"]
        self.labels = Scenario.model_validate(self._tables).labels(own_keys)
        self._check()
        self.thresholds = self.threshold.values() if self.threshold else None

    def tables(self, setup: Setup, with_conditions: bool = True) -> Tables:
        """The scenario at a setup, with its one matcher."""
        tables = self._tables | {"matchers": [self._tables["matchers"][setup.matcher]]}
        for axis, value in zip(self.axes, setup.values, strict=True):
            if with_conditions or not axis.is_condition:
                tables = assigned(tables, axis.key, value)
        return tables

    def _check(self) -> None:
        for axis in self.all_axes:
            if (first := next(other for other in self.all_axes if other.key == axis.key)) is not axis:
                raise InputError(f"sweep: `{first.name}` and `{axis.name}` are the same key. Remove one.")
        trials = self.settings.trials
        if trials and self.conditions:
            raise InputError(
                f"sweep.{self.conditions[0].name}: a search would just find the easiest drives. "
                "Remove this key, or `trials`."
            )
        factors = {axis.name: axis.size or 1 for axis in self.all_axes if not trials or axis.key == THRESHOLD}
        factors |= {"trials": trials} if trials else {"matchers": len(self.labels)}
        if (size := math.prod(factors.values())) > MOST_POINTS:
            product = " × ".join(f"{count:,} {name}" for name, count in factors.items() if count > 1)
            raise InputError(
                f"sweep: {size:,} points ({product}) are too many; the limit is {MOST_POINTS:,}. "
                + ("Use fewer." if trials else "Use larger steps, or search with `trials = 100`.")
            )
        if self.threshold:
            self._check_thresholds(self.threshold)

    @staticmethod
    def _check_thresholds(axis: Axis) -> None:
        if (size := axis.size or 0) > MOST_THRESHOLDS:
            raise InputError(f"sweep.{axis.name}: {size:,} values are over the limit of {MOST_THRESHOLDS:,}.")
        for value in axis.values():
            if type(value) not in (int, float) or not math.isfinite(value):
                raise InputError(f"sweep.{axis.name}: every value should be a number, not {value!r}.")


def _usual_thresholds(scenario: Scenario) -> dict[str, float]:
    """From 5 to 9 for the paper's Tm and γ."""
    training = scenario.training or TrainingSettings()
    tm, span = training.threshold, training.accepted_span
    return {"from": tm - 0.75 * span, "to": tm + 1.25 * span, "count": _OPEN_THRESHOLDS}


def _axis(name: str, given: Any, searching: bool) -> Axis:
    try:
        key = find_key(name)
    except InputError as error:
        option = suggestion(SweepSettings, [name])
        message = f"{name}: unknown key. {option}" if option.startswith("Did") else error
        raise InputError(f"sweep.{message}") from None
    if key.path[0] in _FIXED or key.path[-1] in _FIXED or key.path == ("matchers",):
        raise InputError(f"sweep.{name}: this key cannot be varied.")
    if key.matcher is not None:
        raise InputError(f"sweep.{name}: a sweep varies a key of every matcher. Write `{key.path[-1]}`.")
    if not isinstance(given, dict):
        values = list(given) if isinstance(given, list | tuple) else [given]
        if not values:
            raise InputError(f"sweep.{name}: the list is empty. Give it at least one value.")
        return Axis(name, key, values)
    if key.kind not in (int, float):
        raise InputError(f"sweep.{name}: only numbers have ranges. Give a list in square brackets.")
    span = validated(Range, given, f"sweep.{name}")
    if span.size is None and not searching:
        raise InputError(f"sweep.{name}: give the range a `step` or a `count`.")
    if span.size is None and key == THRESHOLD:
        span = span.model_copy(update={"count": _OPEN_THRESHOLDS})
    return Axis(name, key, span)


def _distinct_matchers(scenario: Scenario, axes: list[Axis]) -> list[tuple[MatcherEntry, Tables]]:
    """Each matcher, and its table without what is varied. Those that differ in nothing else become one."""
    varied = {axis.key.path[1] for axis in axes if axis.key.path[0] == "matchers"}
    distinct: dict[MatcherEntry, tuple[MatcherEntry, Tables]] = {}
    for entry in scenario.matchers:
        kept = entry.model_dump(exclude_unset=True, exclude=varied)
        distinct.setdefault(MatcherEntry(**kept), (entry, kept))
    return list(distinct.values())
