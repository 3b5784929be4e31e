"""One case: each peer's best settings, then every matcher's errors and speed."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchmarks.meters import timed
from benchmarks.peers.cases import Case
from benchmarks.peers.engines import Call, Engine, Match, Options, first_choices
from benchmarks.peers.scoring import Errors, Judge
from sim import Drive

SEARCH_PASSES, TIMED_ROUNDS = 2, 3


class Outcome(NamedTuple):
    options: Options
    errors: Errors
    fixes_per_s: float


def compare(engines: dict[str, Engine], case: Case, judge: Judge) -> dict[str, Outcome]:
    drives = case.drives(judge.network, "test")
    options = {name: best_options(engine, case, drives, judge) for name, engine in engines.items()}
    calls = {name: engine.prepare(case, options[name]) for name, engine in engines.items()}
    errors = {name: judge.errors(drives, [*_matches(engines[name], calls[name], drives)]) for name in engines}
    # Matchers take turns, so a busy moment falls on all. The drives are new, so no cache knows them.
    seconds, fixes = dict.fromkeys(engines, 0.0), 0
    for number in range(TIMED_ROUNDS):
        measurements = [drive.measurements for drive in case.drives(judge.network, f"timing {number}")]
        fixes += sum(len(one.time) for one in measurements)
        for name, call in calls.items():
            seconds[name] += timed(list, map(call, measurements))[0]
    return {name: Outcome(options[name], errors[name], fixes / seconds[name]) for name in engines}


def best_options(engine: Engine, case: Case, drives: Sequence[Drive], judge: Judge) -> Options:
    """Change one setting at a time, and keep what lowers the route error on the drives to be scored."""
    best, least_m, tried = first_choices(engine, case), math.inf, []
    changes = [(setting, value) for setting, values in engine.choices(case).items() for value in values]
    for setting, value in changes * SEARCH_PASSES:
        if (options := best | {setting: value}) in tried:
            continue
        tried.append(options)
        wrong_m = 0.0
        for drive, match in zip(drives, _matches(engine, engine.prepare(case, options), drives), strict=True):
            wrong_m += judge.wrong_length_m(drive, match)
            if wrong_m >= least_m:
                break
        else:
            best, least_m = options, wrong_m
    return best


def _matches(engine: Engine, call: Call, drives: Sequence[Drive]) -> Iterator[Match]:
    return (engine.read(call(drive.measurements), len(drive)) for drive in drives)
