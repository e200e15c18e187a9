import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 300_000  # milliseconds
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`preshape ui`, in an environment that asks Gradio to open up. At the end it must leave nothing on the disk."""
    temporary, private = tmp_path_factory.mktemp("temporary"), tmp_path_factory.mktemp("private")
    open_up = {"GRADIO_SERVER_NAME": "127.0.0.2", "GRADIO_ALLOWED_PATHS": str(private), "GRADIO_TEMP_DIR": str(private)}
    options = "--port 0 --no-browser --preset draft --style-steps 1 --device cpu"
    with subprocess.Popen(
        [sys.executable, "-m", "preshape", "ui", *options.split()],
        env=os.environ | open_up | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http://[\d.:]+", line)))
            yield SimpleNamespace(address=address, pid=process.pid, temporary=temporary, private=private)
            process.terminate()
            assert "Traceback" not in process.communicate(timeout=PATIENCE / 1000)[1]
        finally:
            process.kill()
    assert process.returncode == 0
    assert [path for path in temporary.rglob("*") if path.is_file()] == []


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "these tests need Chromium on the PATH"
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET.split(), "--disable-sync"])


@pytest.fixture
def new_tab(browser, server):
    """Tabs of one browser window. None may ask for anything elsewhere, or be stopped from asking."""
    window, requests, faults = browser.new_context(viewport={"width": 1280, "height": 1000}), [], []
    window.set_default_timeout(PATIENCE)
    window.on("request", lambda request: requests.append(request.url))
    window.on("console", lambda message: message.type == "error" and faults.append(message.text))
    window.on("weberror", lambda error: faults.append(str(error.error)))

    def opened():
        tab = window.new_page()
        tab.goto(server.address)
        return tab

    yield opened
    seen = [*faults]
    window.close()
    assert {url for url in requests if not url.startswith((f"{server.address}/", "data:", "blob:"))} == set()
    assert seen == []
