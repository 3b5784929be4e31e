"""Small scenes in local metres. Unless stated: 10 m/s, one fix a second, 5 m of noise."""

import numpy as np

import mapmatch

START = 1_700_000_000.0


def along(corners, speed=10.0, interval=1.0):
    """Where a car that drives through the corners is at each fix, its end included."""
    corners = np.asarray(corners, float)
    driven = np.r_[0, np.hypot(*np.diff(corners, axis=0).T).cumsum()]
    at = np.linspace(0, driven[-1], round(driven[-1] / speed / interval) + 1)
    return np.column_stack([np.interp(at, driven, corners[:, 0]), np.interp(at, driven, corners[:, 1])])


def noisy(xy, seed, sigma=5.0):
    return xy + np.random.default_rng(seed).normal(0, sigma, np.shape(xy))


def trace_of(network, xy, interval=1.0, time=None, **columns):
    lon, lat = network.frame.to_lonlat(*np.asarray(xy, float).T).T
    time = np.arange(len(lon)) * interval if time is None else np.asarray(time, float)
    return mapmatch.Trace(time=START + time, lat=lat, lon=lon, **columns)


def match(network, xy, interval=1.0, time=None, settings=None, **columns):
    return mapmatch.Matcher(network, **settings or {}).match(trace_of(network, xy, interval, time, **columns))


def ways(result, least_m=0.0):
    """The way ids in the order driven, without repeats in a row."""
    legs = result.route[result.route["to_offset"] - result.route["from_offset"] >= least_m]
    ids = result.network.way_ids(legs["edge"]).tolist()
    return [way for way, before in zip(ids, [None, *ids], strict=False) if way != before]


def events(result, kind):
    return [event for event in result.events if event.kind == kind]


def places(result):
    return result.network.frame.to_xy(result.lon, result.lat)
