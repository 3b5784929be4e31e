"""What a scorer is: a function from distance D and heading difference Δθ' to a score."""

from typing import Protocol, runtime_checkable

from roadnets.arrays import Floats

# The matcher rescales D and Δθ' to what they would be at this much noise, so that one trained scorer
# suits every receiver. A heading that is unknown scales to 0.
REFERENCE_NOISE_M = 5.0
REFERENCE_HEADING_NOISE_DEG = 10.0


@runtime_checkable
class Scorer(Protocol):
    """A scorer that sets `raw_inputs = True` gets unscaled inputs from the `pointwise` decoder."""

    def score(self, inputs: Floats) -> Floats:
        """n scores from an (n, 2) array of (D in metres, Δθ' in degrees). Higher is better."""
        ...
