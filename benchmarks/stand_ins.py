"""Made-up data in the shape of two papers' data, which are not public, and each paper's comparison on it."""

import time
from typing import get_args

import numpy as np

from mapmatch.scorers.models.perceptron import Trainer, fit_perceptron
from mapmatch.scorers.models.rbf import fit_rbf
from mapmatch.scorers.settings import BpSettings, RbfSettings
from roadnets.arrays import Floats

RBF_VARIANTS = {
    "base": RbfSettings(search=False),
    "search": RbfSettings(),
    "interpolation": RbfSettings(search=False, interpolate=True),
    "both": RbfSettings(interpolate=True),
}
TRUCKS_T = np.array([12.0, 18.0, 25.0, 32.0, 45.0])


def height_anomalies(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """58 places in a unit square, and metres of anomaly: a tilt, a bowl, a swell and 1 cm of noise."""
    places = rng.random((58, 2))
    east, north = places.T
    swell = 0.08 * np.sin(5 * east + rng.uniform(0, 6)) * np.cos(4 * north + rng.uniform(0, 6))
    heights = 0.6 * east - 0.3 * north + 0.4 * (north - 0.5) ** 2 + swell + rng.normal(0, 0.01, 58)
    return places, heights[:, None]


def fit_heights(seed: int) -> dict[str, dict[str, float]]:
    """Each trainer learns from 38 places and is tested on 20."""
    places, heights = height_anomalies(np.random.default_rng(seed))
    low, span = heights[:38].min(), np.ptp(heights[:38])
    figures = {}
    for trainer in get_args(Trainer):
        rng, start = np.random.default_rng(seed), time.process_time()
        network = fit_perceptron(places[:38], (heights[:38] - low) / span, trainer, BpSettings(), rng).model
        taken = time.process_time() - start
        errors = network.predict(places[38:]) * span + low - heights[38:]
        figures[trainer] = {
            "Test RMS error (cm)": 100 * np.sqrt(np.mean(errors**2)),
            "Time (ms)": 1e3 * taken,
        }
    return figures


def weighings(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """187 passes of five trucks: two axle loads with 2% of bounce, speed and acceleration; and the tonnes."""
    tonnes = rng.choice(TRUCKS_T, (187, 1))
    speed, acceleration = rng.uniform(10, 60, (187, 1)), rng.normal(0, 0.3, (187, 1))
    shares = [0.3, 0.7] + 0.02 * acceleration * [-1, 1]
    axles = tonnes * shares * (1 + 0.001 * speed) * rng.normal(1, 0.02, (187, 2))
    readings = np.hstack([axles, speed, acceleration])
    return (readings - readings.min(axis=0)) / np.ptp(readings, axis=0), tonnes


def weigh_trucks(seed: int) -> dict[str, dict[str, float]]:
    """Each variant learns from 85% of the passes and is tested on the rest."""
    readings, tonnes = weighings(np.random.default_rng(seed))
    figures = {}
    for name, settings in RBF_VARIANTS.items():
        rng = np.random.default_rng(seed)
        network = fit_rbf(readings[:159], tonnes[:159], np.arange(159), settings, rng).model
        errors = 100 * np.abs(network.predict(readings[159:]) / tonnes[159:] - 1)
        figures[name] = {
            "Mean error (%)": errors.mean(),
            "Worst error (%)": errors.max(),
            "Units": len(network.centres),
        }
    return figures
