"""Published measurements: pinned downloads, and the tables that campaigns are replayed on."""

from campaigns.datasets.catalogue import BENCHMARK_TABLES, DATASETS, Dataset, load
from campaigns.datasets.files import DatasetUnavailableError, fetch, local_copy

__all__ = [
    "BENCHMARK_TABLES",
    "DATASETS",
    "Dataset",
    "DatasetUnavailableError",
    "fetch",
    "load",
    "local_copy",
]
