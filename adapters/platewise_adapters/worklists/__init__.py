"""A plate's dosing plan as files for robots and for people."""

from platewise_adapters.worklists.formats import (
    FORMATS,
    File,
    bench_sheet,
    formats_for,
    worklist,
    worklist_files,
)

__all__ = ["FORMATS", "File", "bench_sheet", "formats_for", "worklist", "worklist_files"]
