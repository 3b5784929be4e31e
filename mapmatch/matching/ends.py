"""Where a piece of route begins and finishes. In doubt, an end is better inside the drive than beyond it."""

from typing import NamedTuple

from mapmatch.matching.line import seek
from roadnets.arrays import Record, Records
from roadnets.jit import inline

HAIR_M = 1e-3  # past a junction, so that a place there belongs to one road
FULL_LEAN_S = 4.0  # among denser fixes the ends count for little, and the route's length for more


class Ends(NamedTuple):
    """The smoother's estimates, in metres along the route."""

    start: float
    finish: float
    error: float


@inline
def draw_in_ends(model: Record, ends: Ends, line: Records, fixes: Records) -> None:
    """Lean inward, and stop at a junction rather than poke into a road by less than the error."""
    interval = (fixes[len(fixes) - 1].time - fixes[0].time) / len(fixes)
    lean = model.end_lean * ends.error * min(interval / FULL_LEAN_S, 1.0)
    lean, reach = min(lean, (ends.finish - ends.start) / 2), model.end_snap * ends.error
    start, finish = ends.start + lean, ends.finish - lean
    if finish - start > 4 * reach:
        start, finish = _junction_after(line, start, reach), _junction_before(line, finish, reach)
    for fix in fixes:
        fix.along = max(fix.along if model.ongoing else min(fix.along, finish), start)


@inline
def _junction_after(line: Records, along: float, reach: float) -> float:
    vertex = seek(line, 0, along) + 1
    while line[vertex].along < along + reach:
        if line[vertex].leg != line[vertex - 1].leg:
            return line[vertex].along + HAIR_M
        vertex += 1
    return along


@inline
def _junction_before(line: Records, along: float, reach: float) -> float:
    vertex = seek(line, len(line) - 2, along)
    while line[vertex].along > along - reach:
        if line[vertex].leg != line[vertex - 1].leg:
            return line[vertex].along - HAIR_M
        vertex -= 1
    return along
