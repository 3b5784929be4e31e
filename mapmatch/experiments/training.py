"""Labelled examples from simulated drives, or from a log whose roads are known."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mapmatch.experiments.measures import right_fixes
from mapmatch.experiments.world import as_trace
from mapmatch.matching.matcher import Candidates, Matcher
from mapmatch.scorers import Examples
from mapmatch.scorers.contract import reference_cost
from mapmatch.traces.trace import Trace
from roadnets.arrays import Bools
from roadnets.errors import InputError
from roadnets.network import Network
from sim import Drive

# A drive's errors are correlated, so the learning fixes come from about this many drives, if there are as
# many; but from fewer, rather than take only a handful from each.
DRIVES_WANTED = 50
FEWEST_FIXES_A_DRIVE = 20


def examples_from_drives(network: Network, drives: Iterable[Drive], fixes: int) -> Examples:
    """Up to this many labelled fixes. `drives` may be endless."""
    matcher = Matcher(network)
    return spread_over((label_drive(matcher, drive) for drive in drives), fixes)


def examples_from_logs(network: Network, traces: Iterable[Trace], way_column: str, fixes: int) -> Examples:
    """Up to this many labelled fixes, from traces whose `way_column` holds the way id of each known road."""
    matcher = Matcher(network)
    labelled = (label_log(matcher, trace, way_column) for trace in traces)
    examples = spread_over((trace for trace in labelled if trace.fix_count), fixes)
    if not examples.fix_count:
        raise InputError(
            f"No fix lies near the way that its `{way_column}` names. "
            "The column must hold the way ids of this map, and the map must cover the log."
        )
    return examples


def label_log(matcher: Matcher, trace: Trace, way_column: str) -> Examples:
    """Every fix whose known way is among its candidates. The direction is the one that fits its heading."""
    if trace.extra is None or way_column not in trace.extra:
        columns = ", ".join(map(str, () if trace.extra is None else trace.extra.columns)) or "none"
        raise InputError(
            f"The log has no column `{way_column}` of known roads. Name the column of way ids with "
            f"--way-column; those not otherwise in use are: {columns}."
        )
    # As text, since ids may be text. A column with blanks is often saved as 123.0.
    known = trace.extra[way_column].astype(str).str.strip().str.removesuffix(".0").to_numpy(str, na_value="")
    candidates = matcher.candidates(trace)
    ways = matcher.network.way_ids(candidates.edge).astype(str)
    return label(candidates, ways == known[candidates.fix])


def label_drive(matcher: Matcher, drive: Drive) -> Examples:
    """Every fix that has a right road among its candidates."""
    candidates = matcher.candidates(as_trace(drive))
    truth = replace(drive.truth, along=drive.truth.along[candidates.fix])
    # The measure of a right match also forgives the wrong direction, and a side road at its junction.
    is_driven = np.isin(candidates.edge, truth.route.edges)
    return label(candidates, is_driven & right_fixes(truth, candidates.edge, candidates.offset))


def label(candidates: Candidates, is_right: Bools) -> Examples:
    """Of a fix's right candidates, the likeliest is its true road, and its reverse is a rival.

    The other right ones are left out, and so is a fix that has none.
    """
    right = np.flatnonzero(is_right)
    right = right[np.lexsort((reference_cost(candidates.inputs[right]), candidates.fix[right]))]
    true_rows = right[np.unique(candidates.fix[right], return_index=True)[1]]
    is_true = np.zeros(len(is_right), bool)
    is_true[true_rows] = True
    true_edge = np.full(candidates.fix.max(initial=0) + 1, -1)
    true_edge[candidates.fix[true_rows]] = candidates.edge[true_rows]
    own = true_edge[candidates.fix]
    kept = (own >= 0) & (~is_right | (candidates.edge >> 1 == own >> 1))
    fix = np.cumsum(np.diff(candidates.fix[kept], prepend=-1) != 0) - 1
    return Examples(candidates.inputs[kept], candidates.raw_inputs[kept], is_true[kept], fix, 0 * fix)


def spread_over(drives: Iterable[Examples], fixes: int) -> Examples:
    """Up to this many fixes, evenly spaced over as many drives as it takes."""
    fair_share = max(FEWEST_FIXES_A_DRIVE, fixes // DRIVES_WANTED)
    taken, counted = [], 0.0
    for drive in drives:
        taken.append(_thinned(drive, fixes))
        # An empty drive counts for a little, so that an endless run of them ends.
        counted += max(min(drive.fix_count, fair_share), fair_share / 20)
        if counted >= fixes:
            break
    return _thinned(Examples.join(taken), fixes)


def _thinned(examples: Examples, fixes: int) -> Examples:
    if examples.fix_count <= fixes:
        return examples
    return examples.of_fixes(np.arange(fixes) * examples.fix_count // fixes)
