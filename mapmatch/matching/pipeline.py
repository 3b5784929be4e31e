"""The stages of the `route` decoder, joined into one kernel so that a short trace costs one call."""

import math
from typing import NamedTuple

import numpy as np

from mapmatch.matching.confidence import chance_within_ends, find_margins, key_confidence
from mapmatch.matching.decode import MAX_FEET, decode
from mapmatch.matching.fixes import FIX, Columns, read_fixes
from mapmatch.matching.keys import KEY, make_keys
from mapmatch.matching.lattice import Lattice
from mapmatch.matching.leaps import undo_leaps
from mapmatch.matching.legs import LEG, chosen_legs, cut_legs, finish_legs
from mapmatch.matching.line import VERTEX, most_vertices, seek, trace_line
from mapmatch.matching.noise import (
    SAMPLES,
    find_jitter,
    guess_noise,
    robust_sigma,
    share_out_accuracy,
    usual_interval,
)
from mapmatch.matching.positions import find_places, write_inputs, write_place
from mapmatch.matching.roads import Roads
from mapmatch.matching.sensors import distrust_sensors
from mapmatch.matching.smoother import IGNORED, MEMO
from mapmatch.matching.status import Status
from roadnets.arrays import Floats, Record, Records
from roadnets.index import FOOT
from roadnets.jit import allocating, inline, kernel, step

NEEDS_ORDER = -1.0  # returned in place of the noise


class Work(NamedTuple):
    """A trace that is ready to decode."""

    fixes: Records
    keys: Records  # room for them
    feet: Records
    sizes: Floats
    noise: float
    jitter: float
    interval: float


@kernel
def match_route(
    roads: Roads, models: Records, table: Floats, columns: Columns, placed: Records
) -> tuple[Records, float]:
    """Fill `placed`, and return the legs and the noise."""
    model = models[0]
    work = prepare(roads, model, columns, placed)
    if not len(work.fixes):
        return np.empty(0, LEG), work.noise
    undo_leaps(work.fixes, work.jitter)
    noise, tries = work.noise, 3 if math.isnan(model.given_noise_m) else 1
    while True:
        count = make_keys(model, work.fixes, noise, work.jitter, work.interval, work.keys)
        lattice = decode(roads, model, table, work.keys[: count + 1], work.feet)
        seen, tries = _noise_seen(lattice, work.keys[:count], work.sizes), tries - 1
        if tries == 0 or seen < 1.3 * noise + 2:
            break
        noise = 1.1 * seen  # among close roads, the nearest hides how large the noise is
    keys = work.keys[:count]
    legs = chosen_legs(roads.traits, lattice, keys, work.fixes)
    find_margins(lattice, work.keys[: count + 1], legs)
    _mark_unexplained(lattice, keys, work.fixes, placed)
    line, memos = np.empty(most_vertices(roads.shapes, legs), VERTEX), np.empty(len(work.fixes), MEMO)
    kept, noise = _place_pieces(roads, model, work, keys, legs, line, memos, placed)
    return legs[:kept], noise


@allocating
def prepare(roads: Roads, model: Record, columns: Columns, placed: Records) -> Work:
    fixes, feet = np.empty(len(placed), FIX), np.empty(MAX_FEET, FOOT)
    count = read_fixes(roads.frame, columns, fixes, placed)
    fixes, sizes = fixes[: max(count, 0)], np.empty(max(count, 10 * SAMPLES))
    keys = np.empty(len(fixes) + 1, KEY)
    if count <= 0:
        return Work(fixes, keys, feet, sizes, NEEDS_ORDER if count else math.nan, 0.0, 0.0)
    share_out_accuracy(fixes, sizes)
    jitter, noise = find_jitter(fixes, sizes), model.given_noise_m
    if math.isnan(noise):
        noise = max(guess_noise(roads.cells, fixes, feet, sizes), jitter)
    distrust_sensors(fixes, noise)
    return Work(fixes, keys, feet, sizes, noise, jitter, usual_interval(fixes, sizes))


@step
def _noise_seen(lattice: Lattice, keys: Records, sizes: Floats) -> float:
    count = 0
    for i in range(0, len(keys), len(keys) // (4 * SAMPLES) + 1):
        state = lattice.states[keys[i].chosen]
        if state.edge >= 0 and state.seen_at == i and not keys[i].dead_reckoned:
            sizes[count], count = state.distance, count + 1
    return robust_sigma(sizes, count)


@step
def _mark_unexplained(lattice: Lattice, keys: Records, fixes: Records, placed: Records) -> None:
    for i in range(len(keys)):
        key = keys[i]
        if key.leg < 0 or lattice.states[key.chosen].seen_at != i:
            off_road_too = (i > 0 and keys[i - 1].leg < 0) or (i + 1 < len(keys) and keys[i + 1].leg < 0)
            alone = len(keys) > 1 and key.end_fix - key.first_fix == 1 and not off_road_too
            status = Status.OFF_ROAD if key.leg < 0 and not alone else Status.OUTLIER
            for j in range(key.first_fix, key.end_fix):
                placed[fixes[j].row].status, fixes[j].extra_variance = status.value, IGNORED


@step
def _place_pieces(
    roads: Roads,
    model: Record,
    work: Work,
    keys: Records,
    legs: Records,
    line: Records,
    memos: Records,
    placed: Records,
) -> tuple[int, float]:
    """Return how many legs are left once pieces are cut to their fixes, and the noise that the fixes show."""
    kept, first, noise_sum, noise_fixes = 0, 0, 0.0, 0
    while first < len(keys):
        if keys[first].leg < 0:
            first += 1
            continue
        last, end = _piece_keys(keys, work.fixes, legs, first)
        fixes = work.fixes[keys[first].first_fix : keys[last].end_fix]
        first_leg, end_leg = keys[first].leg, keys[last].leg + 1
        piece_line = line[: trace_line(roads.shapes, legs, first_leg, end_leg, line)]
        noise, end_error = find_places(model, piece_line, keys, fixes, memos, work.sizes)
        _write_rows(roads, model, piece_line, keys, fixes, legs, end_error, placed)
        kept_before, kept = (
            kept,
            cut_legs(legs, first_leg, end_leg, fixes[0].along, fixes[len(fixes) - 1].along, kept),
        )
        finish_legs(legs[kept_before:kept], fixes, placed)
        first, noise_sum, noise_fixes = end, noise_sum + noise * len(fixes), noise_fixes + len(fixes)
    return kept, noise_sum / noise_fixes


@inline
def _piece_keys(keys: Records, fixes: Records, legs: Records, first: int) -> tuple[int, int]:
    """The piece's last key that is not an outlier, and the key after the piece."""
    last, end = first, first + 1
    while end < len(keys) and keys[end].leg >= 0 and legs[keys[end].leg].piece == legs[keys[first].leg].piece:
        if fixes[keys[end].first_fix].extra_variance < IGNORED:
            last = end
        end += 1
    return last, end


@inline
def _write_rows(
    roads: Roads,
    model: Record,
    line: Records,
    keys: Records,
    fixes: Records,
    legs: Records,
    end_error: float,
    placed: Records,
) -> None:
    start, finish = fixes[0].along, fixes[len(fixes) - 1].along
    cursor, bearing_of, bearing, confidence_of, confidence = 0, -1, 0.0, -1, 0.0
    for fix in fixes:
        cursor, key, row = seek(line, cursor, fix.along), keys[fix.key], placed[fix.row]
        if cursor != bearing_of:
            bearing_of, bearing = cursor, math.degrees(math.atan2(line[cursor].east, line[cursor].north))
        if fix.key != confidence_of:
            confidence_of, confidence = fix.key, key_confidence(model, key)
        write_place(roads.shapes, legs, line[cursor], fix.along, row)
        if fix.leap > 6 * key.noise:
            row.status = Status.OUTLIER.value
        write_inputs(line[cursor], fix, key, bearing, row)
        from_end = min(fix.along - start, finish - fix.along) + model.end_shift * end_error
        row.confidence = confidence * (chance_within_ends(from_end, end_error) if finish > start else 1.0)
