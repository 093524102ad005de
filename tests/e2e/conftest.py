import contextlib
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from card_host import Machine
from harness import Site, wait_until
from playwright.sync_api import expect, sync_playwright


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The page's tests share one browser."""
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("browser"))


def claim_reused_folder():
    """For a benchmark: opsmith caches a reference's results by path and content, so tests then share them."""
    paths = (Path(tempfile.gettempdir(), f"opsmith-test-{os.getpid()}-{number}") for number in itertools.count())
    folder = next(path for path in paths if not path.exists()).resolve()
    folder.mkdir()
    folder.chmod(0o755)
    return folder


@contextlib.contextmanager
def new_site():
    # Not pytest's own folder, which a jail with a uid of its own could not pass through.
    folder = Path(tempfile.mkdtemp(prefix="opsmith-test-")).resolve()
    folder.chmod(0o755)
    reused = claim_reused_folder()
    site = Site(folder, reused / "基准 测试")
    yield site
    for process in site.started:
        process.kill()
        process.wait()
    if (folder / "home/.opsmith/control/daemon.sock").exists():
        site.call("serve", "--stop")
    # A killed daemon's campaigns take a moment to follow it.
    wait_until(lambda: shutil.rmtree(folder, ignore_errors=True) or not folder.exists())
    shutil.rmtree(reused)


@pytest.fixture
def site():
    with new_site() as site:
        yield site


@pytest.fixture
def host(site):
    """A site on a machine with two virtual cards."""
    site.machine = Machine(site)
    return site


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=300_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """At a phone's width. No script may fail, no text may run, and nothing may be fetched from elsewhere."""
    page = browser.new_page(viewport={"width": 390, "height": 750}, locale="en")
    mishaps = []
    page.on("pageerror", mishaps.append)
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else mishaps.append(dialog))
    page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:")) or mishaps.append(sent))
    yield page
    assert (mishaps, page.locator("img").count()) == ([], 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.close()
