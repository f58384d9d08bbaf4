"""The table of results inside an `.eln` file, which is a zipped RO-Crate."""

import io
import zipfile
import zlib

from platewise_agent.tables.sheet import MAX_BYTES, Unreadable

_RESULTS = "campaign/results.csv"


def is_crate(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"ro-crate-metadata.json" in data


def results_in(data: bytes) -> bytes:
    """The overview that an export holds, in whatever folder it was zipped again."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        found = [x for x in archive.infolist() if f"/{x.filename}".endswith(f"/{_RESULTS}")]
        if len(found) != 1 or found[0].file_size > MAX_BYTES:
            raise Unreadable(
                "is a notebook's archive without one table of platewise's results; unzip it, and"
                " give the table that holds them"
            )
        return archive.read(found[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise Unreadable("is a notebook's archive that is damaged; export it again") from None
