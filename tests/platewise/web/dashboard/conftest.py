"""A small campaign under an awkward name, and the administrator's browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from platewise.web.dashboard import replies
from tests.bench import edit
from tests.platewise.web.dashboard.chromium import PATIENCE_MS, QUIET
from tests.platewise.web.dashboard.forms import NAME, client_for
from tests.unattended import start


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(replies, "PATIENCE", 120)


@pytest.fixture
def campaign(tmp_path):
    return start(tmp_path / NAME)


@pytest.fixture
def approval(campaign):
    """The campaign's plates wait to be approved."""
    edit(campaign.folder, "[plate]", "[lab]\napproval = true\n[plate]")


@pytest.fixture
def client(campaign, tmp_path):
    return client_for(tmp_path)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, "--disable-gpu"])
