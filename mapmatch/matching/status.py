"""What became of a fix. Kernels compile these numbers in (see roadnets.jit)."""

from enum import IntEnum


class Status(IntEnum):
    MATCHED = 0  # placed on a road by its own position
    OUTLIER = 1  # its position was ignored; placed by its time if the route runs through that moment
    OFF_ROAD = 2  # no road on the map explains it
    NO_FIX = 3  # its position is blank or impossible
    NO_TIME = 4  # it has no time, and other fixes have
