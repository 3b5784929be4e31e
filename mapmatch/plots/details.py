"""What only the matcher knows, taken down for later: the rivals of a fix, and the scorer's surface."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mapmatch.plots.scene import DETAIL, RIVAL, Details, Memberships, Scene, Surface
from mapmatch.plots.trouble import trouble, window
from mapmatch.scorers import checked_scores, find_scorer, scorer_name
from mapmatch.scorers.contract import FAR_CORNER
from mapmatch.traces.trace import Trace
from roadnets.arrays import Ints, Records

if TYPE_CHECKING:
    from mapmatch.matching.matcher import Matcher
    from mapmatch.matching.result import MatchResult

MOST_DETAILS = 12_000
MOST_TRACES = 400
MOST_RIVALS = 3


def surface_of(scorer: Any) -> Surface:
    """scorer: a name, a file, an object or a matcher."""
    if isinstance(scorer, Surface):
        return scorer
    scorer = find_scorer(getattr(scorer, "scorer", scorer))
    grid = np.stack(np.meshgrid(*np.linspace(0, FAR_CORNER, 121).T), axis=-1)
    terms = scorer.memberships() if hasattr(scorer, "memberships") else []
    return Surface(
        name=scorer_name(scorer),
        scores=checked_scores(scorer, grid.reshape(-1, 2)).reshape(grid.shape[:2]),
        corner=FAR_CORNER,
        raw_inputs=bool(getattr(scorer, "raw_inputs", False)),
        memberships=[
            Memberships(t.label, np.asarray(t.x), list(t.names), np.asarray(t.grades)) for t in terms
        ],
    )


def details_of(scene: Scene, results: Sequence[MatchResult], matcher: Matcher) -> Details:
    details, rivals, count = [np.empty(0, DETAIL)], [np.empty(0, RIVAL)], 0
    for trace, stretch in _stretches(scene):
        rows, result = scene.fixes["row"][stretch], results[trace]
        details.append(np.empty(len(rows), DETAIL))
        details[-1]["fix"], details[-1]["way"] = np.arange(stretch.start, stretch.stop), result.edge[rows]
        rivals.append(_rivals(matcher, result.fused.select(rows), result.edge[rows]))
        rivals[-1]["detail"] += count
        count += len(rows)
    fixes, all_rivals = np.concatenate(details), np.concatenate(rivals)
    # Until here `way` holds an edge.
    edges, network = np.union1d(fixes["way"][fixes["way"] >= 0], all_rivals["way"]), matcher.network
    for table in fixes, all_rivals:
        table["way"] = np.where(table["way"] < 0, -1, np.searchsorted(edges, table["way"]))
    names = [network.names[name] for name in network.road_name[edges >> 1]]
    return Details(fixes, all_rivals, [str(way) for way in network.way_ids(edges)], names)


def _stretches(scene: Scene) -> Iterator[tuple[int, slice]]:
    """Whole traces while there is room: in turn the worst that is left, and one drawn by lot."""
    amiss, traces = trouble(scene), np.flatnonzero(np.diff(scene.first_fix))
    worst_first = traces[np.argsort(-np.maximum.reduceat(amiss, scene.first_fix[traces]), kind="stable")]
    in_turn = np.column_stack([worst_first, np.random.default_rng(0).permutation(traces)]).ravel()
    room = MOST_DETAILS
    for trace in list(dict.fromkeys(in_turn[: 2 * MOST_TRACES].tolist()))[:MOST_TRACES]:
        rows = scene.rows_of(trace)
        stretch = window(rows, rows.start + int(amiss[rows].argmax()), room)
        yield trace, stretch
        room -= stretch.stop - stretch.start
        if not room:
            return


def _rivals(matcher: Matcher, trace: Trace, chosen: Ints) -> Records:
    found = matcher.candidates(trace)
    raw = matcher.settings.decoder == "pointwise" and getattr(matcher.scorer, "raw_inputs", False)
    scores = checked_scores(matcher.scorer, found.raw_inputs if raw else found.inputs)
    order = np.lexsort([-scores, found.fix])
    # A rival is another way, and its best edge stands for it.
    ways = matcher.network.road_way_id
    way, chosen_edge = ways[found.edge[order] >> 1], chosen[found.fix[order]]
    order, way = (column[(way != ways[chosen_edge >> 1]) | (chosen_edge < 0)] for column in (order, way))
    pairs = found.fix[order].astype(np.int64) << 32 | np.unique(way, return_inverse=True)[1]
    order = order[np.sort(np.unique(pairs, return_index=True)[1])]
    order = order[np.arange(len(order)) - np.searchsorted(found.fix[order], found.fix[order]) < MOST_RIVALS]
    rivals = np.empty(len(order), RIVAL)
    rivals["detail"], rivals["way"], rivals["score"] = found.fix[order], found.edge[order], scores[order]
    rivals["distance"], rivals["angle"] = found.raw_inputs[order].T
    rivals["xy"] = matcher.network.locate(found.edge[order], found.offset[order])[0]
    return rivals
