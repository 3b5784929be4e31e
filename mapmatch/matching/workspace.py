"""The arrays in which a trace is worked on.

numpy makes them, and not the kernels, because it asks for huge pages: a very long trace would otherwise
spend much of its time in page faults.
"""

from typing import NamedTuple

import numpy as np

from mapmatch.matching.decode import MAX_FEET
from mapmatch.matching.fixes import FIX
from mapmatch.matching.keys import KEY
from mapmatch.matching.noise import SAMPLES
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
        per_row = (np.empty(rows + 1, dtype) for dtype in (FIX, KEY, MEMO))
        return cls._make([*per_row, np.empty(MAX_FEET, FOOT), np.empty(max(rows, LEAST_SIZES))])
