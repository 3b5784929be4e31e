"""How scorers are trained: a scenario's `[training]` table."""

from pydantic import Field

from roadnets.settings import Settings


class DescentSettings(Settings):
    """Batch gradient descent with momentum."""

    rate: float = Field(default=5.0, gt=0)
    """Learning rate η."""
    momentum: float = Field(default=0.9, ge=0, le=1)
    """α: 0 is plain descent, and 1 repeats the previous step."""
    epochs: int = Field(default=2000, ge=1, le=1_000_000)
    """Most passes over the examples."""
    tolerance: float = Field(default=1e-4, ge=0)
    """ε: stop once half the mean squared error is this low."""


class BpSettings(DescentSettings):
    """The network of `bp`, `ga-bp` and `gsa-bp`, and its three trainers."""

    hidden_units: int = Field(default=6, ge=1, le=1000)
    """Logistic units in the hidden layer."""
    population: int = Field(default=30, ge=2, le=10_000)
    """Networks in each generation."""
    generations: int = Field(default=50, ge=1, le=100_000)
    """Generations before back-propagation starts."""
    crossover: float = Field(default=0.8, ge=0, le=1)
    """Chance that a pair of parents is blended."""
    mutation: float = Field(default=0.1, ge=0, le=1)
    """Chance that a gene is moved."""
    cooling: float = Field(default=0.9, gt=0, le=1)
    """`gsa-bp` multiplies its temperature by this in each generation."""


class RbfSettings(Settings):
    """The radial basis network `ap-rbf`."""

    search: bool = True
    """Choose the preference on validation drives. If false, it is the median similarity."""
    preferences: int = Field(default=20, ge=1, le=10_000)
    """How many preferences the search tries, evenly spaced from twice the median to 0."""
    preference_step: float | None = Field(default=None, ge=1e-4)
    """λ: step the preference by this much instead (the paper uses 0.001)."""
    validation_share: float = Field(default=0.15, gt=0, lt=1)
    """Share of the drives that the search holds out."""
    interpolate: bool = False
    """Interpolate a weight for each query between two stored examples."""
    overlap: float = Field(default=2.0, gt=0)
    """A unit's width, as a multiple of the distance to the nearest other centre."""
    cluster_rows: int = Field(default=400, ge=2, le=5000)
    """Examples that are clustered; time and memory grow with the square."""
    damping: float = Field(default=0.9, ge=0.5, lt=1)
    """Damping of affinity propagation."""
    iterations: int = Field(default=1000, ge=1, le=100_000)
    """Most iterations of affinity propagation."""
    stable_iterations: int = Field(default=50, ge=1, le=100_000)
    """Stop after this many iterations with unchanged exemplars."""


class MamdaniSettings(Settings):
    """The neuro-fuzzy system `ga-fnn`."""

    terms: int = Field(default=3, ge=2, le=9)
    """M: Gaussian terms for each input."""
    normalise: bool = True
    """Divide by the summed rule strengths. If false, use the paper's four-layer output."""
    population: int = Field(default=30, ge=2, le=10_000)
    """Systems in each generation."""
    generations: int = Field(default=40, ge=1, le=100_000)
    """Generations (the paper uses 200)."""
    crossover: float = Field(default=0.5, ge=0, le=1)
    """k1: the highest chance of crossover."""
    mutation: float = Field(default=0.1, ge=0, le=1)
    """k2: the highest chance of mutation."""
    elite_share: float = Field(default=0.2, ge=0, lt=1)
    """Share of each generation that survives."""
    steps: int = Field(default=20, ge=0, le=100_000)
    """Back-propagation steps for each system in each generation (the paper uses 200)."""
    step_rows: int = Field(default=128, ge=1)
    """Examples drawn for each step; all of them, if there are no more than this."""
    weight_rate: float = Field(default=0.5, gt=0)
    """Learning rate of the rule weights."""
    term_rate: float = Field(default=0.05, ge=0)
    """Learning rate of the centres and widths."""
    width_factor: float = Field(default=2.0, gt=1)
    """κ: a width may grow to this multiple of its first value."""
    rule_penalty: float = Field(default=0.02, ge=0)
    """Weight of the rule count in the fitness, beside the mean absolute error."""


class TrainingSettings(Settings):
    """How scorers learn."""

    fixes: int = Field(default=1000, ge=10, le=1_000_000)
    """Number of learning fixes (the paper uses 100)."""
    threshold: float = Field(default=6.5, gt=0, le=1e6)
    """Tm: the true road is trained to score at least this."""
    gamma: float = Field(default=2.0, ge=0, le=1e6)
    """γ: the true road's target is Tm + γ·rand."""
    eta: float = Field(default=0.2, gt=0, le=2)
    """η: the learning rate of `fnn` and `fnn-paper`."""
    epochs: int = Field(default=200, ge=1, le=100_000)
    """Most passes of `fnn` and `fnn-paper` over the learning fixes."""
    outlier_share: float = Field(default=0.02, ge=0, le=0.25)
    """Share of the learning fixes that may stay under Tm. `fnn-paper` allows none."""
    rival_target: float = Field(default=0.5, ge=0, le=1)
    """Target of the closest rival road, as a share of Tm, for the models that regress; it falls to 0 with
    distance and heading difference."""
    fnn_momentum: DescentSettings = Field(default_factory=DescentSettings)
    """Settings of `fnn-momentum`."""
    bp: BpSettings = Field(default_factory=BpSettings)
    """Settings of `bp`, `ga-bp` and `gsa-bp`."""
    ap_rbf: RbfSettings = Field(default_factory=RbfSettings)
    """Settings of `ap-rbf`."""
    ga_fnn: MamdaniSettings = Field(default_factory=MamdaniSettings)
    """Settings of `ga-fnn`."""

    @property
    def accepted_span(self) -> float:
        """How far above Tm a perfect candidate scores: γ, but never so little that scores tie."""
        return max(self.gamma, 0.01 * self.threshold)
