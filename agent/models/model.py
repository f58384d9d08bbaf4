"""A model of one target, fitted to a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from agent.drafting import Hints
from agent.errors import PlatewiseError
from agent.intake.values import Unit
from agent.models import DEFAULT_MODEL, saved
from agent.models.examples import examples_from, examples_state, understand
from agent.models.protocol import Detailed, Examples, Predictor, Settings
from agent.models.reading import Reading, read_cases
from agent.models.surrogates import learner
from agent.surrogates import State
from agent.tables import TableSource, read_table


@dataclass(frozen=True, eq=False)
class YieldModel:
    """Made by `fit` or `load`. Its predictions are in the unit of the column it was fitted to."""

    card: saved.Card
    examples: Examples = field(repr=False)
    predictor: Predictor = field(repr=False)

    @classmethod
    def fit(
        cls,
        table: TableSource,
        target: str | None = None,
        model: str = DEFAULT_MODEL,
        *,
        goal: Literal["max", "min"] | None = None,
        factors: Sequence[str] = (),
        ignore: Sequence[str] = (),
        substrates: Sequence[str] = (),
        unit: Unit = None,
        nd: Literal["zero", "failed"] | None = None,
        sheet: str | None = None,
        seed: int = 0,
        options: Mapping[str, object] | None = None,
        scratch: Path | None = None,
    ) -> "YieldModel":
        """Fit to a file or a frame. `factors`, `ignore` and `substrates` name its columns."""
        learn = learner(model)
        if not 0 <= seed < 2**63:
            raise PlatewiseError("the seed is out of range; give a whole number from 0")
        hints = Hints(target, goal, factors, ignore, unit, nd, sheet, may_assume=True)
        found = understand(table, hints, substrates)
        card = saved.Card(
            model=model,
            seed=seed,
            options={key: str(value) for key, value in (options or {}).items()},
            target_name=found.target_name,
            target=found.examples.target,
            fraction=found.fraction,
            source=Path(found.table.source).name,
            source_sha256=found.table.sha256,
            table=found.schema,
            notes=tuple(found.notes),
        )
        predictor = learn(found.examples, Settings(seed, card.options, scratch))
        return cls(card, found.examples, predictor)

    @classmethod
    def load(cls, folder: Path | str) -> "YieldModel":
        card, state = saved.load(Path(folder))
        examples = examples_from(state.part("examples"), card.table, card.target)
        settings = Settings(card.seed, card.options)
        return cls(card, examples, learner(card.model)(examples, settings, state.part("model")))

    def save(self, folder: Path | str) -> None:
        """Write the model, with its training rows. One that is already there is replaced."""
        parts = {"examples": examples_state(self.examples), "model": self.predictor.state()}
        saved.save(Path(folder), self.card, State.joined(parts))

    @property
    def notes(self) -> tuple[str, ...]:
        """How the training table was understood."""
        return self.card.notes

    def predict(self, table: TableSource, sheet: str | None = None) -> pd.DataFrame:
        """The table's own columns, then `<target>_predicted`, `_low`, `_high` and `_unseen`."""
        read = read_table(table, expect=self.card.table.headings, sheet=sheet)
        if not read.rows:
            raise read.error("has a header and no rows; add the conditions to predict")
        frame = table if isinstance(table, pd.DataFrame) else read.to_frame()
        return self._with_estimates(frame, read_cases(self.card.table, read))

    def _with_estimates(self, frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
        found = self.predictor.predict(reading.cases)
        parts = {"predicted": found.predicted, "low": found.low, "high": found.high}
        parts |= found.spreads if isinstance(found, Detailed) else {}
        name, scale = self.card.target_name, 100 if self.card.fraction else 1
        # Four or five figures on the scale of the results: more would only be noise.
        places = 4 - int(np.floor(np.log10(np.ptp(self.examples.values) / scale or 1)))
        columns: dict[str, Any] = {
            f"{name}_{part}": np.round(np.asarray(values, float) / scale, places) + 0.0
            for part, values in parts.items()
        }
        columns[f"{name}_unseen"] = reading.unseen
        return frame.drop(columns=list(columns), errors="ignore").assign(**columns)
