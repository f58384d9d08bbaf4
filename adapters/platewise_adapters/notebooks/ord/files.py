"""Datasets to and from files."""

import gzip
import tempfile
import zlib
from pathlib import Path
from typing import Any

from platewise_adapters.notebooks.ord import SUFFIXES, ord_suffix
from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.core.extras import missing_extra
from platewise_agent.tables import write_output
from platewise_agent.tables.sheet import Unreadable
from platewise_agent.tables.text import decode

try:
    from google.protobuf import text_format
    from google.protobuf.message import DecodeError
    from ord_schema.proto import dataset_pb2 as dataset_pb2
    from ord_schema.proto import reaction_pb2 as reaction_pb2
except ImportError:
    raise missing_extra("an Open Reaction Database file", "ord") from None

MAX_BINARY_BYTES = 256 << 20
MAX_TEXT_BYTES = 32 << 20
MAX_RECORDS = 100_000

_TEXT = (".pbtxt", ".txtpb")


def save(dataset: Any, path: Path, force: bool = False) -> None:
    if (suffix := ord_suffix(path)) is None or path.name.lower().endswith(".parquet.gz"):
        raise PlatewiseError(f"{path}: cannot write this format; end it in {', '.join(SUFFIXES)}")
    if suffix == ".parquet":
        from ord_schema import parquet

        with tempfile.TemporaryDirectory() as scratch:
            parquet.save_dataset(dataset, draft := Path(scratch) / "dataset.parquet")
            data = draft.read_bytes()
    elif suffix in _TEXT:
        data = text_format.MessageToString(dataset, as_utf8=True).encode()
    else:
        data = dataset.SerializeToString(deterministic=True)
    write_output(path, gzip.compress(data) if path.suffix.lower() == ".gz" else data, force)


def load(path: Path) -> list[Any]:
    """The reactions in a dataset's file."""
    suffix = ord_suffix(path)
    limit = MAX_TEXT_BYTES if suffix in _TEXT else MAX_BINARY_BYTES
    if not path.is_file():
        raise InputError(str(path), ["does not exist; check the path"])
    try:
        with path.open("rb") as file:
            zipped = file.peek(2).startswith(b"\x1f\x8b")  # a browser may have unpacked it
            data = (gzip.GzipFile(fileobj=file) if zipped else file).read(limit + 1)
        if len(data) > limit:
            raise InputError(str(path), [f"holds more than {limit >> 20} MB; split it"])
        if suffix == ".parquet":
            from ord_schema import parquet

            reactions = parquet.DatasetView(path).reactions
        elif suffix in _TEXT:
            reactions = text_format.Parse(decode(data), dataset_pb2.Dataset()).reactions
        else:
            reactions = dataset_pb2.Dataset.FromString(data).reactions
        if not 0 < len(reactions) <= MAX_RECORDS:
            problem = f"has {len(reactions):,} reactions; give a dataset of 1 to {MAX_RECORDS:,}"
            raise InputError(str(path), [problem])
        return list(reactions)
    except (
        *(DecodeError, text_format.ParseError, Unreadable, ValueError, KeyError, RecursionError),
        *(gzip.BadGzipFile, EOFError, zlib.error),
    ) as error:
        problem = f"is not an ORD dataset ({str(error)[:200]}); download or export it again"
        raise InputError(str(path), [problem]) from None
