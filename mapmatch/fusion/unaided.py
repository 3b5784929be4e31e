"""Dead reckoning with no fixes and no calibration."""

import math

import numpy as np

from mapmatch.fusion.predicting import chord_of
from mapmatch.fusion.state import DEFAULTS, EAST, HEADING, NORTH, TRACKING, compass, new_core, settle_position
from mapmatch.fusion.table import TIME, WHEEL_SPEED, YAW_RATE
from roadnets.arrays import Floats, Records
from roadnets.jit import kernel


def reckon_from(table: Floats, lon: float, lat: float, heading: float) -> Floats:
    """Rows of lon, lat, heading and speed. A silent sensor keeps its last reading."""
    return _reckon(new_core(DEFAULTS), table, lon, lat, heading)


@kernel
def _reckon(cores: Records, table: Floats, lon: float, lat: float, heading: float) -> Floats:
    core, track = cores[0], np.empty((4, table.shape[1]))
    core.lon, core.lat, core.phase, core.state[HEADING] = lon, lat, TRACKING, math.radians(heading)
    speed, rate = 0.0, 0.0
    for i in range(table.shape[1]):
        speed = table[WHEEL_SPEED, i] if math.isfinite(table[WHEEL_SPEED, i]) else speed
        rate = table[YAW_RATE, i] if math.isfinite(table[YAW_RATE, i]) else rate
        seconds = table[TIME, i] - table[TIME, max(i - 1, 0)]
        turn = math.radians(rate) * seconds
        chord, direction = chord_of(speed * seconds, turn), core.state[HEADING] + turn / 2
        core.state[EAST], core.state[NORTH] = chord * math.sin(direction), chord * math.cos(direction)
        core.state[HEADING] += turn
        settle_position(core)
        track[0, i], track[1, i], track[3, i] = core.lon, core.lat, abs(speed)
        track[2, i] = compass(math.degrees(core.state[HEADING]) + (180.0 if speed < 0 else 0.0))
    return track
