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


def weighings(tonnes: Floats, rng: np.random.Generator) -> Floats:
    """For each pass: two axle loads with 2% of bounce, the speed and the acceleration."""
    speed, acceleration = rng.uniform(10, 60, tonnes.shape), rng.normal(0, 0.3, tonnes.shape)
    shares = [0.3, 0.7] + 0.02 * acceleration * [-1, 1]
    axles = tonnes * shares * (1 + 0.001 * speed) * rng.normal(1, 0.02, (len(tonnes), 2))
    return np.hstack([axles, speed, acceleration])


def weigh_trucks(seed: int) -> dict[str, dict[str, float]]:
    """Each variant learns from 159 of 187 passes of five trucks. It is tested on the rest and other loads."""
    rng = np.random.default_rng(seed)
    tonnes = np.vstack([rng.choice(TRUCKS_T, (187, 1)), rng.uniform(TRUCKS_T[0], TRUCKS_T[-1], (28, 1))])
    learning, same_trucks, other_loads = slice(159), slice(159, 187), slice(187, None)
    readings = weighings(tonnes, rng)
    readings = (readings - readings[learning].min(axis=0)) / np.ptp(readings[learning], axis=0)

    def errors_and_units(x: Floats, settings: RbfSettings) -> tuple[Floats, int]:
        fit = fit_rbf(x[learning], tonnes[learning], np.arange(159), settings, np.random.default_rng(seed))
        return 100 * np.abs(fit.model.predict(x) / tonnes - 1), len(fit.model.centres)

    figures = {}
    for name, settings in RBF_VARIANTS.items():
        errors, units = errors_and_units(readings, settings)
        axle_errors, _ = errors_and_units(readings[:, :2], settings)
        figures[name] = {
            "Mean error (%)": errors[same_trucks].mean(),
            "Units": units,
            "Axles only (%)": axle_errors[same_trucks].mean(),
            "Axles only, other loads (%)": axle_errors[other_loads].mean(),
        }
    return figures
