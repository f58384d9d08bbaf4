"""Summaries on disk, so that a source is fitted once. Any of them may be deleted."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.precedent import Part, Summary
from platewise_agent.priors.memory.fitting import summarize
from platewise_agent.priors.memory.source import Source
from platewise_agent.spec import Spec
from platewise_agent.tables import write_atomically

METHOD = 2
"""Rises when a summary is worked out differently, so that none on disk passes for current."""

REGRESSORS = 800
ALL_REGRESSORS = 4000  # of all sources together, which bounds the time to score a pool


def summaries(sources: Sequence[Source], spec: Spec, folder: Path | None) -> list[Summary]:
    """A summary of each source, from `folder` if the same wells were fitted for the same levels."""
    regressors = min(REGRESSORS, ALL_REGRESSORS // max(len(sources), 1))
    if folder is None:
        return [summarize(source, spec, regressors) for source in sources]
    files = [folder / f"{_digest(source, spec, regressors)}.safetensors" for source in sources]
    found = []
    for source, file in zip(sources, files, strict=True):
        try:
            summary = _from_bytes(file.read_bytes())
        except (OSError, SafetensorError, ValueError, KeyError):
            with progress.task(f"Learning from {source.name}"):
                summary = summarize(source, spec, regressors)
            with suppress(PlatewiseError):
                write_atomically(file, _to_bytes(summary))
        found.append(summary)
    for stale in {*folder.glob("*.safetensors")} - {*files}:
        with suppress(OSError):
            stale.unlink()
    return found


def _digest(source: Source, spec: Spec, regressors: int) -> str:
    ours = spec.model_dump_json(include={"factors", "targets", "substrates"})
    theirs = [(name, x.levels, dict(x.structures), x.unit) for name, x in source.factors.items()]
    about = [
        source.name,
        source.measure,
        source.target.model_dump_json(),
        source.opposed,
        regressors,
    ]
    text = json.dumps([version("platewise"), METHOD, ours, theirs, about])
    return hashlib.sha256(text.encode() + source.values.tobytes()).hexdigest()[:32]


def _to_bytes(summary: Summary) -> bytes:
    parts = [(x.factor, x.levels, x.constant, x.hyperparameters) for x in summary.parts]
    notes = [summary.name, summary.wells, summary.spread, summary.precedents, parts]
    notes += [summary.slope, summary.skill, summary.likeness]
    arrays = {"weights": summary.weights, "results": summary.results}
    arrays["notes"] = np.frombuffer(json.dumps(notes).encode(), dtype=np.uint8)
    for n, part in enumerate(summary.parts):
        arrays |= {f"towards {n}": part.towards, f"kinds {n}": part.kinds}
    return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def _from_bytes(data: bytes) -> Summary:
    arrays = load(data)
    name, wells, spread, precedents, described, slope, skill, likeness = json.loads(
        arrays["notes"].tobytes()
    )
    parts = [
        Part(factor, tuple(levels), constant, arrays[f"towards {n}"], arrays[f"kinds {n}"], own)
        for n, (factor, levels, constant, own) in enumerate(described)
    ]
    known = name, wells, parts, arrays["weights"], spread, arrays["results"], precedents
    return Summary(*known, slope, skill, likeness)
