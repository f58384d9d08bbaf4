"""New campaign folders: from an example, a reaction, a dataset or an old table of results."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.spec.campaign import FILE_NAME
from platewise_campaigns.examples import example_names, example_tables, example_text

if TYPE_CHECKING:
    from platewise_agent.intake.drafting import Hints
    from platewise_agent.priors.public.shortlist import Suggestions
    from platewise_agent.spec.reaction import ReactionSpec
    from platewise_agent.tables import TableSource

REPLAY_PREFIX = "replay-"


def start_example(folder: Path, name: str) -> None:
    """Start one of the examples, or `replay-` and a dataset's name."""
    from platewise_campaigns.datasets import DENSE_TABLES

    replays = [REPLAY_PREFIX + table for table in DENSE_TABLES]
    if name in example_names():
        files = {FILE_NAME: example_text(name).encode(), **example_tables(name)}
    elif name in replays:
        files = _replay_files(name.removeprefix(REPLAY_PREFIX))
    else:
        known = [*example_names(), *replays]
        raise PlatewiseError(f"there is no example called {name!r}; {nearest(name, known)}")
    with _new_campaign(folder, files):
        pass


def start_for_reaction(folder: Path, reaction: "ReactionSpec") -> "Suggestions":
    """Start a Pd C-N or Suzuki coupling, with the reagents that public knowledge favours."""
    from platewise_campaigns.suggesting import suggested_text

    text, suggestions = suggested_text(reaction)
    with _new_campaign(folder, {FILE_NAME: text.encode()}):
        return suggestions


def start_from_table(
    folder: Path, table: "TableSource", hints: "Hints", with_results: bool
) -> list[str]:
    """Draft a campaign from a table, and import its rows. Returns how the table was read."""
    from platewise_agent.intake import surf
    from platewise_agent.intake.drafting import campaign_text, draft
    from platewise_agent.loop import Campaign

    drafted = draft(table, hints)
    screen, notes = drafted.screen, list(drafted.notes)
    title = f"Drafted from {Path(drafted.table.source).name}. Check it, and add levels to try."
    tables: dict[str, Any] = {"targets": {screen.target: drafted.target}}
    if reaction := surf.reaction_of(drafted.table):
        tables["reaction"] = reaction
    text = campaign_text([title, *notes], screen.spec.factors, tables)
    with _new_campaign(folder, {FILE_NAME: text.encode()}):
        campaign = Campaign.open(folder)
        if with_results:
            options = drafted.options.model_dump(include={"unit", "nd"})
            done = campaign.ingest(drafted.results(), earlier=True, **options)
            notes += [note for note in done.notes if note not in notes]
            notes.append(f"Imported {len(drafted.rows):,} earlier experiments.")
    return notes


def demo_folder(asked: Path | None) -> Path:
    """A folder that holds the demo: the one asked for, or a new one.

    One that holds an earlier demo is used as it is, so the campaign goes on.
    """
    if asked is None:
        names = ("platewise-demo" + f"-{number}" * (number > 1) for number in count(1))
        asked = next(path for path in map(Path, names) if not path.exists())
    if not (asked / FILE_NAME).is_file():
        start_example(asked, "virtual")
    elif (asked / FILE_NAME).read_bytes() != example_text("virtual").encode():
        raise PlatewiseError(f"{asked} holds a campaign of yours; give the demo a new folder")
    return asked


def _replay_files(name: str) -> dict[str, bytes]:
    import pandas as pd

    from platewise_agent.intake.drafting import campaign_text
    from platewise_agent.tables import table_bytes
    from platewise_campaigns.datasets import DATASETS, load

    screen, dataset = load(name), DATASETS[name]
    remark = f"Replays {name}, measured by {dataset.credit} ({dataset.licence})."
    tables = {
        "targets": {target: {"goal": spec.goal} for target, spec in screen.spec.targets.items()},
        "lab": {"kind": "replay", "table": "measured.csv"},
        "method": {"prior": screen.spec.method.prior},
    }
    return {
        "measured.csv": table_bytes(pd.DataFrame(screen.conditions).assign(**screen.values)),
        FILE_NAME: campaign_text([remark], screen.spec.factors, tables, ranges=False).encode(),
    }


@contextmanager
def _new_campaign(folder: Path, files: Mapping[str, bytes]) -> Iterator[None]:
    """Write files that are not there yet. If the rest fails, take back all that was added."""
    from platewise_agent.store.locate import DATABASE_FILE
    from platewise_agent.tables import write_atomically

    if folder.exists() and not folder.is_dir():
        raise PlatewiseError(f"{folder} is a file; give a folder")
    if taken := [name for name in (*files, DATABASE_FILE) if (folder / name).exists()]:
        raise PlatewiseError(f"{folder / taken[0]} already exists, and is kept; give a new folder")
    is_new = not folder.exists()
    try:
        for name, data in files.items():
            write_atomically(folder / name, data)
        yield
    except BaseException:
        for name in (*files, DATABASE_FILE):
            (folder / name).unlink(missing_ok=True)
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise
