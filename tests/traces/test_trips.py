from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from mapmatch import Trace, read_traces


def drive(*stages):
    """Each stage is (minutes, m/s, seconds between rows, whether the rows have positions)."""
    rows, time, metres = [], 1.7e9, 0.0
    for minutes, speed, interval, has_fix in stages:
        for _ in range(round(minutes * 60 / interval)):
            time, metres = time + interval, metres + speed * interval
            rows.append((time, 40 + metres / 111_195 if has_fix else np.nan, 116.0, speed))
    return pd.DataFrame(rows, columns=["time", "lat", "lon", "odo"]).assign(
        taxi_id="007", row=range(len(rows))
    )


GO = (10, 10, 10, True)


@pytest.mark.parametrize(
    ("stages", "trips"),
    [
        ([GO, (600, 0, 36_000, True), GO], 2),
        ([GO, (600, 0.05, 36_000, True), GO], 2),
        ([GO, (60, 0, 10, True), GO, (60, 0, 300, True), GO], 3),
        ([GO, (15, 0, 10, True), GO], 1),
        ([(60, 0, 10, True), GO, (60, 0, 10, True)], 1),
        ([GO, (25, 16, 1500, True), GO], 1),
        ([GO, (25, 16, 10, False), GO], 1),
        ([(600, 0.3, 1800, True)], 1),
    ],
    ids=["off", "off, moved", "parked twice", "wait", "parked at ends", "tunnel", "blank tunnel", "sparse"],
)
def test_only_long_stops_split_and_no_row_is_lost(stages, trips):
    for table in (drive(*stages), drive(*stages).sample(frac=1, random_state=1)):
        traces = list(read_traces(table))
        assert [(trace.trace_id, trace.trip) for trace in traces] == [("007", n) for n in range(trips)]
        assert sorted(row for trace in traces for row in trace.extra["row"]) == list(range(len(table)))
        assert all(a.time.max() < b.time.min() for a, b in pairwise(traces))


def test_the_odometer_tells_a_crawl_through_a_tunnel_from_a_stop():
    table = drive(GO, (60, 0.6, 10, False), GO)
    assert len(list(read_traces(table))) == 2
    assert len(list(read_traces(table, wheel_speed_column="odo"))) == 1
    assert len(list(read_traces(table, stop_s=0))) == 1


def test_a_trace_takes_dates_and_strided_columns():
    dates = pd.Series(pd.to_datetime([5, None], unit="s", utc=True)).dt.tz_convert("Asia/Tokyo")
    trace = Trace(dates, *np.ones((2, 2), np.float32).T)
    np.testing.assert_array_equal(trace.time, [5, np.nan])
    assert trace.lat.flags.c_contiguous
    assert trace.lat.dtype == np.float64
