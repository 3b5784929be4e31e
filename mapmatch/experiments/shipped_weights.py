"""Train every weight that ships with the package: `python -m mapmatch.experiments.shipped_weights`."""

import itertools
from typing import cast

import roadnets
from mapmatch.experiments.training import examples_from_drives
from mapmatch.scorers import Examples, TrainedScorer, TrainingSettings, train_scorer
from mapmatch.scorers.catalogue import BUILT_IN
from mapmatch.scorers.finding import SHIPPED_WEIGHTS
from mapmatch.scorers.settings import MamdaniSettings
from sim import SimSettings, Simulator

SEED = 2012
MAPS = ("helsinki", "kotka")
RECEIVERS = ("open", "phone", "urban", "canyon")
INTERVALS_S = (1, 4, 15)
FIXES_FOR_EACH_MIX = 80
PAPERS_FIXES = 100
SETTINGS = TrainingSettings(ga_fnn=MamdaniSettings(generations=120))


def mixed_examples() -> Examples:
    """Each map, receiver and interval, with and without measured heading and speed."""
    mixes = itertools.product(map(roadnets.load, MAPS), RECEIVERS, INTERVALS_S, (True, False))
    return Examples.join(
        [
            _examples(
                network, SEED + i, FIXES_FOR_EACH_MIX, preset=preset, interval_s=s, reports_motion=moves
            )
            for i, (network, preset, s, moves) in enumerate(mixes)
        ]
    )


def write_shipped_weights() -> None:
    mixed = mixed_examples()
    # The published network learns as its paper's did: from 100 fixes of one receiver, one every 4 s.
    as_in_the_paper = _examples(roadnets.load(MAPS[0]), SEED, PAPERS_FIXES, preset="urban", interval_s=4)
    for name in BUILT_IN:
        examples = as_in_the_paper if name == "fnn-paper" else mixed
        scorer = cast(TrainedScorer, train_scorer(name, examples, SETTINGS, SEED))
        scorer.save(SHIPPED_WEIGHTS / f"{name}.json")
        if training := scorer.training:
            print(f"{name:13}{training.fixes:5} fixes{training.seconds:6.1f} s  {training.note}")


def _examples(network: roadnets.Network, seed: int, fixes: int, **gnss: object) -> Examples:
    simulator = Simulator(network, SimSettings.model_validate({"gnss": gnss}), seed, "train")
    return examples_from_drives(network, map(simulator.drive, itertools.count()), fixes)


if __name__ == "__main__":
    write_shipped_weights()
