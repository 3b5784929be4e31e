"""Where along its route the car was at each fix.

The paper fuses two estimates: the last place advanced by the speed, and the fix's foot on the road. This is
that fusion run both ways in time, as a Kalman smoother whose state also holds the receiver's slow error:
(distance along the route, speed, error east, error north). Each turn reveals the error along the last road.
The backward pass is Durbin and Koopman's fast state smoother, which inverts no matrix.
"""

import math
from typing import NamedTuple

import numpy as np

from mapmatch.matching.line import point_at, seek
from roadnets.arrays import Record, Records
from roadnets.jit import inline, step

Vector = tuple[float, float, float, float]
Matrix = tuple[Vector, Vector, Vector, Vector]

IGNORED = 2.0**40  # exact in 32 bits: the variance of an outlier, or of a repeated row
LONGEST_JUMP_S = 15.0

_AHEAD, _ASIDE, _SPEED = 0, 1, 2
# What the backward pass needs of the forward one, for each fix.
MEMO = np.dtype(
    [
        ("expected", "f8"),
        ("spread", "f8", 4),  # the covariance of the expected distance with the state
        ("gain", "f4", (3, 4)),
        ("news", "f4", 3),  # each measurement's innovation over its variance
        ("east", "f4"),
        ("north", "f4"),
        ("memory", "f4"),
    ],
    align=True,
)


class Errors(NamedTuple):
    """The variances of a trace's position error, along each axis."""

    slow: float
    white: float
    lane: float  # not a variance: how far right of a two-way road's centre the car keeps


@step
def smooth(
    model: Record, errors: Errors, line: Records, cursor: int, fixes: Records, memos: Records
) -> float:
    """Improve each fix's `along`, and return the last one's standard error. `cursor` is near the first."""
    variance = _forward(model, errors, line, cursor, fixes, memos)
    pull = (0.0, 0.0, 0.0, 0.0)
    for i in range(len(fixes) - 1, -1, -1):
        memo = memos[i]
        if not math.isnan(fixes[i].speed):
            pull = _pull_back(pull, memo, _SPEED, (0.0, 1.0, 0.0, 0.0))
        pull = _pull_back(pull, memo, _ASIDE, (0.0, 0.0, memo.north, -memo.east))
        pull = _pull_back(pull, memo, _AHEAD, (1.0, 0.0, memo.east, memo.north))
        along = memo.expected + _dot((memo.spread[0], memo.spread[1], memo.spread[2], memo.spread[3]), pull)
        fixes[i].along = min(max(along, line[0].along), line[len(line) - 1].along)
        seconds = _seconds_before(fixes, i)
        # Cars cruise or stand, then change speed sharply: the next pass allows most where this one saw it.
        speed_change = model.acceleration * math.sqrt(seconds) * (pull[1] + seconds / 2 * pull[0])
        fixes[i].agility = min(model.calm_agility + model.agility_gain * speed_change**2, model.most_agility)
        pull = (pull[0], pull[1] + seconds * pull[0], memo.memory * pull[2], memo.memory * pull[3])
    return math.sqrt(max(variance, 0.0))


@inline
def _seconds_before(fixes: Records, i: int) -> float:
    """Nothing is remembered across a longer gap, and its variance would swamp the others' digits."""
    return min(fixes[i].time - fixes[max(i - 1, 0)].time, 300.0)


@inline
def _forward(
    model: Record, errors: Errors, line: Records, cursor: int, fixes: Records, memos: Records
) -> float:
    state = (fixes[0].along, 8.0, 0.0, 0.0)
    spread = (
        (1e4, 0.0, 0.0, 0.0),
        (0.0, 200.0, 0.0, 0.0),
        (0.0, 0.0, errors.slow, 0.0),
        (0.0, 0.0, 0.0, errors.slow),
    )
    astray_s = 0.0
    for i in range(len(fixes)):
        fix, memo = fixes[i], memos[i]
        seconds = _seconds_before(fixes, i)
        memo.memory = model.bias_s / (model.bias_s + seconds + 0.5 * seconds**2 / model.bias_s)
        state, spread = _predict(model, errors, state, spread, seconds, memo.memory, fix.agility)
        cursor = seek(line, cursor, fix.along)
        x, y = point_at(line[cursor], fix.along)
        east, north = line[cursor].east, line[cursor].north
        memo.east, memo.north = east, north
        ahead, aside = (1.0, 0.0, east, north), (0.0, 0.0, north, -east)
        seen_ahead = fix.along + (fix.x - x) * east + (fix.y - y) * north
        seen_aside = (fix.x - x) * north - (fix.y - y) * east - errors.lane * line[cursor].two_way
        white = errors.white + fix.extra_variance + (IGNORED if i > 0 and seconds == 0 else 0.0)
        miss = (seen_ahead - _dot(ahead, state)) ** 2
        astray_s = astray_s + seconds if miss > 16 * (white + errors.slow + spread[0][0]) else 0.0
        if astray_s > LONGEST_JUMP_S:  # the fixes are right after all, and the route's length is not
            spread = (_add(spread[0], miss, (1.0, 0.0, 0.0, 0.0)), spread[1], spread[2], spread[3])
        memo.expected = state[0]
        memo.spread[0], memo.spread[1], memo.spread[2], memo.spread[3] = spread[0]
        jump = _jump(model, state, spread, white, errors.slow, ahead, seen_ahead, aside, seen_aside)
        white += model.jump_white * jump
        state, spread = _update(state, spread, ahead, seen_ahead, white, memo, _AHEAD)
        state, spread = _update(state, spread, aside, seen_aside, white + model.lane_variance, memo, _ASIDE)
        if not math.isnan(fix.speed):
            speed_row = (0.0, 1.0, 0.0, 0.0)
            state, spread = _update(state, spread, speed_row, fix.speed, model.speed_noise**2, memo, _SPEED)
    return spread[0][0]


@inline
def _predict(
    model: Record, errors: Errors, state: Vector, p: Matrix, seconds: float, memory: float, agility: float
) -> tuple[Vector, Matrix]:
    t, m = seconds, memory
    speed_change = model.acceleration**2 * agility * t
    slip = model.slip * abs(state[1]) * t  # corners are cut, and lanes are not the centre line
    renewed = errors.slow * (1 - m * m)
    both = p[0][1] + t * p[1][1] + speed_change * t / 2
    along = p[0][0] + t * (2 * p[0][1] + t * p[1][1]) + speed_change * t * t / 3 + slip
    along_east, along_north = m * (p[0][2] + t * p[1][2]), m * (p[0][3] + t * p[1][3])
    return (state[0] + t * state[1], state[1], m * state[2], m * state[3]), (
        (along, both, along_east, along_north),
        (both, p[1][1] + speed_change, m * p[1][2], m * p[1][3]),
        (along_east, m * p[1][2], m * m * p[2][2] + renewed, m * m * p[2][3]),
        (along_north, m * p[1][3], m * m * p[2][3], m * m * p[3][3] + renewed),
    )


@inline
def _jump(
    model: Record,
    state: Vector,
    spread: Matrix,
    white: float,
    slow: float,
    ahead: Vector,
    seen_ahead: float,
    aside: Vector,
    seen_aside: float,
) -> float:
    """The squared size of a leap in the error that its usual wander does not explain, or 0."""
    allowed, jump = model.jump_sigmas**2, 0.0
    for row, seen in ((ahead, seen_ahead), (aside, seen_aside)):
        variance = _dot(row, _times(spread, row)) + white
        # Between sparse fixes, the car's own changes of speed are the likelier cause.
        blame = 1 / (1 + (variance / (model.jump_blame * (white + slow))) ** 4)
        jump += blame * max(0.0, (seen - _dot(row, state)) ** 2 - allowed * variance)
    return jump


@inline
def _update(
    state: Vector, p: Matrix, row: Vector, seen: float, noise: float, memo: Record, which: int
) -> tuple[Vector, Matrix]:
    shared = _times(p, row)
    precision = 1 / (_dot(row, shared) + noise)
    gain = (shared[0] * precision, shared[1] * precision, shared[2] * precision, shared[3] * precision)
    news = (seen - _dot(row, state)) * precision
    memo.news[which] = news
    memo.gain[which, 0], memo.gain[which, 1], memo.gain[which, 2], memo.gain[which, 3] = gain
    return _add(state, news, shared), (
        _add(p[0], -gain[0], shared),
        _add(p[1], -gain[1], shared),
        _add(p[2], -gain[2], shared),
        _add(p[3], -gain[3], shared),
    )


@inline
def _pull_back(pull: Vector, memo: Record, which: int, row: Vector) -> Vector:
    gain = (memo.gain[which, 0], memo.gain[which, 1], memo.gain[which, 2], memo.gain[which, 3])
    return _add(pull, memo.news[which] - _dot(gain, pull), row)


@inline
def _dot(a: Vector, b: Vector) -> float:
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])


@inline
def _times(p: Matrix, a: Vector) -> Vector:
    return _dot(p[0], a), _dot(p[1], a), _dot(p[2], a), _dot(p[3], a)


@inline
def _add(a: Vector, times: float, b: Vector) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2], a[3] + times * b[3]
