"""A real Chromium, and the real server with its scheduler."""

import threading
from contextlib import contextmanager

from platewise.web.service import server
from platewise.web.service.access import Access
from platewise.web.service.roster import Roster
from platewise.web.service.scheduler import scheduled
from tests.unattended import TOKEN

PATIENCE_MS = 120_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def watched(browser, allowed, **options):
    """A page that must log no error, and ask for nothing but what starts with `allowed`."""
    page, errors, asked = browser.new_page(**options), [], []
    page.set_default_timeout(PATIENCE_MS)
    page.on("console", lambda line: line.type in ("error", "warning") and errors.append(line.text))
    page.on("pageerror", errors.append)
    page.on("request", lambda request: asked.append(request.url))
    yield page
    page.close()
    assert not [error for error in errors if "status of 422" not in str(error)]  # a refused form
    assert asked and all(url.startswith((allowed, "data:")) for url in asked)


@contextmanager
def serving(folder):
    campaigns = Roster([folder])
    web = server.web_server(campaigns, Access(TOKEN))
    with server.listen("127.0.0.1", 0) as door, scheduled(campaigns):
        url = f"http://127.0.0.1:{door.getsockname()[1]}/"
        thread = threading.Thread(target=web.run, args=([door],))
        thread.start()
        try:
            yield url
        finally:
            web.should_exit = True
            thread.join()


def sign_in(page, url):
    page.goto(url)
    page.get_by_label("token").fill(TOKEN)
    page.get_by_role("button", name="Sign in").click()


@contextmanager
def signed_in(browser, folder, **options):
    with serving(folder) as url, watched(browser, url, **options) as page:
        sign_in(page, url)
        yield page
