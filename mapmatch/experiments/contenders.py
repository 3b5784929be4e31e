"""From a scenario's `[[matchers]]` to matchers, with their scorers trained."""

from collections.abc import Mapping

from mapmatch.experiments.memo import Memo
from mapmatch.experiments.scenario import MatcherEntry, Scenario
from mapmatch.experiments.training import examples_from_drives
from mapmatch.experiments.world import World
from mapmatch.matching.matcher import Matcher
from mapmatch.scorers import Examples, Scorer, TrainingSettings, find_scorer, train_scorer
from mapmatch.scorers.catalogue import BUILT_IN
from mapmatch.scorers.fitting import can_learn
from mapmatch.scorers.models.outcome import Progress
from roadnets.errors import InputError


class Contenders:
    """The matchers of one world. They share learning fixes, and scorers where their training is the same.

    found: the scorers by the names that the entries give.
    """

    def __init__(self, world: World, found: Mapping[str, Scorer]) -> None:
        self.world, self._found = world, found
        self._examples: Memo[Examples] = Memo(8)
        self._trained: Memo[Scorer] = Memo(256)

    def matcher(self, scenario: Scenario, entry: MatcherEntry, progress: Progress | None = None) -> Matcher:
        settings = entry.settings().model_dump(exclude={"scorer", "threshold"})
        scorer = self.scorer(scenario, entry, progress)
        return Matcher(self.world.map.network, scorer, threshold=scenario.threshold_of(entry), **settings)

    def scorer(self, scenario: Scenario, entry: MatcherEntry, progress: Progress | None = None) -> Scorer:
        """Trained if the scenario says so, or else as it was found."""
        training, found = scenario.training_of(entry), self._found[entry.scorer]
        learner = entry.scorer if entry.scorer in BUILT_IN else found
        if training is None or not can_learn(learner):
            return found

        def train() -> Scorer:
            examples = self._learning_fixes(training, entry.dead_reckoning)
            return train_scorer(learner, examples, training, scenario.seed, progress)

        return self._trained.get((entry.scorer, training, entry.dead_reckoning), train)

    def _learning_fixes(self, training: TrainingSettings, dead_reckoning: bool) -> Examples:
        drives = self.world.learning_drives(dead_reckoning)
        key = training.fixes, dead_reckoning
        return self._examples.get(key, lambda: examples_from_drives(self.world.network, drives, key[0]))


def find_scorers(scenario: Scenario) -> dict[str, Scorer]:
    """Each scorer that the scenario names, so that a wrong name is refused before any work."""
    scorers = {}
    for number, entry in enumerate(scenario.matchers):
        try:
            scorers[entry.scorer] = find_scorer(entry.scorer)
        except InputError as error:
            raise InputError(f"matchers.{number}.scorer: {error}") from None
    return scorers


def training_note(scenario: Scenario, entry: MatcherEntry, scorer: Scorer) -> str:
    """Why the scenario's training did not converge; otherwise empty."""
    return getattr(getattr(scorer, "training", None), "note", "") if scenario.training_of(entry) else ""
