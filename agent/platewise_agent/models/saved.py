"""A model's folder: `model.json`, and the arrays beside it in `model.safetensors`."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import ValidationError

from platewise_agent.core.errors import InputError
from platewise_agent.models.schema import SavedSection, Schema
from platewise_agent.spec import TargetSpec, faults_of
from platewise_agent.surrogates import State
from platewise_agent.tables import write_atomically

FORMAT = 1
CARD, ARRAYS = "model.json", "model.safetensors"

_REMEDY = "copy the model's folder again, or run `platewise model fit`"


class ModelCard(SavedSection):
    """What a model is. With `fraction`, its table gave a percentage as 0 to 1."""

    model: str
    seed: int
    options: dict[str, str]
    target_name: str
    target: TargetSpec
    fraction: bool
    source: str
    source_sha256: str
    table: Schema
    notes: tuple[str, ...]


def check_writable(folder: Path, force: bool = False) -> None:
    """Refuse, before any training, a place where saving would fail or destroy something else."""
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise InputError(str(folder), ["is a file, or inside one; name a folder for the model"])
    if not force and ((folder / CARD).exists() or (folder / ARRAYS).exists()):
        try:
            load(folder)  # its hash shows that both files are as we wrote them
        except InputError:
            fault = f"its {CARD} or {ARRAYS} is not a model of this release, and is kept"
            raise InputError(str(folder), [f"{fault}; name another, or give --force"]) from None


def save(folder: Path, card: ModelCard, state: State, force: bool = False) -> None:
    check_writable(folder, force)
    data = safetensors.numpy.save({k: np.array(a, order="C") for k, a in state.arrays.items()})
    document = {
        "format": FORMAT,
        "card": card.model_dump(mode="json", exclude_defaults=True),
        "state": state.notes,
    }
    text = json.dumps({**document, "sha256": _digest(document, data)}, indent=1)
    write_atomically(folder / ARRAYS, data)
    write_atomically(folder / CARD, text.encode() + b"\n")


def load(folder: Path) -> tuple[ModelCard, State]:
    if not (folder / CARD).is_file() or not (folder / ARRAYS).is_file():
        missing = ARRAYS if (folder / CARD).is_file() else CARD
        raise InputError(str(folder), [f"has no {missing}; {_REMEDY}"])
    document, data = _document(folder), (folder / ARRAYS).read_bytes()
    if document.pop("sha256") != _digest(document, data):
        raise InputError(str(folder), [f"{CARD} or {ARRAYS} was changed or cut short; {_REMEDY}"])
    try:
        card = ModelCard.model_validate(document["card"])
    except ValidationError as error:
        raise InputError(str(folder / CARD), [*faults_of(error), _REMEDY]) from None
    return card, State(safetensors.numpy.load(data), document["state"])


def _document(folder: Path) -> dict[str, Any]:
    path = folder / CARD
    try:
        document = json.loads(path.read_bytes())
        if (version := document["format"]) > FORMAT:
            fault = f"has format {version}, and this release reads up to {FORMAT}"
            raise InputError(str(path), [f"{fault}; upgrade platewise"])
        return {key: document[key] for key in ("format", "card", "state", "sha256")}
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(str(path), [f"is not a saved model; {_REMEDY}"]) from None


def _digest(document: dict[str, Any], data: bytes) -> str:
    """One hash of both files, whatever an editor or git does to the JSON's white space."""
    return hashlib.sha256(json.dumps(document).encode() + data).hexdigest()
