"""A model of one target, fitted to a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.core.progress import track
from platewise_agent.intake.drafting import Hints
from platewise_agent.intake.values import Unit
from platewise_agent.models import DEFAULT_MODEL, saved
from platewise_agent.models.descriptors import descriptions
from platewise_agent.models.examples import examples_from, examples_state, understand
from platewise_agent.models.protocol import Cases, Detailed, Examples, Predictor, Settings
from platewise_agent.models.reading import read_cases
from platewise_agent.models.search import MAX_TOP, Choose, Search, Stated, set_sizes, stated_table
from platewise_agent.models.surrogates import learner
from platewise_agent.surrogates import State
from platewise_agent.tables import TableSource, read_table

if TYPE_CHECKING:
    import dimod


@dataclass(frozen=True, eq=False)
class YieldModel:
    """Made by `fit` or `load`. Its predictions are in the unit of the column it was fitted to."""

    card: saved.ModelCard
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
        _check_seed(seed)
        for key, given, choices in (
            ("goal", goal, ("max", "min")),
            ("unit", unit, ("percent", "fraction")),
            ("nd", nd, ("zero", "failed")),
        ):
            if given not in (None, *choices):
                raise PlatewiseError(f"{key} cannot be {given!r}; {nearest(str(given), choices)}")
        factors, ignore, substrates = (
            [names] if isinstance(names, str) else names for names in (factors, ignore, substrates)
        )
        hints = Hints(target, goal, factors, ignore, unit, nd, sheet, may_assume=True)
        found = understand(table, hints, substrates)
        card = saved.ModelCard(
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
        notes = (*card.notes, *getattr(predictor, "notes", ()))
        return cls(card.model_copy(update={"notes": notes}), found.examples, predictor)

    @classmethod
    def load(cls, folder: Path | str) -> "YieldModel":
        card, state = saved.load(Path(folder))
        examples = examples_from(state.part("examples"), card.table, card.target)
        settings = Settings(card.seed, card.options)
        return cls(card, examples, learner(card.model)(examples, settings, state.part("model")))

    def save(self, folder: Path | str, force: bool = False) -> None:
        """Write the model, with its training rows. One that is already there is replaced."""
        parts = {"examples": examples_state(self.examples), "model": self.predictor.state()}
        saved.save(Path(folder), self.card, State.joined(parts), force)

    @property
    def notes(self) -> tuple[str, ...]:
        """How the training table was understood."""
        return self.card.notes

    def predict(
        self, table: TableSource, sheet: str | None = None, max_width: float | None = None
    ) -> pd.DataFrame:
        """The table's own columns, then `<target>_predicted`, `_low`, `_high` and `_unseen`.

        A row whose interval is wider than `max_width` keeps that, and gets no prediction.
        """
        if max_width is not None and not max_width > 0:
            raise PlatewiseError("the widest interval to accept must be above 0")
        read = read_table(table, expect=self.card.table.headings, sheet=sheet)
        if not read.rows:
            raise read.error("has a header and no rows; add the conditions to predict")
        frame = table if isinstance(table, pd.DataFrame) else read.to_frame()
        reading = read_cases(self.card.table, read)
        frame, name = (
            self._with_estimates(frame, reading.cases, reading.unseen),
            self.card.target_name,
        )
        if max_width is not None:
            wide = frame[f"{name}_high"] - frame[f"{name}_low"] > max_width
            frame[f"{name}_predicted"] = frame[f"{name}_predicted"].mask(wide.to_numpy())
        return frame

    def atom_pictures(self, table: TableSource, sheet: str | None = None) -> list[str]:
        """For each row, an SVG of the weight that log-RRIM gives each atom."""
        from platewise_agent.models.networks.pictures import MAX_PICTURES, atom_weights, picture

        read = read_table(table, expect=self.card.table.headings, sheet=sheet)
        if not 1 <= len(read.rows) <= MAX_PICTURES:
            raise read.error(f"has {len(read.rows):,} rows; give 1 to {MAX_PICTURES} to draw")
        cases = read_cases(self.card.table, read).cases
        return list(map(picture, atom_weights(self.predictor, cases)))

    def search(
        self, stated: "Stated" = None, top: int = 10, choose: Choose | None = None, seed: int = 0
    ) -> pd.DataFrame:
        """The `top` best distinct conditions, given the levels of some factors.

        `stated` maps headings to levels, or is a table with a row for each search. `choose` gives
        the fewest and most members of a set, by its name.
        """
        if not 1 <= top <= MAX_TOP:
            raise PlatewiseError(f"a search gives 1 to {MAX_TOP:,} conditions; change --top")
        _check_seed(seed)
        frames = []
        for cells, search, unseen in track(self._searches(stated, choose), "Searching"):
            rows = search.best(top, np.random.default_rng(seed))
            cells.pop("rank", None)  # that of an earlier search
            frame = pd.DataFrame({"rank": range(1, len(rows) + 1), **cells, **search.columns(rows)})
            frames.append(self._with_estimates(frame, search.cases(rows), [unseen] * len(rows)))
        return pd.concat(frames, ignore_index=True)

    def qubo(
        self, stated: "Stated" = None, choose: Choose | None = None, penalty: float | None = None
    ) -> "dimod.BinaryQuadraticModel":
        """The QUBO that `search` minimizes, with its rules as penalties."""
        from platewise_agent.annealer.export import labelled_bqm

        (_, search, _), *others = self._searches(stated, choose)
        if others:
            raise PlatewiseError("a QUBO is for one set of substrates; state a single row")
        qubos = search.qubo(np.random.default_rng(self.card.seed))
        return labelled_bqm(search.factors, search.layout, qubos, penalty)

    def _searches(
        self, stated: "Stated", choose: Choose | None
    ) -> list[tuple[dict[str, str], Search, str]]:
        """For each stated row: its cells, its search, and its unseen levels."""
        schema = self.card.table
        table, sizes = stated_table(schema, stated), set_sizes(schema, choose or {})
        reading, found = read_cases(schema, table, partial=True), []
        tied = descriptions(schema, self.examples.cases)
        for row, cells in enumerate(table.rows):
            case, free = reading.cases.take(np.array([row])), np.flatnonzero(reading.free[row])
            search = Search(schema, self.examples, self.predictor, case, free.tolist(), sizes, tied)
            own = {name: cell for name, cell in zip(table.header, cells, strict=True) if name}
            found.append((own, search, reading.unseen[row]))
        return found

    def _with_estimates(self, frame: pd.DataFrame, cases: Cases, unseen: list[str]) -> pd.DataFrame:
        found = self.predictor.predict(cases)
        parts = {"predicted": found.predicted, "low": found.low, "high": found.high}
        parts |= found.spreads if isinstance(found, Detailed) else {}
        name, scale = self.card.target_name, 100 if self.card.fraction else 1
        # Four or five figures on the scale of the results: more would only be noise.
        places = 4 - int(np.floor(np.log10(np.ptp(self.examples.values) / scale or 1)))
        columns: dict[str, Any] = {
            f"{name}_{part}": np.round(np.asarray(values, float) / scale, places) + 0.0
            for part, values in parts.items()
        }
        columns[f"{name}_unseen"] = unseen
        return frame.drop(columns=list(columns), errors="ignore").assign(**columns)


def _check_seed(seed: int) -> None:
    if not 0 <= seed < 2**63:
        raise PlatewiseError("the seed is out of range; give a whole number from 0")
