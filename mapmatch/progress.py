"""How long work tells its caller where it is."""

from typing import Protocol


class Report(Protocol):
    def __call__(self, stage: str, done: float = 0, total: float | None = None) -> None:
        """`total` is None while it is unknown."""


def silent(stage: str, done: float = 0, total: float | None = None) -> None:
    pass
