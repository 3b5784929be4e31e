"""What a user can choose about a matcher."""

from typing import Literal

from pydantic import Field

from roadnets.settings import Settings

MAX_RADIUS_M = 500.0


class MatcherSettings(Settings):
    scorer: str = "fnn"
    """The model that scores roads: a name from `mapmatch list`, or a file from `mapmatch train`."""

    decoder: Literal["route", "pointwise"] = "route"
    """`route` finds the most likely connected route; `pointwise` takes each fix's highest score."""

    threshold: float = 6.5
    """Tm: a fix whose score is lower keeps its place, but is not accepted."""

    noise_m: float | None = Field(None, gt=0, le=200)
    """Position error along each axis, as a standard deviation. Estimated for each trace if left out."""

    radius_m: float | None = Field(None, gt=0, le=MAX_RADIUS_M)
    """How far from a fix to look for roads. Follows the noise if left out."""

    rules: Literal["soft", "strict", "off"] = "soft"
    """One-way streets, turn bans and closed roads: breaking them is unlikely, impossible, or free."""
