"""Either QUBO, as a model of a table and as a campaign's surrogate."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.core import plugins
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.progress import task
from platewise_agent.intake.drafting.vocabulary import is_substrate
from platewise_agent.models.protocol import Cases, Examples, Settings
from platewise_agent.models.qubo import descent
from platewise_agent.models.qubo.encoding import Encoding
from platewise_agent.models.qubo.form import Forms
from platewise_agent.models.qubo.options import AnnealedOptions, QuboOptions
from platewise_agent.space import EMPTY
from platewise_agent.surrogates import Belief, Prediction, State, Training
from platewise_agent.surrogates.calibration import conformal_or_largest
from platewise_agent.surrogates.scale import Z_90, Scale, scale_of

CAMPAIGN_MEMBERS = 32
FOLDS = 5
HELD_OUT = 100  # rows, which are enough to set the width of the intervals


@dataclass(frozen=True, eq=False)
class Qubo:
    """`forms` give the target on `scale`. Errors are `spread` times `_doubt`."""

    encoding: Encoding
    scale: Scale
    forms: Forms
    spread: float = 1.0

    @classmethod
    def fit(
        cls,
        examples: Examples,
        options: QuboOptions,
        rng: np.random.Generator,
        members: int = descent.MEMBERS,
    ) -> "Qubo":
        """Without the further fits that `calibrated` makes."""
        encoding, scale = Encoding.of(examples.cases, options), _scale(examples, options)
        x, y = encoding(examples.cases), scale.forward(examples.values)
        published = options.recipe == "paper"
        if isinstance(options, AnnealedOptions):
            from platewise_agent.models.qubo import annealing

            sampler = plugins.load("sampler", options.sampler)()
            if published:  # whole points of yield, or as fine a share of any other target
                unit = 1.0 if examples.target.percent else scale.spread / 30
                forms = annealing.as_published(x, y * scale.spread / unit, sampler, rng)
                forms = forms.mixed(np.array([[unit / scale.spread]]))
            else:
                forms = annealing.regularized(x, y, sampler, rng)
        elif published:
            forms = descent.as_published(x, y, rng)
        else:
            forms = descent.regularized(x, y, encoding.weights, members, rng)
        return cls(encoding, scale, forms)

    def calibrated(self, examples: Examples, rng: np.random.Generator) -> "Qubo":
        """With intervals as wide as the errors of fits that left some of the examples out."""
        count, ratios = len(examples.values), [1.5, 1.5]  # so that a few rows cannot promise much
        for held in np.array_split(rng.permutation(count), min(FOLDS, count)):
            if len(held) < count and len(ratios) < HELD_OUT:
                rest = examples.take(np.setdiff1d(np.arange(count), held))
                other = Qubo.fit(rest, self.encoding.options, rng, len(self.forms.constant))
                values = other.values(examples.cases.take(held))
                errors = other.scale.forward(examples.values[held]) - other._possible(values)
                ratios += (np.abs(errors) / _doubt(values)).tolist()
        return replace(self, spread=conformal_or_largest(np.array(ratios)) / Z_90)

    def values(self, cases: Cases) -> np.ndarray:
        """Shape (members, cases)."""
        return self.forms(self.encoding(cases))

    def _possible(self, values: np.ndarray) -> np.ndarray:
        """The members' mean. Far past a bound, it would leave the interval no width."""
        ends = self.scale.forward(np.array(self.scale.bounds or (-np.inf, np.inf)))
        return values.mean(axis=0).clip(*ends)

    def predict(self, cases: Cases) -> Prediction:
        """The ensemble's mean. A new level with no structure to go by could be any result."""
        values, layout = self.values(cases), cases.space.layout
        mean, sd = self._possible(values), self.spread * _doubt(values)
        for number, factor in enumerate(cases.space.factors):
            if not factor.spec.numeric and factor.anchored and number in self.encoding.coders:
                new = (cases.rows[:, layout.slots[number]] >= factor.offered).any(axis=1)
                sd = np.where(new, sd.clip(1), sd)
        return Prediction(*(self.scale.backward(mean + z * sd) for z in (0, -Z_90, Z_90)))

    def qubos(self, case: Cases, free: list[int], forms: Forms | None = None) -> Qubos:
        """Over the offered levels of the `free` factors, with the rest as in the one case."""
        factors, rows = case.space.factors, case.rows.copy()
        if loose := [factors[f].name for f in free if f in self.encoding.fingerprinted]:
            raise PlatewiseError(
                f"this model reads its substrates as one fingerprint, so it cannot choose "
                f"{' or '.join(loose)}; state that with --fix"
            )
        tables, levels = self.encoding.tables(case.space), []
        for number in free:
            (place, bits), offered = tables[number], factors[number].offered
            rows[:, case.space.layout.slots[number]] = EMPTY
            levels.append(np.zeros((offered, len(self.encoding.weights)), dtype=np.float32))
            levels[-1][:, place] = bits[:offered]
        fixed = self.encoding(replace(case, rows=rows))[0]
        return (forms or self.forms.mean()).reduced(fixed, np.vstack(levels))

    def state(self) -> State:
        return State(asdict(self.forms), {"spread": self.spread, **self.scale.notes})


def _scale(examples: Examples, options: QuboOptions, state: State | None = None) -> Scale:
    target = examples.target
    if options.recipe == "paper":
        return Scale.by_bounds(target.model_copy(update={"bounds": None}), examples.values)
    return scale_of(target, examples.values, state)


def _doubt(values: np.ndarray) -> np.ndarray:
    """In proportion to the error to expect: the members' disagreement, and a share for noise."""
    return np.sqrt(values.var(axis=0) + 0.2)


@dataclass(frozen=True)
class QuboLearner:
    recipe: type[QuboOptions]

    def __call__(self, examples: Examples, settings: Settings, state: State | None = None) -> Qubo:
        options, examples = settings.parsed(self.recipe), examples.ordered()
        if state is None:
            rng = np.random.default_rng(settings.seed)
            with task("Fitting the QUBO and its intervals"):
                return Qubo.fit(examples, options, rng).calibrated(examples, rng)
        encoding, scale = Encoding.of(examples.cases, options), _scale(examples, options, state)
        return Qubo(encoding, scale, Forms(**state.arrays), state.notes["spread"])


@dataclass(frozen=True)
class QuboSurrogate:
    recipe: type[QuboOptions]

    @property
    def learner(self) -> QuboLearner:
        return QuboLearner(self.recipe)

    def __call__(self, training: Training, rng: np.random.Generator) -> "CampaignQubo":
        factors = training.space.factors
        substrates = tuple(f for f, factor in enumerate(factors) if is_substrate(factor.name))
        cases = Cases(training.space, training.rows, substrates)
        examples = Examples(cases, training.target, training.values)
        given = Settings(options={"encoding": "one-hot", "reaction": "each", **training.options})
        options = given.parsed(self.recipe, "method.surrogate_options")
        if options.reaction != "each":
            raise PlatewiseError(
                "method.surrogate_options: a campaign chooses its substrates, so each has bits of "
                "its own; remove reaction"
            )
        qubo = Qubo.fit(examples, options, rng, CAMPAIGN_MEMBERS)
        return CampaignQubo(qubo.calibrated(examples, rng), cases)


@dataclass(frozen=True, eq=False)
class CampaignQubo:
    qubo: Qubo
    cases: Cases

    def predict(self, rows: np.ndarray) -> Prediction:
        return self.qubo.predict(replace(self.cases, rows=rows))

    def belief(self, rows: np.ndarray) -> Belief:
        values = self.qubo.values(replace(self.cases, rows=rows))
        mean = values.mean(axis=0)
        apart, floor = (values - mean) / len(values) ** 0.5, 1e-3

        def covariance(indices: np.ndarray) -> np.ndarray:
            return apart[:, indices].T @ apart[:, indices] + floor * np.eye(len(indices))

        return Belief(mean, np.sqrt(values.var(axis=0) + floor), covariance)

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        """From a member of the ensemble, by degrees, to its mean."""
        members = len(self.qubo.forms.constant)
        boldness = np.linspace(1, 0, count)[:, None]
        own = np.eye(members)[np.arange(count) % members]
        forms = self.qubo.forms.mixed(boldness * own + (1 - boldness) / members)
        free = list(range(len(self.cases.space.factors)))
        return self.qubo.qubos(self.cases.take(np.arange(1)), free, forms)


ml, annealed = QuboSurrogate(QuboOptions), QuboSurrogate(AnnealedOptions)
