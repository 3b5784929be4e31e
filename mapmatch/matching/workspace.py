"""The arrays in which a trace is worked on. Short traces reuse one set."""

from typing import NamedTuple

import numpy as np

from mapmatch.matching.decode import MAX_FEET
from mapmatch.matching.fixes import FIX
from mapmatch.matching.keys import KEY
from mapmatch.matching.noise import SAMPLES
from mapmatch.matching.positions import BLOCK_FIXES
from mapmatch.matching.smoother import MEMO
from roadnets.arrays import Floats, Records
from roadnets.index import FOOT

LEAST_SIZES = 10 * SAMPLES


# Kernels compile this layout in (see roadnets.jit).
class Workspace(NamedTuple):
    fixes: Records
    keys: Records
    memos: Records
    feet: Records
    sizes: Floats

    @classmethod
    def for_rows(cls, rows: int) -> "Workspace":
        return cls(
            np.empty(rows, FIX),
            np.empty(rows + 1, KEY),
            np.empty(BLOCK_FIXES, MEMO),
            np.empty(MAX_FEET, FOOT),
            np.empty(max(rows, LEAST_SIZES)),
        )
