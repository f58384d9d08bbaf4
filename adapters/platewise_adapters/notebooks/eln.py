"""The ELN Consortium's file format: a zipped RO-Crate with an experiment for each plate."""

import hashlib
import io
import json
import zipfile
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import Campaign, frames
from platewise_agent.loop.pages import plate_page
from platewise_agent.store.writer import spec_body
from platewise_agent.tables import table_bytes, write_output

_CRATE = "https://w3id.org/ro/crate/1.1"
_TOP = "platewise-export"
_MEDIA = {".csv": "text/csv", ".json": "application/json"}

Node = dict[str, Any]


def export_eln(
    campaign: Campaign, out: Path | str, author: str | None = None, force: bool = False
) -> int:
    """Write an `.eln` file. Returns its number of experiments: the plates, and an overview."""
    state, now = campaign.state(), datetime.now(UTC)
    if not state.experiments:
        raise PlatewiseError(
            f"{campaign.spec.name} has no plate and no result to export; propose one"
        )
    results, proposed = frames.results(state, details=True), campaign.proposed_at()
    crate = _Crate()
    name = campaign.spec.name + " (simulated)" * (state.simulated or campaign.lab.simulated)
    crate.add(
        "campaign",
        f"{name}, overview",
        "<p>results.csv has a row for every well and for every earlier experiment."
        " campaign.json has the factors, targets and rules.</p>",
        {"results.csv": table_bytes(results), "campaign.json": spec_body(campaign.spec).encode()},
        now,
    )
    for number in state.on_plate:
        page, rows = plate_page(state, number), results[results["plate"].isin([number])]
        files = {**page.files, f"{page.marker}-results.csv": table_bytes(rows)}
        crate.add(page.marker, page.title, page.html, files, proposed[number])
    data = crate.zipped(name, author or campaign.spec.notebook.author, now)
    write_output(Path(out), data, force)
    return len(crate.experiments)


class _Crate:
    """Paths are made of ids alone, since importers trip over much that a name may hold."""

    def __init__(self) -> None:
        self.experiments: list[Node] = []
        self._files: list[Node] = []
        self._contents: dict[str, bytes] = {}

    def add(self, key: str, title: str, html: str, files: dict[str, bytes], at: datetime) -> None:
        nodes = [
            {
                "@id": f"./{key}/{name}",
                "@type": "File",
                "name": name,
                "encodingFormat": _MEDIA[Path(name).suffix],
                "contentSize": str(len(data)),
                "sha256": hashlib.sha256(data).hexdigest(),
            }
            for name, data in files.items()
        ]
        self._files += nodes
        self._contents |= {f"{key}/{name}": data for name, data in files.items()}
        self.experiments.append(
            {
                "@id": f"./{key}/",
                "@type": "Dataset",
                "genre": "experiment",  # or eLabFTW may file it as a resource
                "name": title,
                "identifier": key,
                "author": {"@id": "#author"},
                "dateCreated": at.isoformat(timespec="seconds"),
                "temporal": at.astimezone().isoformat(timespec="seconds"),  # eLabFTW's date
                "text": html,
                "encodingFormat": "text/html",
                "keywords": "platewise",
                "hasPart": _links(nodes),
            }
        )

    def zipped(self, name: str, author: str | None, now: datetime) -> bytes:
        descriptor = {
            "@id": "ro-crate-metadata.json",
            "@type": "CreativeWork",
            "about": {"@id": "./"},
            "conformsTo": {"@id": _CRATE},
            "dateCreated": now.isoformat(timespec="seconds"),
            "sdPublisher": {"@id": "#platewise"},
            "version": metadata.version("platewise"),
        }
        root = {
            "@id": "./",
            "@type": "Dataset",
            "name": name,
            "description": f"The plates and results of the platewise campaign {name}.",
            "datePublished": now.date().isoformat(),
            "license": "No licence is granted. Ask the author.",
            "hasPart": _links(self.experiments),
        }
        people = [
            {"@id": "#platewise", "@type": "Organization", "name": "platewise"},
            {"@id": "#author", "@type": "Person", "name": author or "Not recorded"},
        ]
        # RO-Crate 1.1 has no term for the hash that the format asks for.
        context = [f"{_CRATE}/context", {"sha256": "http://schema.org/sha256"}]
        graph = [descriptor, root, *people, *self.experiments, *self._files]
        listing = json.dumps({"@context": context, "@graph": graph}, indent=1).encode()
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, data in {"ro-crate-metadata.json": listing, **self._contents}.items():
                archive.writestr(f"{_TOP}/{path}", data)
        return out.getvalue()


def _links(nodes: list[Node]) -> list[Node]:
    return [{"@id": node["@id"]} for node in nodes]
