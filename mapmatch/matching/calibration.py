"""Turn any scorer into a table of costs, so that kernels never see a scorer.

Scores have no scale of their own, so only their order is used: the inputs with the k-th highest score get
the k-th lowest cost of a reference likelihood. Inputs with equal scores share their mean cost.
A scorer that is a likelihood already says so with a `cost` method, which is used as it is.
"""

import numpy as np

from mapmatch.scorers.contract import Scorer, checked_scores, reference_cost
from mapmatch.scorers.trained import TrainedScorer
from roadnets.arrays import Floats
from roadnets.jit import inline

STEP_M, STEP_DEG = 1.0, 3.0
STEPS = 60  # so the table reaches 60 m and 180°


def cost_table(scorer: Scorer) -> Floats:
    steps = np.arange(STEPS + 1)
    inputs = np.column_stack([(steps * STEP_M).repeat(len(steps)), np.tile(steps * STEP_DEG, len(steps))])
    if hasattr(scorer, "cost"):
        return checked_scores(scorer, inputs, "cost").reshape(len(steps), len(steps)).copy()
    ranked_costs = np.sort(reference_cost(inputs))
    scores = checked_scores(scorer, inputs)
    if isinstance(scorer, TrainedScorer):
        scores = _without_dips(scores.reshape(len(steps), len(steps))).ravel()
    _, rank, ties = np.unique(-scores, return_inverse=True, return_counts=True)
    shared_costs = np.add.reduceat(ranked_costs, np.cumsum(ties) - ties) / ties
    return (shared_costs[rank] - shared_costs[0]).reshape(len(steps), len(steps))


def _without_dips(scores: Floats) -> Floats:
    """A nearer, better aligned road is never less likely. Where training says so, it lacked examples."""
    return np.maximum.accumulate(np.maximum.accumulate(scores[::-1, ::-1], axis=0), axis=1)[::-1, ::-1]


@inline
def look_up_cost(table: Floats, distance: float, angle: float) -> float:
    """Bilinear; inputs past the table's end cost the same as its end."""
    down, across = min(distance / STEP_M, STEPS - 1e-6), min(angle / STEP_DEG, STEPS - 1e-6)
    row, column = int(down), int(across)
    near = table[row, column] + (across - column) * (table[row, column + 1] - table[row, column])
    far = table[row + 1, column] + (across - column) * (table[row + 1, column + 1] - table[row + 1, column])
    return near + (down - row) * (far - near)
