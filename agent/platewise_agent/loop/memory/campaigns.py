"""Other campaigns as sources. Their folders and databases are only ever read."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.history import training_value
from platewise_agent.loop.edits import edit_faults
from platewise_agent.loop.loading import load_spec
from platewise_agent.loop.state import Snapshot
from platewise_agent.priors.memory.source import SIMULATED, Source, measures_product
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.database import PASSWORD_VARIABLE
from platewise_agent.store import Ledger
from platewise_agent.store.database import Database
from platewise_agent.store.locate import place_of
from platewise_agent.store.readonly import visit

OWN = "it is this campaign, or a copy of it"


def in_folder(folder: Path, spec: Spec) -> tuple[str, Ledger]:
    """The key and ledger of a folder's campaign, which `spec` remembers."""
    if not (folder / FILE_NAME).is_file():
        raise PlatewiseError(f"{folder} has no {FILE_NAME}; give the folder of a campaign")
    found = []
    if place := place_of(folder, load_spec):
        # Someone else's file must not choose where this user's password is sent.
        named = (spec.database, *(spec.memory.databases if spec.memory else ()))
        if place[0].server and os.environ.get(PASSWORD_VARIABLE) and place[0].label not in named:
            raise PlatewiseError(
                f"{folder} is stored on a server that this file does not name, and which is not"
                f" sent {PASSWORD_VARIABLE}; list {place[0].label} under `databases` instead"
            )
        found = [(key, ledger) for key, _, ledger in visit(*place)]
    return found[0] if found else ("", Ledger())


def in_database(url: str, folder: Path) -> Iterator[tuple[str, str, Ledger]]:
    """The key, name and ledger of every campaign of a database."""
    database = Database.at(url, folder)
    if database.path is not None and not database.path.is_file():
        raise PlatewiseError(f"{database.path} does not exist; correct the path")
    yield from visit(database)


def campaign_source(
    name: str, ledger: Ledger, spec: Spec, simulated: bool, folder: Path | None = None
) -> Source:
    """What a campaign itself learns from."""
    if not ledger.sources:
        return Source(name).unused("it has no results yet")
    state = _state(ledger, folder)
    if state.simulated and not simulated:
        return Source(name).unused(SIMULATED)
    if (measured := _counterpart(spec, state.spec)) is None:
        return Source(name).unused(f"it measured nothing like {spec.leading}")
    target = state.spec.targets[measured]
    results = [seen for seen in state.observations if seen.target == measured]
    if not results:
        return Source(name).unused(f"it has no {measured} yet")
    values = np.array([training_value(seen.outcome, seen.value, target) for seen in results])
    conditions = [seen.condition for seen in results]
    return Source.of(name, state.spec, measured, conditions, values, state.retired)


def _state(ledger: Ledger, folder: Path | None) -> Snapshot:
    """In the names of the folder's file, or if that is being edited, of the last one stored."""
    with suppress(PlatewiseError):
        if folder and not edit_faults(state := Snapshot(load_spec(folder), ledger)):
            return state
    return Snapshot(ledger.versions[max(ledger.versions)].spec, ledger)


def _counterpart(ours: Spec, theirs: Spec) -> str | None:
    """Their target of the same name as our leading one, or their measure of product for ours."""
    names = {name.casefold(): name for name in theirs.targets}
    for name in filter(None, (ours.leading, ours.targets[ours.leading].was)):
        if same := names.get(name.casefold()):
            return same
    product = [name for name in theirs.targets if measures_product(theirs, name)]
    return product[0] if product and measures_product(ours, ours.leading) else None
