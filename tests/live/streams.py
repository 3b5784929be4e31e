"""Feeding a live matcher, in local metres. Unless stated: 10 m/s and one fix a second."""

import itertools

import numpy as np

import mapmatch
import sim
from mapmatch.experiments.world import as_trace

START = 1_700_000_000.0


def fixes_along(network, corners, seed=0, sigma=3.0, interval=1.0):
    """(time, lat, lon) of a car that drives through the corners."""
    corners = np.asarray(corners, float)
    driven = np.r_[0, np.hypot(*np.diff(corners, axis=0).T).cumsum()]
    at = np.linspace(0, driven[-1], round(driven[-1] / 10 / interval) + 1)
    xy = np.column_stack([np.interp(at, driven, axis) for axis in corners.T])
    return fixes_at(network, xy + np.random.default_rng(seed).normal(0, sigma, xy.shape), interval)


def fixes_at(network, xy, interval=1.0):
    lon, lat = network.frame.to_lonlat(*np.transpose(xy)).T
    return list(
        zip((START + interval * np.arange(len(xy))).tolist(), lat.tolist(), lon.tolist(), strict=True)
    )


def trace_of(fixes):
    return mapmatch.Trace(*np.transpose(fixes))


def simulated(network, count, seed=0, **tables):
    drives = sim.simulate(network, sim.SimSettings(**tables), seed, indices=range(count))
    return [(drive, as_trace(drive)) for drive in drives]


def feed(live, fixes):
    """Every update, the last being that of `finish`."""
    return [*(live.update(*fix) for fix in fixes), live.finish()]


def settled(updates):
    return [place for update in updates for place in update.settled]


def legs(updates):
    return [leg for update in updates for leg in update.legs]


def ways(updates):
    return [way for way, _ in itertools.groupby(leg.way_id for leg in legs(updates))]


def length(updates):
    return sum(leg.length_m for leg in legs(updates))
