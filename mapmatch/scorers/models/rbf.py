"""The radial basis network of Liu et al., with centres from affinity propagation and two improvements."""

import warnings
from dataclasses import dataclass

import numpy as np

from mapmatch.scorers.models.outcome import Curve, Fit, Progress, no_progress
from mapmatch.scorers.settings import RbfSettings
from roadnets.arrays import Bools, Floats, Ints

RIDGE = 1e-6
LEAST_ACTIVATION = 1e-12


def squared_distances(x: Floats, centres: Floats) -> Floats:
    """(centres, n)"""
    squares = np.zeros((len(centres), len(x)))
    for values, places in zip(np.ascontiguousarray(x.T), centres.T, strict=True):
        squares += (values - places[:, None]) ** 2
    return squares


@dataclass(frozen=True, eq=False)
class GaussianUnits:
    centres: Floats
    """(units, inputs)"""
    widths: Floats

    def __post_init__(self) -> None:
        if self.centres.ndim != 2 or self.widths.shape != (len(self.centres),) or (self.widths <= 0).any():
            raise ValueError("each centre needs a positive width")

    def activations(self, x: Floats) -> Floats:
        """(n, units)"""
        return np.exp(squared_distances(x, self.centres) * (-0.5 / self.widths**2)[:, None]).T

    def nearest(self, x: Floats) -> tuple[Ints, Floats, Floats]:
        """Each row's nearest unit, its distance from that unit's centre, and the unit's activation."""
        squares = squared_distances(x, self.centres)
        unit, radius = squares.argmin(axis=0), np.sqrt(squares.min(axis=0))
        return unit, radius, np.exp(-0.5 * (radius / self.widths[unit]) ** 2).clip(LEAST_ACTIVATION)


@dataclass(frozen=True, eq=False)
class RbfNetwork(GaussianUnits):
    weights: Floats
    """(units, outputs)"""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights.shape[:-1] != self.widths.shape:
            raise ValueError("each centre needs a weight")

    def predict(self, x: Floats) -> Floats:
        return self.activations(x) @ self.weights


@dataclass(frozen=True, eq=False)
class InterpolatedRbf(GaussianUnits):
    """Only the nearest unit fires, with a weight interpolated between two of its stored examples.

    This looks up stored targets, so its error on the training examples is 0 and says nothing.
    """

    samples: Floats
    """For each example: its unit, its distance from the centre, and the weights that give its targets.
    Sorted by unit, then distance."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not np.array_equal(np.unique(self.samples[:, 0]), np.arange(len(self.centres))):
            raise ValueError("each centre needs a stored example")

    def predict(self, x: Floats) -> Floats:
        unit, radius, activation = self.nearest(x)
        weights = np.empty((len(x), self.samples.shape[1] - 2))
        for index in np.unique(unit):
            stored, queries = self.samples[self.samples[:, 0] == index], unit == index
            weights[queries] = _between_closest_two(radius[queries], stored[:, 1], stored[:, 2:])
        return weights * activation[:, None]


def _between_closest_two(queries: Floats, radii: Floats, weights: Floats) -> Floats:
    # The closest two of sorted values are neighbours; the pair moves on where a query passes these points.
    first = np.searchsorted((radii[:-2] + radii[2:]) / 2, queries)
    second = np.minimum(first + 1, len(radii) - 1)
    gap = radii[second] - radii[first]
    share = np.divide(queries - radii[first], gap, out=np.full(len(queries), 0.5), where=gap > 0)
    return weights[first] + share.clip(0, 1)[:, None] * (weights[second] - weights[first])


def fit_rbf(
    x: Floats,
    targets: Floats,
    groups: Ints,
    settings: RbfSettings,
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> Fit[RbfNetwork | InterpolatedRbf]:
    """Inputs lie from 0 to 1. The preference search is validated on whole `groups` of rows, held out.

    The paper picks the preference on its test set, which flatters it.
    """
    held_out = _validation_rows(groups, settings.validation_share, rng) & settings.search
    points = rng.permutation(x[~held_out])[: settings.cluster_rows]
    similarities = -squared_distances(points, points)
    preferences = _preferences(similarities, settings)
    found = {}
    for done, preference in enumerate(preferences, start=1):
        exemplars = _exemplars(similarities, preference, settings)
        if len(exemplars):
            found[float(preference)] = np.unique(points[exemplars], axis=0)
        progress(done / len(preferences))
    if not found:
        shortfall = "affinity propagation found no stable centres, so one is used; allow more iterations"
        return Fit(_network(points[:1], x, targets, settings), None, shortfall)
    if not settings.search:
        return Fit(_network(found[preferences[0]], x, targets, settings))

    trials = (_network(centres, x[~held_out], targets[~held_out], settings) for centres in found.values())
    errors = [float(np.abs(trial.predict(x[held_out]) - targets[held_out]).mean()) for trial in trials]
    best_centres = list(found.values())[np.argmin(errors)]
    curve = Curve("Preference", "Mean absolute error on validation drives", list(found), errors)
    return Fit(_network(best_centres, x, targets, settings), curve)


def _validation_rows(groups: Ints, share: float, rng: np.random.Generator) -> Bools:
    names = np.unique(groups)
    if len(names) == 1:
        return np.arange(len(groups)) >= np.clip(round((1 - share) * len(groups)), 1, len(groups) - 1)
    count = np.clip(round(share * len(names)), 1, len(names) - 1)
    return np.isin(groups, rng.choice(names, count, replace=False))


def _preferences(similarities: Floats, settings: RbfSettings) -> Floats:
    between_points = similarities[np.triu_indices(len(similarities), 1)]
    median = min(np.median(between_points), -1e-9) if len(between_points) else -1.0
    if not settings.search:
        return np.array([median])
    if settings.preference_step:
        return np.arange(2 * median, 0, settings.preference_step)
    return np.linspace(2 * median, 0, settings.preferences, endpoint=False)


def _exemplars(similarities: Floats, preference: float, settings: RbfSettings) -> Ints:
    """None, if affinity propagation does not converge."""
    from sklearn.cluster import affinity_propagation
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        exemplars, _ = affinity_propagation(
            similarities,
            preference=preference,
            convergence_iter=settings.stable_iterations,
            max_iter=settings.iterations,
            damping=settings.damping,
            random_state=0,
        )
    failed = any(issubclass(warning.category, ConvergenceWarning) for warning in raised)
    return np.array([] if failed else exemplars, dtype=int)


def _network(
    centres: Floats, x: Floats, targets: Floats, settings: RbfSettings
) -> RbfNetwork | InterpolatedRbf:
    gaps = np.sqrt(squared_distances(centres, centres))
    np.fill_diagonal(gaps, np.inf)
    widths = settings.overlap * gaps.min(axis=1) if len(centres) > 1 else np.ones(1)
    units = GaussianUnits(centres, widths)
    if settings.interpolate:
        unit, radius, activation = units.nearest(x)
        samples = np.column_stack([unit, radius, targets / activation[:, None]])
        return InterpolatedRbf(centres, widths, samples[np.lexsort((radius, unit))])
    activations = units.activations(x)
    normal_matrix = activations.T @ activations / len(x) + RIDGE * np.eye(len(centres))
    weights = np.linalg.solve(normal_matrix, activations.T @ targets / len(x))
    return RbfNetwork(centres, widths, weights.astype(np.float64))
