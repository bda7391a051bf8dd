import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

os.environ.setdefault("GOMP_SPINCOUNT", "5000")  # As the command does.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party `data/` and `cases/`, which the project may not hold."""
    if not os.environ.get("FINFLAG_DATA"):
        pytest.skip("FINFLAG_DATA is not set")
    return Path(os.environ["FINFLAG_DATA"])


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Tests never touch the user's store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FINFLAG_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def preparer(own_cache):
    from finflag.graphs.preparation import Preparer

    return Preparer()


@pytest.fixture
def finflag(capsys):
    """Run the command in this process."""
    from finflag.cli import main
    from finflag.progress import log

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        log.handlers.clear()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ended.value.code, out=out, err=err)

    return run


@pytest.fixture
def browse():
    """Open a file in headless Chromium. A script's error, or a request for anything else, fails the test."""
    from playwright.sync_api import sync_playwright

    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if browser is None:
        pytest.skip("Chromium is not on the PATH")
    troubles = []

    def open_page(path):
        page = session.new_page(offline=True)
        page.on("pageerror", troubles.append)
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))
        page.goto(path.as_uri())
        return page

    with sync_playwright() as playwright:
        session = playwright.chromium.launch(executable_path=browser, args=["--disable-quic"])
        yield open_page
    assert troubles == []
