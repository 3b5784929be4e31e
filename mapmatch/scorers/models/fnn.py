"""The fuzzy neural network of Su et al. (2012): as published, and with our choices where it is silent."""

import warnings
from dataclasses import replace

import numpy as np

from mapmatch.scorers.contract import FAR_CORNER, reference_cost
from mapmatch.scorers.examples import Examples
from mapmatch.scorers.models.outcome import Curve, Fit, Progress, no_progress
from mapmatch.scorers.models.rules import RuleNetwork, rule_terms
from mapmatch.scorers.settings import TrainingSettings
from roadnets.arrays import Floats

TERMS = 5

# Our terms, in inputs scaled to the reference noise. They widen with distance, which lets five of them follow
# a heavy-tailed likelihood. Both width and centre / width² rise from term to term, so a worse term always
# gains on a better one as the input grows: weights that fall from term to term give scores that fall.
CENTRES = np.array([[0.0, 5, 15, 35, 60], [0, 10, 35, 90, 180]])
WIDTHS = np.array([[10.0], [15.0]]) * np.sqrt(1 + CENTRES / 3)

# How firmly the starting weights are held to the reference likelihood. The part that grows with the fixes
# is there because they are correlated, and because real errors have heavier tails than a training set shows.
PRIOR_STRENGTH = 20.0
PRIOR_STRENGTH_PER_FIX = 0.2

# However clean the learning fixes are, an error of about one standard deviation is accepted.
LEAST_PASSING_COST = 0.5


def fit_as_published(
    x: Floats,
    true_x: Floats,
    settings: TrainingSettings,
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> Fit[RuleNetwork]:
    """Terms from k-means on all candidates `x`; weights from zero, by the paper's rule on the true ones."""
    centres, widths = zip(*(_k_means_terms(values) for values in x.T), strict=True)
    network = RuleNetwork.blank(np.array(centres), np.array(widths), normalised=False)
    return lift_to_threshold(network, true_x, settings, rng, progress, keep_order=False)


def fit_against_rivals(
    examples: Examples, settings: TrainingSettings, rng: np.random.Generator, progress: Progress = no_progress
) -> Fit[RuleNetwork]:
    """Starting weights that rank the true road above its rivals, finished by the paper's rule."""
    network = RuleNetwork.blank(CENTRES, WIDTHS, normalised=True)
    rule_costs = _rule_costs(network, examples)
    true_x = examples.inputs[examples.is_true]
    true_costs = network.strengths(true_x) @ rule_costs

    # The poorest few true roads start under Tm. The paper's rule lifts those, which takes a perfect candidate
    # to about Tm + γ. It skips the outliers: to lift them too, it would have to accept most rivals.
    shares = [0.99 - 2 * settings.outlier_share, 1 - settings.outlier_share]
    passing_cost, outlier_cost = np.quantile(true_costs, shares).clip(LEAST_PASSING_COST)
    weights = settings.threshold + settings.accepted_span * (passing_cost - rule_costs) / outlier_cost
    inliers = true_x[true_costs <= outlier_cost]
    started = replace(network, weights=weights[:, None])
    return lift_to_threshold(started, inliers, settings, rng, progress, keep_order=True)


def lift_to_threshold(
    network: RuleNetwork,
    true_x: Floats,
    settings: TrainingSettings,
    rng: np.random.Generator,
    progress: Progress = no_progress,
    *,
    keep_order: bool,
) -> Fit[RuleNetwork]:
    """The paper's rule (13, 14): while a true road scores under Tm, step it toward Tm + γ·rand.

    With `keep_order`, whatever a rule gains, each rule with better terms gains too.
    """
    inputs, terms = network.centres.shape
    strengths = np.ascontiguousarray(network.strengths(true_x))
    start_scores = (strengths @ network.weights[:, 0]).tolist()
    gain = np.zeros(len(network.weights))
    shares_under = []
    for epoch in range(settings.epochs):
        updates = 0
        for start_score, fired in zip(start_scores, strengths, strict=True):
            score = start_score + fired.dot(gain)
            if score < settings.threshold:
                target = settings.threshold + settings.gamma * rng.random()
                gain += settings.eta * (target - score) * fired
                if keep_order:
                    _share_with_better_rules(gain.reshape((terms,) * inputs))
                updates += 1
        shares_under.append(updates / len(true_x))
        progress((epoch + 1) / settings.epochs)
        if not updates:
            break
    under = int((start_scores + strengths @ gain < settings.threshold).sum())
    shortfall = (
        f"after {settings.epochs} epochs, {under} of {len(true_x)} learning fixes still score under Tm"
    )
    return Fit(
        replace(network, weights=network.weights + gain[:, None]),
        Curve.of("Epoch", "Share of learning fixes under Tm", shares_under),
        shortfall if under else "",
    )


def _share_with_better_rules(gain: Floats) -> None:
    worst_first = np.flip(gain)
    for axis in range(gain.ndim):
        np.maximum.accumulate(worst_first, axis=axis, out=worst_first)


def _k_means_terms(values: Floats) -> tuple[Floats, Floats]:
    """The paper's (5) and (6): each term is one cluster's mean and standard deviation."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    start = np.quantile(values, (np.arange(TERMS) + 0.5) / TERMS)
    with warnings.catch_warnings():
        # Raised when there are fewer distinct values than terms, as on a grid. Equal terms do no harm.
        warnings.simplefilter("ignore", ConvergenceWarning)
        clusters = KMeans(TERMS, init=start[:, None], n_init=1, tol=0, max_iter=1000).fit(values[:, None])
    centres, labels = clusters.cluster_centers_[:, 0], clusters.labels_
    members = np.bincount(labels, minlength=TERMS).clip(1)
    widths = np.sqrt(np.bincount(labels, (values - centres[labels]) ** 2, TERMS) / members)
    order = centres.argsort()
    return centres[order], widths[order].clip(1e-3 * max(np.ptp(values), 1.0))


def _rule_costs(network: RuleNetwork, examples: Examples) -> Floats:
    """A cost for each rule: the sum of one positive step for each worse term, less the cost at the origin."""
    from scipy.optimize import minimize

    is_past_step = rule_terms(*CENTRES.shape).T[:, :, None] > np.arange(TERMS - 1)
    steps_of_rule = is_past_step.reshape(len(network.weights), -1).astype(float)
    steps_of_rule -= network.strengths(np.zeros((1, 2))) @ steps_of_rule
    prior = np.log(_reference_steps(network, steps_of_rule))
    features = network.strengths(examples.inputs) @ steps_of_rule
    fitted = minimize(ranking_loss, prior, (prior, features, examples), method="L-BFGS-B", jac=True)
    return steps_of_rule @ np.exp(fitted.x)


def _reference_steps(network: RuleNetwork, steps_of_rule: Floats) -> Floats:
    """The steps with which the network comes closest to the reference likelihood, small costs above all."""
    along = np.linspace(0, 1, 100) ** 1.5
    x = (along[:, None, None] * np.diag(FAR_CORNER)).reshape(-1, 2)
    costs = reference_cost(x)
    importance = 1 / (2 + costs)
    features = network.strengths(x) @ steps_of_rule
    return np.linalg.lstsq(features * importance[:, None], costs * importance)[0].clip(0.1)


def ranking_loss(
    log_steps: Floats, prior: Floats, features: Floats, examples: Examples
) -> tuple[float, Floats]:
    """Minus the log-probability of picking each true road from among its rivals, and its gradient.

    The prior holds the steps' proportions firmly and their common scale, which ranks nothing, loosely.
    """
    steps, starts = np.exp(log_steps), examples.fix_starts
    costs = features @ steps
    costs -= np.minimum.reduceat(costs, starts)[examples.fix]
    odds = np.exp(-costs)
    totals = np.add.reduceat(odds, starts)
    loss = costs[examples.is_true].sum() + np.log(totals).sum()
    gradient = (examples.is_true - odds / totals[examples.fix]) @ features * steps

    shift = log_steps - prior
    pull = (PRIOR_STRENGTH + PRIOR_STRENGTH_PER_FIX * len(starts)) * (shift - shift.mean()) + shift.mean()
    return (loss + pull @ shift / 2) / len(starts), (gradient + pull) / len(starts)
