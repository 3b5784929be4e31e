"""A matcher, and how a log reaches it."""

from typing import Self

from pydantic import Field, model_validator

from mapmatch.live.limits import MOST_WAITING
from mapmatch.matching.settings import MatcherSettings


class MatcherSetup(MatcherSettings):
    dead_reckoning: bool = True
    """Whether it gets fused GPS/DR fixes, where the car has both sensors. If not, it gets the raw fixes."""
    live: bool = False
    """Whether it gets the fixes one at a time. With both sensors, its matches then correct the filter."""
    delay: int | None = Field(None, ge=0, le=MOST_WAITING)
    """For a live matcher: each fix is settled once this many more have come, if not before."""

    @model_validator(mode="after")
    def _delay_is_live(self) -> Self:
        if self.delay is not None and not self.live:
            raise ValueError("delay applies to a live matcher only. Add live = true, or --live")
        return self

    def settings(self) -> MatcherSettings:
        return MatcherSettings(**self.model_dump(include=set(MatcherSettings.model_fields)))
