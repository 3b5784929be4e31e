"""One case: each peer's best settings, then every matcher's errors and speed."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from benchmarks.meters import timed
from benchmarks.peers.cases import Case
from benchmarks.peers.engines import Engine, Match, Options, first_choices
from benchmarks.peers.scoring import Errors, Judge
from sim import Drive

TIMED_ROUNDS = 5


class Outcome(NamedTuple):
    options: Options
    errors: Errors
    fixes_per_s: float


def compare(engines: dict[str, Engine], case: Case, judge: Judge) -> dict[str, Outcome]:
    drives = case.drives(judge.network, "test")
    options = {name: best_options(engine, case, drives, judge) for name, engine in engines.items()}
    calls = {name: engine.prepare(case, options[name]) for name, engine in engines.items()}
    errors = {name: judge.errors(drives, _matches(engines[name], calls[name], drives)) for name in engines}
    # Matchers take turns, to share the machine's moods, on new drives, so that none gains by remembering.
    seconds, fixes = dict.fromkeys(engines, 0.0), 0
    for number in range(TIMED_ROUNDS):
        measurements = [drive.measurements for drive in case.drives(judge.network, f"timing {number}")]
        fixes += sum(len(one.time) for one in measurements)
        for name, call in calls.items():
            seconds[name] += timed(list, map(call, measurements))[0]
    return {name: Outcome(options[name], errors[name], fixes / seconds[name]) for name in engines}


def best_options(engine: Engine, case: Case, drives: Sequence[Drive], judge: Judge) -> Options:
    """Change one setting at a time, until no change lowers the route error on the drives to be scored."""

    @cache
    def route_error(**options: Any) -> float:
        return judge.route_error_percent(drives, _matches(engine, engine.prepare(case, options), drives))

    best, before = first_choices(engine, case), None
    while best != before:
        before = best
        for setting, values in engine.choices(case).items():
            rivals = [best, *(best | {setting: value} for value in values)]
            best = min(rivals, key=lambda options: route_error(**options))
    return best


def _matches(engine: Engine, call: Any, drives: Sequence[Drive]) -> list[Match]:
    return [engine.read(call(drive.measurements), len(drive)) for drive in drives]
