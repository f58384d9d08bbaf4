"""`--model gnn` and `--model log-rrim`: a network of structures as the model of a table."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from platewise_agent.models.networks.fitting import Scaled, briefly
from platewise_agent.models.networks.novelty import novelty, unseen
from platewise_agent.models.networks.reactions import Reader
from platewise_agent.models.networks.recipes import Architecture
from platewise_agent.models.networks.saving import checkpoint, restore, weights_of
from platewise_agent.models.protocol import Cases, Detailed, Examples, Settings
from platewise_agent.surrogates import State
from platewise_agent.surrogates.calibration import conformal_margin
from platewise_agent.surrogates.scale import Z_90

FEWEST_HELD, MOST_HELD = 19, 500


@dataclass(frozen=True)
class NetworkLearner:
    """Trains without a tenth of the rows, which size the intervals, and then briefly on all."""

    recipe: type[Architecture]

    def __call__(
        self, examples: Examples, settings: Settings, state: State | None = None
    ) -> "NetworkPredictor":
        recipe, seed = settings.parsed(self.recipe), settings.seed
        examples = examples.ordered()
        values, reader = (
            examples.values,
            Reader(examples.cases, recipe.needs_centres, recipe.maps_atoms),
        )
        scaled = Scaled.untrained(recipe, reader.setting_count, examples.target, values, seed)
        if state:
            restore(scaled.network, state)
            return NetworkPredictor(reader, scaled, **state.notes)
        reactions = reader(examples.cases)
        recipe.prepare(scaled.network, seed)
        schedule, order = (
            recipe.schedule(reactions),
            np.random.default_rng(seed).permutation(len(values)),
        )
        count = min(int(np.clip(len(values) // 10, FEWEST_HELD, MOST_HELD)), len(values) // 3)
        held, rest = order[:count], order[count:]
        saved = checkpoint(settings, examples, "network")
        scaled.learn(reactions, values, rest, schedule, seed, saved)
        stretch = None
        if count:
            means, aleatoric = scaled.passes(reactions, held)
            errors = np.abs(means.mean(axis=0) - values[held])
            stretch = conformal_margin(errors / np.sqrt(aleatoric + means.var(axis=0)))
        if stretch is not None:
            stretch *= float(np.sqrt(np.median(aleatoric + means.var(axis=0))))
        scaled.learn(
            reactions,
            values,
            order,
            briefly(schedule, 0.2, 0.3),
            seed,
            checkpoint(settings, examples, "finish"),
        )
        if stretch is None:  # too few rows to say more than that results vary
            held, stretch = order, 2 * Z_90 * scaled.link.sd
        # The variances shrink with more training, so the margin is tied to their typical size.
        means, aleatoric = scaled.passes(reactions, held)
        stretch /= float(np.sqrt(np.median(aleatoric + means.var(axis=0)))) * Z_90
        sources = Counter[str](reaction.centre.source for reaction in reactions.listed)
        centres = dict(sources) if recipe.needs_centres else {}
        new = novelty(lambda cases: scaled.passes(reader(cases))[0].mean(axis=0), examples.cases)
        return NetworkPredictor(reader, scaled, new, stretch, centres)


@dataclass(frozen=True, eq=False)
class NetworkPredictor:
    """`stretch` calibrates the network's standard deviations.

    `centres` counts the training reactions by where their centres came from.
    """

    reader: Reader
    scaled: Scaled
    novelty: list[float]
    stretch: float
    centres: dict[str, int]

    @property
    def notes(self) -> list[str]:
        total = sum(self.centres.values())
        known = {s: n for s in ("atom maps", "template", "mapper") if (n := self.centres.get(s))}
        if not total:
            return []
        note = f"Reactions with a known centre: {sum(known.values()) / total:.0%}"
        note += "".join(f", {count:,} by {source}" for source, count in known.items())
        if guessed := self.centres.get("reactive groups"):
            note += f". The substrates' reactive groups stand in for it in {guessed:,}"
        return [f"{note}."]

    def predict(self, cases: Cases) -> Detailed:
        means, aleatoric = self.scaled.passes(self.reader(cases))
        # Dropout says little about a level that training never had.
        epistemic = self.stretch**2 * means.var(axis=0) + unseen(cases) @ self.novelty
        aleatoric = self.stretch**2 * aleatoric
        clip = self.scaled.link.clip
        middle, margin = clip(means.mean(axis=0)), Z_90 * np.sqrt(aleatoric + epistemic)
        spreads = {"aleatoric": np.sqrt(aleatoric), "epistemic": np.sqrt(epistemic)}
        return Detailed(middle, clip(middle - margin), clip(middle + margin), spreads)

    def state(self) -> State:
        notes = {"novelty": self.novelty, "stretch": self.stretch, "centres": self.centres}
        return State(weights_of(self.scaled.network).arrays, notes)
