"""From decoded keys to rows: a status for each fix, and a place on its piece of the route."""

import math
from typing import NamedTuple

from mapmatch.matching.confidence import chance_within_ends, key_confidence
from mapmatch.matching.ends import Ends
from mapmatch.matching.legs import cut_legs, finish_legs
from mapmatch.matching.line import seek, trace_line
from mapmatch.matching.positions import find_places, write_inputs, write_place
from mapmatch.matching.roads import Shapes
from mapmatch.matching.smoother import IGNORED
from mapmatch.matching.status import Status
from roadnets.arrays import Floats, Record, Records
from roadnets.jit import inline, step

MOST_STRAY_FIXES = 2  # more in a row that lead off the route, and never back, are off the map
LONGEST_GUESS_S = 20.0  # an outlier is placed by its time only this soon after a good fix


class Route(NamedTuple):
    keys: Records
    fixes: Records
    legs: Records
    placed: Records


@step
def label_unexplained(states: Records, keys: Records, fixes: Records, placed: Records) -> None:
    """A run of keys on no road is outliers if it is short, or if the route goes on through it."""
    first = 0
    while first < len(keys):
        end = first
        while end < len(keys) and (keys[end].leg < 0 or states[keys[end].chosen].seen_at != end):
            end += 1
        if end > first:
            run = fixes[keys[first].first_fix : keys[end - 1].end_fix]
            bridged = end < len(keys) and states[keys[end].chosen].joined
            stray = len(run) <= MOST_STRAY_FIXES and len(run) < len(fixes)
            status = Status.OUTLIER if bridged or stray else Status.OFF_ROAD
            for fix in run:
                placed[fix.row].status, fix.extra_variance = status.value, IGNORED
        first = end + 1


@step
def place_pieces(
    shapes: Shapes, model: Record, route: Route, line: Records, memos: Records, sizes: Floats
) -> tuple[int, float]:
    """Return how many legs are left once pieces are cut to their fixes, and the noise that the fixes show."""
    keys, legs = route.keys, route.legs
    kept, first, noise_sum, noise_fixes = 0, 0, 0.0, 0
    while first < len(keys):
        if keys[first].leg < 0:
            first += 1
            continue
        last, end = _piece_keys(route, first)
        fixes = route.fixes[keys[first].first_fix : keys[last].end_fix]
        first_leg, end_leg, kept_before = keys[first].leg, keys[last].leg + 1, kept
        piece_line = line[: trace_line(shapes, legs, first_leg, end_leg, line)]
        noise, ends = find_places(model, piece_line, keys, fixes, memos, sizes)
        _write_rows(shapes, model, route, piece_line, fixes, ends)
        kept = cut_legs(legs, first_leg, end_leg, fixes[0].along, fixes[len(fixes) - 1].along, kept)
        finish_legs(legs[kept_before:kept], fixes, route.placed)
        first, noise_sum, noise_fixes = end, noise_sum + noise * len(fixes), noise_fixes + len(fixes)
    return kept, noise_sum / noise_fixes


@inline
def _piece_keys(route: Route, first: int) -> tuple[int, int]:
    """The piece's last key that is not an outlier, and the key after the piece."""
    keys, piece = route.keys, route.legs[route.keys[first].leg].piece
    last, end = first, first + 1
    while end < len(keys) and keys[end].leg >= 0 and route.legs[keys[end].leg].piece == piece:
        if route.fixes[keys[end].first_fix].extra_variance < IGNORED:
            last = end
        end += 1
    return last, end


@inline
def _write_rows(
    shapes: Shapes, model: Record, route: Route, line: Records, fixes: Records, ends: Ends
) -> None:
    cursor, bearing_of, bearing, confidence_of, confidence, good_time = 0, -1, 0.0, -1, 0.0, 0.0
    for fix in fixes:
        cursor, key, row = seek(line, cursor, fix.along), route.keys[fix.key], route.placed[fix.row]
        if fix.extra_variance < IGNORED:
            good_time = fix.time
        elif fix.time - good_time > LONGEST_GUESS_S:
            continue
        if cursor != bearing_of:
            bearing_of, bearing = cursor, math.degrees(math.atan2(line[cursor].east, line[cursor].north))
        if fix.key != confidence_of:
            confidence_of, confidence = fix.key, key_confidence(model, key)
        if fix.leap > 6 * key.noise:
            row.status = Status.OUTLIER.value
        write_place(shapes, route.legs, line[cursor], fix.along, row)
        write_inputs(model, line[cursor], fix, key, bearing, row)
        row.confidence = confidence * (chance_within_ends(model, ends, fix.along) if len(fixes) > 1 else 1.0)
