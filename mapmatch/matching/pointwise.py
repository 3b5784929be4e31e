"""The paper's decoder: each fix takes the candidate with the highest score, whatever its neighbours took."""

import math

import numpy as np

from mapmatch.matching.calibration import look_up_cost
from mapmatch.matching.fixes import STANDING_SPEED, Columns, distance_between
from mapmatch.matching.keys import angle_between, distance_scale, make_keys, measured_heading_scale
from mapmatch.matching.legs import LEG, finish_legs, leg_end, measure_legs, set_leg
from mapmatch.matching.line import VERTEX, most_vertices, seek, trace_line
from mapmatch.matching.pipeline import survey
from mapmatch.matching.positions import write_place
from mapmatch.matching.roads import Roads
from mapmatch.matching.status import Status
from mapmatch.matching.workspace import Workspace
from roadnets.arrays import Floats, Ints, Record, Records
from roadnets.index import MAX_RADIUS_M, find_feet
from roadnets.jit import allocating, doubled, inline, kernel, step
from roadnets.routing import NO_EDGE, count_path, offer_turns, open_search, settle_next, write_path

LEAST_RADIUS_M = 50.0
SPEED_NOISE = 0.5  # m/s, with what the speed does between fixes
CORNER_M = 3.0  # what a car may save on the centre line by rounding a junction

CANDIDATE = np.dtype(
    [
        ("fix", "i4"),  # in order of time
        ("row", "i4"),
        ("edge", "i4"),
        ("offset", "f8"),
        ("noise", "f8"),
        ("raw_inputs", "f8", 2),
        ("inputs", "f8", 2),
    ],
    align=True,
)


@kernel
def find_candidates(
    roads: Roads, models: Records, columns: Columns, work: Workspace, placed: Records
) -> tuple[Records, Records, float]:
    """Every allowed edge near every fix; the fixes; and the noise."""
    model = models[0]
    usable, noise, jitter, interval = survey(roads, model, columns, work, placed)
    fixes = work.fixes[: max(usable, 0)]
    candidates, count = np.empty(8 * len(fixes) + 2 * len(work.feet), CANDIDATE), 0
    make_keys(model, fixes, noise, jitter, interval, work.keys)
    heading = 0.0
    for i in range(len(fixes)):
        fix, key = fixes[i], work.keys[fixes[i].key]
        scale = measured_heading_scale(model, fix)
        if scale > 0:
            heading = fix.heading
        elif key.heading_scale > 0 or i == 0:
            heading, scale = key.heading, key.heading_scale
        elif fix.speed < STANDING_SPEED or math.isnan(fix.speed):
            scale = 0.5  # a standing car keeps its last good heading
        if count + 2 * len(work.feet) > len(candidates):
            candidates = doubled(candidates)
        count = _add_candidates(roads, model, fix, i, key.noise, heading, scale, work.feet, candidates, count)
    return candidates[:count], fixes, noise


@kernel
def place_winners(
    roads: Roads, table: Floats, fixes: Records, candidates: Records, scores: Floats, placed: Records
) -> tuple[Records, Ints]:
    """Fill `placed`. Return the legs that join the winners, and each winner's number among the candidates."""
    for fix in fixes:
        placed[fix.row].status = Status.OFF_ROAD.value
    winners, count, first = np.empty(len(fixes), np.int64), 0, 0
    while first < len(candidates):
        winners[count], first = _pick(table, candidates, scores, first, placed)
        count += 1
    matched = np.empty(count, fixes.dtype)
    for i in range(count):
        matched[i] = fixes[candidates[winners[i]].fix]
    legs = _join(roads, matched, candidates, winners)
    _place(roads, matched, legs, np.empty(most_vertices(roads.shapes, legs), VERTEX), placed)
    return legs, winners[:count]


@inline
def _add_candidates(
    roads: Roads,
    model: Record,
    fix: Record,
    number: int,
    noise: float,
    heading: float,
    heading_scale: float,
    feet: Records,
    candidates: Records,
    count: int,
) -> int:
    radius = model.given_radius_m
    if math.isnan(radius):
        radius = min(max(LEAST_RADIUS_M, 3 * noise), MAX_RADIUS_M)
    for foot in feet[: find_feet(roads.cells, fix.x, fix.y, radius, feet)]:
        for edge in (2 * foot.road, 2 * foot.road + 1):
            traits = roads.traits[edge]
            if not traits.wrong_way and traits.start_cost < math.inf:
                candidate, count = candidates[count], count + 1
                along, angle = (
                    min(foot.along, traits.length),
                    angle_between(heading, foot.bearing + 180 * (edge & 1)),
                )
                candidate.fix, candidate.row, candidate.edge, candidate.noise = number, fix.row, edge, noise
                candidate.offset = traits.length - along if edge & 1 else along
                candidate.raw_inputs[0], candidate.raw_inputs[1] = foot.distance, angle
                candidate.inputs[0] = foot.distance * distance_scale(noise)
                candidate.inputs[1] = angle * heading_scale
    return count


@step
def _pick(table: Floats, candidates: Records, scores: Floats, first: int, placed: Records) -> tuple[int, int]:
    """One fix's winner (ties go to the nearer, then the lower edge), and the next fix's first candidate."""
    best, end = first, first
    while end < len(candidates) and candidates[end].fix == candidates[first].fix:
        if _rank(candidates, scores, end) < _rank(candidates, scores, best):
            best = end
        end += 1
    winner, on_its_road, on_any = candidates[best], 0.0, 0.0
    for rival in candidates[first:end]:
        likelihood = math.exp(-look_up_cost(table, rival.inputs[0], rival.inputs[1]))
        on_its_road, on_any = (
            on_its_road + likelihood * (rival.edge >> 1 == winner.edge >> 1),
            on_any + likelihood,
        )
    row = placed[winner.row]
    row.status, row.confidence = Status.MATCHED.value, on_its_road / max(on_any, 1e-300)
    row.distance, row.angle = winner.inputs[0], winner.inputs[1]
    return best, end


@inline
def _rank(candidates: Records, scores: Floats, i: int) -> tuple[float, float, int]:
    return -scores[i], candidates[i].raw_inputs[0], candidates[i].edge


@allocating
def _join(roads: Roads, matched: Records, candidates: Records, winners: Ints) -> Records:
    """Join successive winners where a short path does, and fuse each one's two estimates of its place.

    A fix is left with its leg in `key` and its offset in `along`.
    """
    legs, path = np.empty(2 * len(matched) + 8, LEG), np.empty(64, np.int32)
    count, piece, variance = 0, -1, 0.0
    for i in range(len(matched)):
        fix, winner, before = matched[i], candidates[winners[i]], matched[max(i - 1, 0)]
        steps, passed = (-1, 0.0) if i == 0 else _reach(roads, legs[count - 1].edge, before, winner, fix)
        while count + steps + 2 > len(legs):
            legs = doubled(legs)
        if steps > len(path):
            path = np.empty(steps, np.int32)
        if steps < 0:
            piece, variance, fix.along = piece + 1, winner.noise**2, winner.offset
            set_leg(legs[count], piece, winner.edge, winner.offset, winner.offset)
            count += 1
        else:
            if steps > 0:
                write_path(roads.graph, winner.edge, path, steps)
            for edge in path[:steps]:
                legs[count - 1].to_offset = roads.traits[legs[count - 1].edge].length
                set_leg(legs[count], piece, edge, 0.0, 0.0)
                count += 1
            fix.along, variance = _fuse(before, fix, winner, passed, variance)
            leg = legs[count - 1]
            leg.to_offset = fix.along = min(max(fix.along, leg.to_offset), roads.traits[leg.edge].length)
        fix.key = count - 1
    measure_legs(roads.traits, legs[:count])
    return legs[:count]


@step
def _reach(roads: Roads, edge: int, before: Record, winner: Record, fix: Record) -> tuple[int, float]:
    """How many edges lead on to the winner's (-1: no short way), and the metres between their starts."""
    if edge == winner.edge:
        return 0, 0.0
    graph, longest = roads.graph, 2 * distance_between(before, fix) + 6 * winner.noise
    # With so high a cost for each metre, the search finds the shortest way and stays within `longest`.
    open_search(graph, graph.edges[winner.edge].x, graph.edges[winner.edge].y, 0.0, longest)
    graph.search[0].goal_cost_per_m = 1.0
    offer_turns(graph, edge, NO_EDGE, roads.traits[edge].length - before.along)
    reached = settle_next(graph)
    while reached != NO_EDGE and reached != winner.edge:
        if not roads.traits[reached].wrong_way:
            record = graph.edges[reached]
            offer_turns(graph, reached, reached, record.cost_so_far + record.cost + record.length)
        reached = settle_next(graph)
    if reached == NO_EDGE:
        return -1, 0.0
    passed, earlier = roads.traits[edge].length, graph.edges[reached].previous
    while earlier != NO_EDGE:
        passed, earlier = passed + roads.traits[earlier].length, graph.edges[earlier].previous
    return count_path(graph, reached), passed


@inline
def _fuse(before: Record, fix: Record, winner: Record, passed: float, variance: float) -> tuple[float, float]:
    """The paper's two estimates, by inverse variance: the last place advanced, and the fix's foot."""
    seconds, foot_variance = fix.time - before.time, winner.noise**2
    advanced = before.along + (before.speed + fix.speed) / 2 * seconds - passed
    variance += (SPEED_NOISE * seconds) ** 2 * (1 + seconds / 4) + (CORNER_M**2 if passed else 0.0)
    if not (advanced - winner.offset) ** 2 < 9 * (variance + foot_variance):
        return winner.offset, foot_variance  # no speed, or the two cannot both be right
    share = variance / (variance + foot_variance)
    return advanced + share * (winner.offset - advanced), share * foot_variance


@step
def _place(roads: Roads, matched: Records, legs: Records, line: Records, placed: Records) -> None:
    first = 0
    for end in range(1, len(matched) + 1):
        if end < len(matched) and legs[matched[end].key].piece == legs[matched[first].key].piece:
            continue
        first_leg, end_leg = matched[first].key, matched[end - 1].key + 1
        for fix in matched[first:end]:
            leg = legs[fix.key]
            fix.along = min(leg.along + fix.along - leg.from_offset, leg_end(leg))
            leg_line = line[: trace_line(roads.shapes, legs, fix.key, fix.key + 1, line)]
            write_place(
                roads.shapes, legs, leg_line[seek(leg_line, 0, fix.along)], fix.along, placed[fix.row]
            )
        finish_legs(legs[first_leg:end_leg], matched[first:end], placed)
        first = end
