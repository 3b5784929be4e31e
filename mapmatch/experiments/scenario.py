"""A scenario: the roads, the drives, the sensors and the matchers to compare on them."""

from collections import Counter
from collections.abc import Collection
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from mapmatch.batch.settings import MatcherSetup
from mapmatch.experiments.sweeps.settings import SweepSettings
from mapmatch.fusion.settings import FusionSettings
from mapmatch.scorers.settings import TrainingSettings
from roadnets.network_settings import NetworkSettings
from roadnets.settings import Settings
from sim.settings import SimSettings

FORMAT_VERSION = 1


class MatcherEntry(MatcherSetup):
    """One matcher to test. Repeat the table to compare several on the same drives."""

    label: str | None = Field(None, min_length=1, max_length=100)
    """Its name in tables and pictures. By default its scorer and decoder, and whatever else sets it apart."""
    retrain: bool = True
    """Whether a `[training]` table applies to it. If it does, `threshold` defaults to the training's."""


class _Versioned(Settings):
    version: int = Field(FORMAT_VERSION, ge=1)
    """The version of the file format."""

    @model_validator(mode="before")
    @classmethod
    def _not_newer(cls, given: Any) -> Any:
        """Checked first, since a newer file would otherwise be refused for its unknown keys."""
        version = given.get("version") if isinstance(given, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(f"version: {version} is newer than {FORMAT_VERSION}. Upgrade mapmatch")
        return given


class Scenario(SimSettings, _Versioned):
    """An experiment. Every key but the network has a default."""

    name: str = Field("scenario", min_length=1)
    """The title of its pictures. By default the file's name."""
    seed: int = Field(0, ge=0, lt=2**63)
    """The same seed gives the same drives, sensor errors and training."""
    network: NetworkSettings
    """The roads."""
    fusion: FusionSettings = Field(default_factory=FusionSettings)
    """The GPS/DR filter, which runs if the car has both a gyro and an odometer."""
    training: TrainingSettings | None = None
    """With this table, scorers learn afresh from drives of their own. Without it they come ready trained."""
    matchers: tuple[MatcherEntry, ...] = Field((MatcherEntry.model_construct(),), min_length=1)
    """The matchers to compare."""
    sweep: SweepSettings | None = None
    """What `mapmatch sweep` varies."""

    _file: str | None = None  # that it was read from

    @model_validator(mode="before")
    @classmethod
    def _has_network(cls, given: Any) -> Any:
        """An empty table gets a more helpful message than a missing one."""
        return {"network": {}, **given} if isinstance(given, dict) else given

    @field_validator("matchers", mode="before")
    @classmethod
    def _single_brackets(cls, given: Any) -> Any:
        return [given] if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _distinct_labels(self) -> Self:
        for label, count in Counter(entry.label for entry in self.matchers if entry.label).items():
            if count > 1:
                raise ValueError(f"matchers: {count} have the label {label!r}. Give each its own")
        return self

    @property
    def has_dead_reckoning(self) -> bool:
        return self.gyro is not None and self.odometer is not None

    def training_of(self, entry: MatcherEntry) -> TrainingSettings | None:
        """How this matcher's scorer is to be trained, if at all."""
        return self.training if entry.retrain and not is_scorer_file(entry.scorer) else None

    def threshold_of(self, entry: MatcherEntry) -> float:
        training = self.training_of(entry)
        return (
            entry.threshold if "threshold" in entry.model_fields_set or not training else training.threshold
        )

    def labels(self, varied: Collection[str] = ()) -> list[str]:
        """A different name for each matcher. It does not mention the keys that a sweep varies."""
        labels = [entry.label or self._describe(entry, varied) for entry in self.matchers]
        return [label if labels.count(label) == 1 else f"{label} #{i + 1}" for i, label in enumerate(labels)]

    def _describe(self, entry: MatcherEntry, varied: Collection[str]) -> str:
        twins = [e for e in self.matchers if (e.scorer, e.decoder) == (entry.scorer, entry.decoder)]
        differences = [
            f"{key}={str(value).lower()}"
            for key, value in entry.model_dump(exclude_defaults=True).items()
            if any(getattr(twin, key) != value for twin in twins)
        ]
        basics = {"scorer": short_scorer_name(entry.scorer), "decoder": entry.decoder}
        return ", ".join([*(basics[key] for key in basics if key not in varied), *differences]) or "matcher"


def is_scorer_file(scorer: str) -> bool:
    return scorer.lower().endswith(".json") or "/" in scorer or "\\" in scorer


def short_scorer_name(scorer: str) -> str:
    """A file without its folders."""
    return scorer.replace("\\", "/").rpartition("/")[2]
