"""The filter over a whole log, and dead reckoning on its own."""

import numpy as np

from mapmatch.fusion.checking import check_sensors
from mapmatch.fusion.passes import BELIEVED, OUT_ACCURACY, ForwardPass, overdue
from mapmatch.fusion.settings import FusionSettings
from mapmatch.fusion.state import DEFAULTS
from mapmatch.fusion.table import as_table
from mapmatch.fusion.unaided import reckon_from
from mapmatch.traces.trace import Trace
from roadnets.arrays import Bools, Floats, Ints
from roadnets.errors import InputError

OUTPUTS = "lon", "lat", "heading", "speed", "accuracy"


def fuse(trace: Trace, settings: FusionSettings | None = None) -> Trace:
    """One track from a log's fixes, `wheel_speed` and `yaw_rate`: a row for each of its rows, in its order.

    `dead_reckoned` is true from when a fix is overdue or rejected until one is believed again. Rows that
    the sensors cannot reach keep their own fix, if they have one. The result has no `wheel_speed` or
    `yaw_rate`, so nothing fuses it twice.
    """
    settings = settings or DEFAULTS
    table, rows = as_table(trace)
    run = ForwardPass(table, settings)
    if run.struggled:
        check_sensors(table, trace.trace_id)
    if settings.smooth:
        run.smooth()
    fused = _as_trace(trace, rows, run.track[: len(OUTPUTS)], overdue(table, run.track[BELIEVED]))
    if trace.dead_reckoned is not None:
        unreached = trace.dead_reckoned & np.isnan(fused.lat)
        fused.lon[unreached], fused.lat[unreached] = trace.lon[unreached], trace.lat[unreached]
    return fused


def dead_reckon(
    trace: Trace, *, lon: float | None = None, lat: float | None = None, heading: float | None = None
) -> Trace:
    """The track that `wheel_speed` and `yaw_rate` give with no help and no calibration.

    It starts at the earliest row, from the given place and heading; by default, from those of `fuse`.
    """
    table, rows = as_table(trace)
    start = np.array([lon, lat, heading], np.float64)
    if np.isnan(start).any() and table.size:
        fused, first = fuse(trace), np.arange(len(trace))[rows][0]
        start = np.where(np.isnan(start), [getattr(fused, name)[first] for name in OUTPUTS[:3]], start)
        if np.isnan(start).any():
            raise InputError(
                f"Trace {trace.trace_id!r}: its fixes do not show how it starts. "
                "Give `lon`, `lat` and `heading`."
            )
    track = reckon_from(table, *start)
    return _as_trace(trace, rows, track, np.ones(table.shape[1], np.bool_))


def _as_trace(trace: Trace, rows: Ints | slice, track: Floats, dead_reckoned: Bools) -> Trace:
    if not isinstance(rows, slice):  # back into the trace's order; rows with no time stay as they came
        ordered, flags = np.empty((len(track), len(trace))), np.zeros(len(trace), np.bool_)
        for row, name in enumerate(OUTPUTS[: len(track)]):
            ordered[row] = np.nan if getattr(trace, name) is None else getattr(trace, name)
        ordered[:, rows], flags[rows] = track, dead_reckoned
        track, dead_reckoned = ordered, flags
    lon, lat, heading, speed = track[:4]
    return Trace(
        trace.time,
        lat,
        lon,
        heading,
        speed,
        accuracy=track[OUT_ACCURACY] if len(track) > OUT_ACCURACY else None,
        dead_reckoned=dead_reckoned,
        trace_id=trace.trace_id,
        extra=trace.extra,
    )
