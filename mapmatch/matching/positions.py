"""Place the fixes of one piece of route on its centre line."""

import math

from mapmatch.matching.ends import Ends, draw_in_ends
from mapmatch.matching.keys import angle_between, distance_scale, measured_heading_scale
from mapmatch.matching.line import degrees_at, seek
from mapmatch.matching.noise import robust_sigma, with_usual_noise
from mapmatch.matching.roads import Shapes
from mapmatch.matching.smoother import IGNORED, Errors, smooth
from roadnets.arrays import Floats, Record, Records
from roadnets.jit import inline, step

BLOCK_FIXES, OVERLAP_FIXES = 4096, 128
SECOND_PASS_S = 10.0  # denser fixes move far enough in the first pass to be round another corner


@step
def find_places(
    model: Record, line: Records, keys: Records, fixes: Records, memos: Records, sizes: Floats
) -> tuple[float, Ends]:
    """Set each fix's `along`. Return the noise that the fixes show, and the ends."""
    _start_from_keys(line, keys, fixes)
    errors = _measure_errors(model, line, fixes, sizes)
    end_error = _smooth_in_blocks(model, errors, line, fixes, memos, sizes)
    _never_go_back(fixes, sizes)
    ends = Ends(fixes[0].along, fixes[len(fixes) - 1].along, end_error)
    draw_in_ends(model, ends, line, fixes)
    return math.sqrt(errors.slow + errors.white), ends


@inline
def write_place(shapes: Shapes, legs: Records, vertex: Record, along: float, row: Record) -> None:
    leg, ahead = legs[vertex.leg], along - vertex.along
    row.piece, row.edge, row.offset = leg.piece, leg.edge, leg.from_offset + along - leg.along
    row.along = along
    row.lon, row.lat = degrees_at(
        shapes, vertex.point, vertex.road_along + (-ahead if leg.edge & 1 else ahead)
    )


@inline
def write_inputs(
    model: Record, vertex: Record, fix: Record, key: Record, bearing: float, row: Record
) -> None:
    """D and Δθ' of the road that the fix was placed on."""
    row.distance = max(abs(_aside(vertex, fix)), fix.leap) * distance_scale(key.noise)
    own_scale = measured_heading_scale(model, fix)
    if own_scale > 0:
        row.angle = angle_between(fix.heading, bearing) * own_scale
    else:
        row.angle = angle_between(key.heading, bearing) * key.heading_scale


@inline
def _smooth_in_blocks(
    model: Record, errors: Errors, line: Records, fixes: Records, memos: Records, saved: Floats
) -> float:
    """Blocks keep the memos of a long piece in the cache. Each starts with some fixes that are done."""
    passes = 2 if fixes[len(fixes) - 1].time - fixes[0].time < SECOND_PASS_S * len(fixes) else 1
    first, done, cursor, end_error = 0, 0, 0, 0.0
    while True:
        block, cursor = fixes[first : first + BLOCK_FIXES], seek(line, cursor, fixes[first].along)
        for i in range(done):
            saved[i] = block[i].along
        for _ in range(passes):
            end_error = smooth(model, errors, line, cursor, block, memos)
        for i in range(done):
            block[i].along = saved[i]
        if first + BLOCK_FIXES >= len(fixes):
            return end_error
        first, done = first + BLOCK_FIXES - 2 * OVERLAP_FIXES, OVERLAP_FIXES


@inline
def _aside(vertex: Record, fix: Record) -> float:
    return (fix.x - vertex.x) * vertex.north - (fix.y - vertex.y) * vertex.east


@inline
def _start_from_keys(line: Records, keys: Records, fixes: Records) -> None:
    cursor = 0
    for fix in fixes:
        key = keys[fix.key]
        cursor = seek(line, cursor, key.along)
        along = key.along + (fix.x - key.x) * line[cursor].east + (fix.y - key.y) * line[cursor].north
        along = along if fix.extra_variance < IGNORED else key.along
        fix.along, fix.agility = min(max(along, line[0].along), line[len(line) - 1].along), 1.0


@inline
def _measure_errors(model: Record, line: Records, fixes: Records, sizes: Floats) -> Errors:
    """Split the distances aside of the route into what lasts from one fix to the next, and what does not."""
    half, lane_sum, lane_count = len(sizes) // 2, 0.0, 0
    changes, count, pairs, cursor, seconds = sizes[half:], 0, 0, 0, 0.0
    for i in range(0, len(fixes), len(fixes) // 200 + 1):
        fix, before = fixes[i], fixes[max(i - 1, 0)]
        if fix.extra_variance >= IGNORED:
            continue
        earlier = seek(line, cursor, before.along)
        cursor = seek(line, earlier, fix.along)
        aside = _aside(line[cursor], fix)
        sizes[count], count = abs(aside), count + 1
        if line[cursor].two_way:
            lane_sum, lane_count = lane_sum + min(max(aside, -15.0), 15.0), lane_count + 1
        alike = line[cursor].east * line[earlier].east + line[cursor].north * line[earlier].north > 0.95
        if fix.time > before.time and alike and before.extra_variance < IGNORED:
            changes[pairs], pairs = abs(aside - _aside(line[earlier], before)), pairs + 1
            seconds += fix.time - before.time
    variance = max(with_usual_noise(robust_sigma(sizes, count), count) ** 2, 0.01)
    kept = 1 - robust_sigma(changes, pairs) ** 2 / (2 * variance)
    slow_share = kept * math.exp(min(seconds / max(pairs, 1) / model.bias_s, 1.0))
    slow_share = (min(max(slow_share, 0.0), 0.99) * pairs + 0.7 * 4) / (pairs + 4)
    independent = min(
        lane_count, (fixes[len(fixes) - 1].time - fixes[0].time) / model.bias_s * lane_count / max(count, 1)
    )
    lane = lane_sum / max(lane_count, 1) * independent / (independent + variance / 3)
    variance = max(variance - lane**2 * lane_count / max(count, 1), variance / 2)
    return Errors(variance * slow_share, variance * (1 - slow_share), lane)


@inline
def _never_go_back(fixes: Records, highest: Floats) -> None:
    """The midpoint of the highest place so far and the lowest still to come."""
    high, low = -math.inf, math.inf
    for i in range(len(fixes)):
        highest[i] = high = max(high, fixes[i].along)
    for i in range(len(fixes) - 1, -1, -1):
        low = min(low, fixes[i].along)
        fixes[i].along = (highest[i] + low) / 2
