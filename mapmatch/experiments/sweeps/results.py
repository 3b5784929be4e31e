"""A sweep's table, and its best point."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from mapmatch.experiments.keys import Tables, assigned
from mapmatch.experiments.metrics import COLUMNS, GAIN_COLUMNS, Row
from mapmatch.experiments.sweeps.bench import SPLITS
from mapmatch.experiments.sweeps.evaluation import Measured
from mapmatch.experiments.sweeps.objectives import LEAST_ACCEPTED, Goal, par_accuracy
from mapmatch.experiments.sweeps.space import THRESHOLD, Setup, Space
from roadnets.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_NO_FIGURES: Row = dict.fromkeys((*COLUMNS, *GAIN_COLUMNS))


class _Point(NamedTuple):
    setup: Setup
    threshold: float | None
    condition: str
    choice: str
    rows: dict[str, Row]  # by split


class SweepResult:
    """`table` is sweep.csv. The best point is chosen on the split "tune"; "test" is held out.

    A sweep over conditions, such as the noise, has one best choice: the best on average over them.
    """

    def __init__(self, space: Space, measured: Sequence[tuple[Setup, Measured]], reused: int = 0) -> None:
        self.space, self.goal, self.reused = space, Goal.of(space), reused
        self._points = [point for setup, own in measured for point in _points(space, setup, own)]
        self._rate()
        self._best = self._choose()
        self.rows: list[Row] = [
            {"point": number} | row | {"best": point.choice == self._best[0].choice}
            for number, point in enumerate(self._points)
            for row in point.rows.values()
        ]
        remarks = list(dict.fromkeys(own.remark for _, own in measured if own.rows and own.remark))
        self.notes = self._failure_notes() + self._choice_notes() + _first_and_count(remarks)
        """What the user should know about the result."""

    def __repr__(self) -> str:
        return f"<SweepResult of {self.point_count:,} points; best: {self.best}>"

    @property
    def point_count(self) -> int:
        return len(self._points)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each point and split."""
        import pandas as pd

        return pd.DataFrame(self.rows)

    @property
    def best(self) -> dict[str, Any]:
        """The chosen matcher's label, and the chosen value of each varied key that is not a condition."""
        row = self._best[0].rows["tune"]
        chosen = (axis.name for axis in self.space.all_axes if not axis.is_condition)
        return {name: row[name] for name in ("matcher", *chosen)}

    def best_tables(self) -> Tables:
        """The scenario with the best choices made."""
        point = self._best[0]
        tables = self.space.tables(point.setup, with_conditions=False)
        return tables if point.threshold is None else assigned(tables, THRESHOLD, point.threshold)

    def _rate(self) -> None:
        rivals = defaultdict(list)
        for point in self._points:
            for split, row in point.rows.items():
                if not row["error"]:
                    rivals[point.condition, split].append(row)
        for rows in rivals.values():
            par = par_accuracy(rows)
            for row in rows:
                row["objective"] = self.goal.value(row, par)

    def _choose(self) -> list[_Point]:
        """The best choice's points. One that failed under some conditions loses to any that did not."""
        choices = defaultdict(list)
        for point in self._points:
            if point.rows["tune"]["objective"] is not None:
                choices[point.choice].append(point)
        if not choices:
            cause = self._points[0].rows["tune"]["error"] or "No fix was matched."
            raise InputError(f"sweep: every point failed. {cause}")
        most = max(map(len, choices.values()))
        complete = [points for points in choices.values() if len(points) == most]
        best = max(complete, key=partial(_tuning_mean, "objective"))
        if self.goal.name != "balanced" or _tuning_mean("objective", best) > 0:
            return best
        # Nothing beats accepting everything, or nothing, so there is no reason to move the threshold.
        complete.sort(key=lambda points: abs((points[0].threshold or 0) - self._own_threshold(points[0])))
        return max(complete, key=partial(_tuning_mean, "match_rate"))

    def _own_threshold(self, point: _Point) -> float:
        return self.space.own_thresholds[point.setup.matcher]

    def _failure_notes(self) -> list[str]:
        errors = [error for point in self._points if (error := point.rows["tune"]["error"])]
        if not errors:
            return []
        return [f"{len(errors):,} of {self.point_count:,} points failed. The first: {errors[0]}"]

    def _choice_notes(self) -> list[str]:
        tuning = [point.rows["tune"] for point in self._best]
        if self.goal.name == "accepted" and any(row["objective"] < 0 for row in tuning):
            return [
                f"No point reaches the required accuracy with {LEAST_ACCEPTED:.0%} of the fixes accepted"
                f"{' under every condition' * bool(self.space.conditions)}, so the best is only the nearest. "
                "Lower sweep.required_accuracy, or use a better matcher."
            ]
        if self.goal.name == "accepted" and all(
            (row["unfiltered_accuracy"] or 0) >= self.goal.required_accuracy for row in tuning
        ):
            return ["The required accuracy is met with no fix rejected. Raise sweep.required_accuracy."]
        if self.goal.name == "balanced" and _tuning_mean("objective", self._best) <= 0:
            return [
                "No threshold is clearly more accurate than accepting every fix, so the one nearest to the "
                "scenario's own is kept. Wrong fixes score like right ones, or are too few to tell."
            ]
        held_out = [point.rows["test"] for point in self._best]
        if self.goal.name in ("accepted", "balanced") and all(
            (row["objective"] or 0) < 0 for row in held_out
        ):
            return ["The held-out drives do not confirm the best point. More drives would choose better."]
        return [note for name, value in self.best.items() if (note := self._end_note(name, value))]

    def _end_note(self, name: str, value: Any) -> str | None:
        tried = {point.rows["tune"][name] for point in self._points}
        if (
            len(tried) > 2
            and all(type(x) in (int, float) for x in tried)
            and value in (min(tried), max(tried))
        ):
            return f"The best {name} is at an end of those tried. A wider range may hold a better one."
        return None


def _points(space: Space, setup: Setup, measured: Measured) -> list[_Point]:
    cells = {axis.name: axis.shown(value) for axis, value in zip(space.axes, setup.values, strict=True)}
    condition, choice = repr(setup.values[: len(space.conditions)]), setup.values[len(space.conditions) :]
    points = []
    for index, threshold in enumerate(space.thresholds or [None]):
        values = {axis.name: cells.get(axis.name, threshold) for axis in space.all_axes}
        rows = {
            split: {
                "matcher": space.labels[setup.matcher],
                **values,
                "split": split,
                "objective": None,
                "best": False,
                **(measured.rows[split][index] if measured.rows else _NO_FIGURES),
                "error": None if measured.rows else measured.remark,
            }
            for split in SPLITS
        }
        points.append(_Point(setup, threshold, condition, repr((setup.matcher, choice, threshold)), rows))
    return points


def _tuning_mean(column: str, points: list[_Point]) -> float:
    return fmean(point.rows["tune"][column] for point in points)


def _first_and_count(remarks: list[str]) -> list[str]:
    return [f"{remarks[0]} Nor did some other trainings."] if len(remarks) > 1 else remarks
