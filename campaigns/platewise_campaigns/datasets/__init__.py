"""Published measurements: pinned downloads, and the tables that campaigns are replayed on."""

from platewise_campaigns.datasets.catalogue import (
    BENCHMARK_TABLES,
    DATASETS,
    DENSE_TABLES,
    HELD_OUT_TABLES,
    RESERVED_TABLES,
    Dataset,
    load,
)
from platewise_campaigns.datasets.files import DatasetUnavailableError, fetch, local_copy

__all__ = [
    "BENCHMARK_TABLES",
    "DATASETS",
    "DENSE_TABLES",
    "HELD_OUT_TABLES",
    "RESERVED_TABLES",
    "Dataset",
    "DatasetUnavailableError",
    "fetch",
    "load",
    "local_copy",
]
