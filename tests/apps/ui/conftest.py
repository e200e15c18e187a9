import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 120_000  # milliseconds
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """Runs `preshape ui`. At the end it must exit when told to, and leave nothing on the disk."""

    @contextmanager
    def running(port=0, **environment):
        temporary = tmp_path_factory.mktemp("temporary")
        options = f"--port {port} --no-browser --preset draft --style-steps 1 --device cpu"
        with subprocess.Popen(
            [sys.executable, "-m", "preshape", "ui", *options.split()],
            env=os.environ | environment | {"TMPDIR": str(temporary)},
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                address = next(found[0] for line in process.stderr if (found := re.search(r"http://[\d.:]+", line)))
                yield SimpleNamespace(address=address, port=address.rpartition(":")[2], pid=process.pid)
                process.terminate()
                assert "Traceback" not in process.communicate(timeout=PATIENCE / 1000)[1]
            finally:
                process.kill()
        assert process.returncode == 0
        assert [path for path in temporary.rglob("*") if path.is_file()] == []

    return running


@pytest.fixture(scope="session")
def server(serve):
    with serve() as server:
        yield server


@pytest.fixture(scope="module")
def playwright():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "these tests need Chromium on the PATH"
    return playwright.chromium.launch(executable_path=chromium, args=[*QUIET.split(), "--disable-sync"])


@pytest.fixture
def new_tab(browser, server):
    """Tabs of one browser window. None may ask for anything elsewhere, be stopped from asking, or fail in a script."""
    window, requests, faults = browser.new_context(viewport={"width": 1280, "height": 1000}), [], []
    window.set_default_timeout(PATIENCE)
    window.on("request", lambda request: requests.append(request.url))
    window.on("console", lambda message: message.type == "error" and faults.append(message.text))
    window.on("weberror", lambda error: faults.append(str(error.error)))

    def opened(address=server.address):
        tab = window.new_page()
        tab.goto(address)
        tab.get_by_role("button", name="gravel").wait_for()
        return tab

    yield opened
    seen = [fault for fault in faults if not fault.startswith("Failed to load resource")]  # as a refusal is logged
    window.close()
    assert {url for url in requests if not url.startswith(("http://127.0.0.1:", "data:"))} == set()
    assert seen == []
