"""The stages of the `route` decoder, joined into one kernel so that a short trace costs one call."""

import math
from typing import NamedTuple

import numpy as np

from mapmatch.matching.confidence import find_margins
from mapmatch.matching.decode import MAX_FEET, decode
from mapmatch.matching.fixes import FIX, Columns, read_fixes
from mapmatch.matching.keys import KEY, make_keys
from mapmatch.matching.leaps import undo_leaps
from mapmatch.matching.legs import LEG, chosen_legs
from mapmatch.matching.line import VERTEX, most_vertices
from mapmatch.matching.noise import (
    SAMPLES,
    find_jitter,
    guess_noise,
    noise_on_route,
    share_out_accuracy,
    usual_interval,
)
from mapmatch.matching.pieces import Route, label_unexplained, place_pieces
from mapmatch.matching.roads import Roads
from mapmatch.matching.sensors import distrust_sensors
from mapmatch.matching.smoother import MEMO
from roadnets.arrays import Floats, Record, Records
from roadnets.frame import Frame
from roadnets.index import FOOT, Index
from roadnets.jit import allocating, pinned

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


@pinned
def match_route(
    roads: Roads, models: Records, table: Floats, columns: Columns, placed: Records
) -> tuple[Records, float]:
    """Fill `placed`, and return the legs and the noise."""
    model = models[0]
    work = prepare(roads.frame, roads.cells, model, columns, placed)
    if not len(work.fixes):
        return np.empty(0, LEG), work.noise
    undo_leaps(work.fixes, work.jitter)
    noise, tries = work.noise, 3 if math.isnan(model.given_noise_m) else 1
    while True:
        count = make_keys(model, work.fixes, noise, work.jitter, work.interval, work.keys)
        lattice = decode(roads, model, table, work.keys[: count + 1], work.feet)
        seen, tries = noise_on_route(lattice.states, work.keys[:count], work.sizes), tries - 1
        if tries == 0 or seen < 1.3 * noise + 2:
            break
        noise = 1.1 * seen  # among close roads, the nearest hides how large the noise is
    keys = work.keys[:count]
    legs = chosen_legs(roads.traits, lattice, keys, work.fixes)
    find_margins(model, roads.graph.edges, lattice, work.keys[: count + 1], legs)
    label_unexplained(lattice.states, keys, work.fixes, placed)
    line, memos = np.empty(most_vertices(roads.shapes, legs), VERTEX), np.empty(len(work.fixes), MEMO)
    kept, noise = place_pieces(
        roads.shapes, model, Route(keys, work.fixes, legs, placed), line, memos, work.sizes
    )
    return legs[:kept], noise


@allocating
def prepare(frame: Frame, cells: Index, model: Record, columns: Columns, placed: Records) -> Work:
    fixes, feet = np.empty(len(placed), FIX), np.empty(MAX_FEET, FOOT)
    count = read_fixes(frame, columns, fixes, placed)
    fixes, sizes = fixes[: max(count, 0)], np.empty(max(count, 10 * SAMPLES))
    keys = np.empty(len(fixes) + 1, KEY)
    if count <= 0:
        return Work(fixes, keys, feet, sizes, NEEDS_ORDER if count else math.nan, 0.0, 0.0)
    share_out_accuracy(fixes, sizes)
    jitter, noise = find_jitter(fixes, sizes), model.given_noise_m
    if math.isnan(noise):
        noise = max(guess_noise(cells, fixes, feet, sizes), jitter)
    distrust_sensors(fixes, noise)
    return Work(fixes, keys, feet, sizes, noise, jitter, usual_interval(fixes, sizes))
