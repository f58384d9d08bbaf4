"""A form as it was sent, tried out on its campaign, with each fault beside its field."""

import hashlib
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from tomlkit.exceptions import TOMLKitError

from platewise.views.structures import drawing
from platewise.web.dashboard.setup.editing import edited, in_order
from platewise.web.dashboard.setup.filling import Row, Rows, new_row, rows_in, rows_sent
from platewise.web.dashboard.setup.layout import GROUPS, Field, Group
from platewise.web.dashboard.setup.notation import Pasted
from platewise.web.dashboard.setup.past import Stored
from platewise_agent.chemistry.names import structure_of
from platewise_agent.chemistry.reagents import reagents
from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.loop import Campaign
from platewise_agent.loop.rewriting import Trial
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.edits import POOLED, SET_ASIDE, Earlier
from platewise_agent.spec.load import file_text, parse_text
from platewise_agent.tables import write_output

SPARE_ROWS = {"factor": 6, "step": 8}
MOST_DRAWN = 48

# What a message says to write in the file, and the control that writes it.
_CONTROLS = {
    r"add `earlier = [^`]*`, its level in the wells so far.*": "give its level in the wells so far",
    r"put `dropped = [^`]*` at the top of the file": "choose “remove: it made no difference”",
    r"add `mended = [^`]*`": "tick “only a slip”",
    r"add `was = [^`]*` to it": "rename the old one instead",
    r",? (without|in) quotes( or a unit)?": "",
}


@dataclass
class Setup:
    """The form of the campaign in `folder`. `faults` are those that belong to no field."""

    folder: Path
    stored: Stored = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    trial: Trial | None = None

    def __post_init__(self) -> None:
        self.text = file_text(self.folder)
        self.seen = hashlib.sha256(self.text.encode(errors="replace")).hexdigest()
        self.filled = rows_in(parse_text(self._plain, self.folder / FILE_NAME), self.folder)
        self.rows: Rows = self.filled

    @property
    def _plain(self) -> str:
        return self.text.removeprefix("\ufeff")

    def try_out(self, fields: Mapping[str, str], redone: Sequence[int] = ()) -> None:
        """Take in what was typed, and find the `trial` or the faults. Nothing is stored."""
        with tempfile.TemporaryDirectory() as scratch:
            self._attempt(fields, redone, Path(scratch))

    def save(self, fields: Mapping[str, str], redone: Sequence[int] = ()) -> None:
        """Store a form that was tried out, with the tables that were pasted into it."""
        if self._pasted:
            self._attempt(fields, redone, self.folder)
        if self.trial is None:
            raise PlatewiseError("the campaign changed meanwhile, so nothing was saved; try again")
        what = "; ".join(filter(None, (", ".join(self.touched()), fields.get("note"))))
        Campaign.rewrite(self.folder, self.trial, self.text, what, redone)

    def touched(self) -> list[str]:
        """The tables of the file that the form changes."""

        def texts(rows: list[Row]) -> list[list[str]]:
            return [[x for x in row.texts.values() if x] for row in rows if not row.gone]

        was = {path: sorted(map(sorted, texts(rows))) for path, rows in self.filled.items()}
        now = {path: sorted(map(sorted, texts(rows))) for path, rows in self.rows.items()}
        return [path or "budget" for path in was if was[path] != now[path]]

    def _attempt(self, fields: Mapping[str, str], redone: Sequence[int], files: Path) -> None:
        def keep(pasted: Pasted) -> str:
            names = (f"{pasted.stem}{f'-{n}' * (n > 1)}.csv" for n in count(1))
            name = next(x for x in names if not any((f / x).exists() for f in (files, self.folder)))
            write_output(files / name, pasted.data)
            self._pasted = True
            return name if files == self.folder else str(files / name)

        self.rows, self.trial, self._pasted = rows_sent(fields), None, False
        earlier: Earlier = POOLED if fields.get("earlier") == POOLED else SET_ASIDE
        try:
            text = edited(self._plain, self.filled, self.rows, keep, self.stored)
            if not self.problems:
                note = fields.get("note", "")
                self.trial = Campaign.try_out(self.folder, text, earlier, note, redone)
        except (PlatewiseError, TOMLKitError) as error:
            for fault in error.faults if isinstance(error, InputError) else [str(error)]:
                for folder in (files, self.folder):
                    fault = fault.replace(str(folder / "x")[:-1], "")
                self._place(fault)

    def _place(self, fault: str) -> None:
        for pattern, words in _CONTROLS.items():
            fault = re.sub(pattern, words, fault)
        fitting = [
            (place, group, row)
            for place, group, row in self._places()
            if re.match(rf"{re.escape(place)}[.: ]", fault)
        ]
        if not fitting:
            return self.faults.append(fault)
        place, group, row = max(fitting, key=lambda found: len(found[0]))
        rest = fault.removeprefix(place).lstrip(".: ")
        key = re.split(r"[.: ]", rest)[0]
        one = next((one for one in group.fields if key in one.keys and one.name in row.texts), None)
        row.blame(one.name if one else "", rest.removeprefix(f"{key}: ") if one else rest)

    def _places(self) -> Iterator[tuple[str, Group, Row]]:
        """Each row, under the name that the file's faults give it."""
        for group in GROUPS:
            rows = [row for row in self.rows[group.path] if not row.gone]
            if group.rows == "named":
                yield from ((f"{group.path}.{r.texts.get('name')}", group, r) for r in rows)
                gone = (row for row in self.rows[group.path] if row.gone and row.origin)
                yield from ((f"{group.path[:-1]} {row.origin}", group, row) for row in gone)
            elif group.rows:
                numbered = enumerate(in_order(rows), start=1)
                yield from ((f"{group.path} (item {n})", group, row) for n, row in numbered)
            elif group.path:
                yield from ((group.path, group, row) for row in rows)

    @property
    def asked(self) -> str:
        """A mark of the changes to declare, so that an answer counts only for those."""
        changes = [change.text for change in self.trial.changes] if self.trial else []
        return hashlib.sha256(repr(changes).encode()).hexdigest()

    @property
    def problems(self) -> int:
        rows = (row for rows in self.rows.values() for row in rows)
        return len(self.faults) + sum(len(x) for row in rows for x in row.faults.values())

    def page(self) -> dict[str, Any]:
        """What the template shows: each group with its rows, and some spare ones."""
        groups = []
        for group in GROUPS:
            rows = [row for row in self.rows[group.path] if not row.blank]
            rows += [
                new_row(group, 0) for _ in range(SPARE_ROWS.get(group.row, 3) * bool(group.rows))
            ]
            for place, row in enumerate(rows):
                row.id = f"{group.path}/{place}/"
            groups.append((group, rows))
        return {"setup": self, "groups": groups, "drawn": _drawn, "built_in": reagents()}


def _drawn(one: Field, row: Row) -> list[tuple[str, str]]:
    """The structures that a field names, each with its name."""
    key = row.texts.get(f"{one.name}.key", one.name)
    if (key != "substances" and not row.id.startswith("reaction")) or key == "kind":
        return []
    found = []
    for line in row.texts.get(one.name, "").split("\n")[:MOST_DRAWN]:
        cells = re.split(r"\t| = ", line.strip())
        if image := picture(*cells[::-1]):
            found.append((cells[0] if key != "product" else "product", image))
    return found


def picture(*texts: str) -> str:
    """The image of the first text that is a reagent's name or a SMILES, if any."""
    smiles = next(filter(None, (structure_of(text[:2000]) for text in texts[:20])), "")
    return drawing(smiles) if smiles else ""
