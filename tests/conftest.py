"""What every test shares: one BLAS thread, repeatable property tests, and the datasets."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.postgres import postgres_server, postgres_url  # noqa: F401

# Read when NumPy and torch load. Small matrices are slower on several threads.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

SHARED = Path(__file__).parents[2] / "shared"
if (SHARED / "data").is_dir():
    os.environ.setdefault("PLATEWISE_DATA", f"{SHARED / 'data'}{os.pathsep}{SHARED / 'more-data'}")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws literals from the modules loaded so far, which depends on the order of
# tests. No setting turns that off.
providers._get_local_constants = providers.Constants


@pytest.fixture(autouse=True, scope="session")
def _no_dataset_downloads():
    """A test that reaches for a dataset file that is not on this computer is skipped."""
    from platewise_campaigns.datasets import files

    def skip(name):
        pytest.skip(f"needs {name}; set PLATEWISE_DATA, or run `platewise datasets --fetch`")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "download", skip)
        yield


@pytest.fixture(scope="session")
def data_file():
    """`data_file("hitea/ullmann.csv")` is that file's path, or skips the test."""
    from platewise_campaigns.datasets import fetch

    return fetch


@pytest.fixture(scope="session")
def dataset():
    """`dataset("buchwald-hartwig")` is that table's `Screen`, or skips the test."""
    from platewise_campaigns.datasets import load

    return load


@pytest.fixture(scope="session")
def shared_file():
    """`shared_file("lab-files")` is that path beside the repository, or skips the test."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"needs ../shared/{name} beside the repository")
        return SHARED / name

    return find
