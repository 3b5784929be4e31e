"""The stages of the `route` decoder, joined into one kernel so that a short trace costs one call."""

import math
from typing import NamedTuple

import numpy as np

from mapmatch.matching.confidence import find_margins
from mapmatch.matching.decode import decode
from mapmatch.matching.fixes import Columns, read_fixes
from mapmatch.matching.keys import make_keys
from mapmatch.matching.leaps import undo_leaps
from mapmatch.matching.legs import LEG, chosen_legs
from mapmatch.matching.line import VERTEX, most_vertices
from mapmatch.matching.noise import (
    find_jitter,
    guess_noise,
    noise_on_route,
    share_out_accuracy,
    shows_more_noise,
    usual_interval,
)
from mapmatch.matching.pieces import Route, label_unexplained, place_pieces
from mapmatch.matching.roads import Roads
from mapmatch.matching.sensors import distrust_sensors
from mapmatch.matching.workspace import Workspace
from roadnets.arrays import Floats, Record, Records
from roadnets.jit import pinned, step

NEEDS_ORDER = -1.0  # returned in place of the noise


class Survey(NamedTuple):
    """What a first look at a trace shows."""

    usable: int  # fixes, or -1 if the rows need an order
    noise: float
    jitter: float
    interval: float


@pinned
def match_route(
    roads: Roads, models: Records, table: Floats, columns: Columns, work: Workspace, placed: Records
) -> tuple[Records, float]:
    """Fill `placed`, and return the legs and the noise."""
    model = models[0]
    usable, noise, jitter, interval = survey(roads, model, columns, work, placed)
    if usable <= 0:
        return np.empty(0, LEG), NEEDS_ORDER if usable else math.nan
    fixes, tries = work.fixes[:usable], 3 if math.isnan(model.given_noise_m) else 1
    undo_leaps(fixes, jitter)
    while True:
        count = make_keys(model, fixes, noise, jitter, interval, work.keys)
        lattice = decode(roads, model, table, work.keys[: count + 1], work.feet)
        seen, tries = noise_on_route(lattice.states, work.keys[:count], work.sizes), tries - 1
        if tries == 0 or not shows_more_noise(fixes, seen, noise):
            break
        noise = 1.1 * seen  # among close roads, the nearest hides how large the noise is
    keys = work.keys[:count]
    legs = chosen_legs(roads.traits, lattice, keys, fixes)
    find_margins(model, roads.graph.edges, lattice, work.keys[: count + 1], legs)
    label_unexplained(lattice.states, keys, fixes, placed)
    line, route = np.empty(most_vertices(roads.shapes, legs), VERTEX), Route(keys, fixes, legs, placed)
    kept, noise = place_pieces(roads.shapes, model, route, line, work.memos, work.sizes)
    return legs[:kept], noise


@step
def survey(roads: Roads, model: Record, columns: Columns, work: Workspace, placed: Records) -> Survey:
    """Fill `work.fixes`."""
    count = read_fixes(roads.frame, columns, work.fixes, placed)
    if count <= 0:
        return Survey(count, math.nan, 0.0, 0.0)
    fixes = work.fixes[:count]
    share_out_accuracy(fixes, work.sizes)
    jitter, noise = find_jitter(fixes, work.sizes), model.given_noise_m
    if math.isnan(noise):
        noise = max(guess_noise(roads.cells, fixes, work.feet, work.sizes), jitter)
    distrust_sensors(fixes, noise)
    return Survey(count, noise, jitter, usual_interval(fixes, work.sizes))
