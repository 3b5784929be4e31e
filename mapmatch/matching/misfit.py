"""How badly a way between two states fits what the keys show: their distance, times, speeds and drift."""

import math
from typing import NamedTuple

from mapmatch.matching.fixes import TOP_SPEED, distance_between
from roadnets.arrays import Record
from roadnets.jit import inline


class Move(NamedTuple):
    """What all the ways from one key to a later one share."""

    seconds: float
    driving_s: float  # less the time that it was seen to stand
    chord: float
    driven: float  # by the measured speeds; NaN without them
    noise: float
    white: float
    memory: float  # how much of the receiver's slow error is left
    cost_per_m: float  # on top of the edges' own
    open_sky_cost_per_m: float
    junction_cost: float
    straight_cost: float  # of the chord at the usual speed
    scale: float
    turn_round_cost: float


class Way(NamedTuple):
    cost: float  # of its edges and turns
    length: float
    seconds: float  # at the roads' speeds


class Drift(NamedTuple):
    """The receiver's slow error as one path of states implies it, in units of the noise."""

    east: float
    north: float
    east_east: float
    east_north: float
    north_north: float
    cost: float


@inline
def plan_move(model: Record, start: Record, end: Record) -> Move:
    seconds, chord = end.time - start.time, distance_between(start, end)
    driving_s = max(0.0, seconds - start.standing_s - end.standing_s)
    per_m = 1 / (model.detour_m + model.detour_m_per_noise * end.noise + model.detour_m_per_s * driving_s)
    open_sky = model.open_sky_cost_per_m / (1 + chord / model.open_sky_m) if end.after_silence else 0.0
    straight_cost = chord * (per_m + model.cost_per_s / model.usual_speed + open_sky)
    memory = model.drift_s / (model.drift_s + seconds + 0.5 * seconds**2 / model.drift_s)
    # Fast traffic keeps to the road with fewer junctions.
    junction = model.fast_junction_cost * min(max(chord / (seconds + 1e-3) / model.usual_speed - 1, 0.0), 1.0)
    long = chord / model.long_move_m
    driven, scale = end.odometer - start.odometer, 1 / (1 + long + long**2 / 4)
    # Drivers who have stopped for a while often leave the way they came.
    spare_s = max(0.0, seconds - 3 * chord / model.usual_speed)
    turn_round = model.mid_road_turn_cost * (1 - model.parked_turn_share * spare_s / (spare_s + 60))
    return Move(
        seconds,
        driving_s,
        chord,
        driven,
        end.noise,
        end.white,
        memory,
        per_m,
        open_sky,
        junction,
        straight_cost,
        scale,
        turn_round,
    )


@inline
def way_cost(model: Record, move: Move, way: Way) -> float:
    """What the way costs beyond a straight drive, and for its length and pace."""
    # Long detours are less rare than short ones would suggest, so their cost levels off.
    detour = move.cost_per_m * max(0.0, way.length - move.chord)
    cost = move.scale * (way.cost - move.straight_cost - detour**2 / (detour + model.detour_ceiling))
    cost += model.shortfall_cost * move.cost_per_m * max(0.0, move.chord - way.length)
    return cost + _pace_cost(model, move, way) + _odometer_cost(model, move, way)


@inline
def longest_way(move: Move) -> float:
    return 1.3 * TOP_SPEED * (move.seconds + 1) + 6 * move.noise


@inline
def forget_drift(model: Record, state: Record, key: Record) -> None:
    """The first state of a piece knows only its own distance from its key."""
    keep_drift(state, _see_drift(model, Drift(0.0, 0.0, 1.0, 0.0, 1.0, 0.0), state, key.noise, key.white))


@inline
def follow_drift(model: Record, move: Move, source: Record, target: Record) -> Drift:
    """One Kalman step. The error changes slowly, so the right road keeps its offset from the fixes."""
    kept, renewed = move.memory, 1 - move.memory**2
    expected = Drift(
        kept * source.error_east,
        kept * source.error_north,
        kept**2 * source.east_east + renewed,
        kept**2 * source.east_north,
        kept**2 * source.north_north + renewed,
        model.drift_cost * kept,
    )
    return _see_drift(model, expected, target, move.noise, move.white)


@inline
def keep_drift(state: Record, drift: Drift) -> None:
    state.error_east, state.error_north = drift.east, drift.north
    state.east_east, state.east_north, state.north_north = (
        drift.east_east,
        drift.east_north,
        drift.north_north,
    )


@inline
def _see_drift(model: Record, expected: Drift, state: Record, noise: float, white: float) -> Drift:
    """`expected.cost` is the weight of the news."""
    across_east, across_north = state.north, -state.east
    shared_east = expected.east_east * across_east + expected.east_north * across_north
    shared_north = expected.east_north * across_east + expected.north_north * across_north
    precision = 1 / (shared_east * across_east + shared_north * across_north + white)
    news = state.aside / noise - expected.east * across_east - expected.north * across_north
    overhang = (state.distance**2 - state.aside**2) / noise**2  # past the end of the road
    surprise = (news**2 + model.overhang_share * overhang) * precision
    return Drift(
        expected.east + shared_east * precision * news,
        expected.north + shared_north * precision * news,
        expected.east_east - shared_east**2 * precision,
        expected.east_north - shared_east * shared_north * precision,
        expected.north_north - shared_north**2 * precision,
        expected.cost * _levelling_off(surprise, model.drift_ceiling),
    )


@inline
def _levelling_off(squared_sigmas: float, ceiling: float) -> float:
    """A Gaussian's cost at first, but never more than the ceiling."""
    return ceiling * squared_sigmas / (squared_sigmas + 2 * ceiling)


@inline
def _pace_cost(model: Record, move: Move, way: Way) -> float:
    road_speed = way.length / max(way.seconds, 1e-6)
    # Maps can be wrong about speeds, so the speed that the fixes themselves show is always believed.
    reach = max(road_speed * (move.seconds + 1), min(move.chord, TOP_SPEED * (move.seconds + 1)))
    hurry = (way.length - 3 * move.noise) / (model.speeding_ratio * reach + 1) - 1
    idle = max(0.0, model.idle_share * move.driving_s - way.seconds) / (move.driving_s + 20)
    if way.length > longest_way(move):
        return math.inf
    return model.speeding_cost * max(0.0, hurry) * (1 + hurry) + model.idle_cost * idle


@inline
def _odometer_cost(model: Record, move: Move, way: Way) -> float:
    if math.isnan(move.driven):
        return 0.0
    error = move.noise + 0.1 * move.seconds * math.sqrt(move.seconds) + 0.03 * move.driven
    return model.odometer_cost * _levelling_off(((way.length - move.driven) / error) ** 2, 4.0)
