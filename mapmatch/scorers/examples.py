"""Labelled candidates: what a scorer learns from and is tested on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from roadnets.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Examples:
    """One row for each candidate road of each fix. A fix's rows are adjacent, and exactly one is true."""

    inputs: Floats
    """(n, 2): D and Δθ', scaled to the reference noise."""
    raw_inputs: Floats
    """(n, 2): the same, unscaled."""
    is_true: Bools
    fix: Ints
    """The row's fix, counted from 0 with no gaps."""
    drive: Ints
    """The row's drive. Errors within a drive are correlated, so split by this."""

    @property
    def fix_count(self) -> int:
        return int(self.is_true.sum())

    @property
    def fix_starts(self) -> Ints:
        """The first row of each fix."""
        return np.flatnonzero(np.diff(self.fix, prepend=-1))

    def of_fixes(self, fixes: Ints) -> Examples:
        """Only the rows of these fixes."""
        rows = np.isin(self.fix, fixes)
        renumbered = np.unique(self.fix[rows], return_inverse=True)[1]
        return Examples(
            self.inputs[rows], self.raw_inputs[rows], self.is_true[rows], renumbered, self.drive[rows]
        )

    def true_ranks_first(self, scores: Floats) -> Bools:
        """For each fix, whether the true road scores above all its rivals."""
        best_rival = np.maximum.reduceat(np.where(self.is_true, -np.inf, scores), self.fix_starts)
        return scores[self.is_true] > best_rival

    @staticmethod
    def join(parts: Sequence[Examples]) -> Examples:
        """The parts one after another, with their fixes and drives kept apart."""
        if not parts:
            no_inputs, no_ids = np.empty((0, 2)), np.empty(0, int)
            return Examples(no_inputs, no_inputs, np.empty(0, bool), no_ids, no_ids)
        columns = {field.name: [getattr(part, field.name) for part in parts] for field in fields(Examples)}
        for name in ("fix", "drive"):
            firsts = np.cumsum([0, *(ids.max(initial=-1) + 1 for ids in columns[name][:-1])])
            columns[name] = [ids + first for ids, first in zip(columns[name], firsts, strict=True)]
        return Examples(**{name: np.concatenate(arrays) for name, arrays in columns.items()})
