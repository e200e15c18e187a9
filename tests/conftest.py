import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings
from scipy import ndimage

import preshape

# Tests run side by side, and threads that spin would starve each other.
os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test touches the user's cache."""
    os.environ["PRESHAPE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def scene():
    """128x96: sky over grass, a level horizon, and one red ball."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:96, :128]
    clouds = ndimage.gaussian_filter(rng.normal(size=(96, 128)), 5)[..., None] * 150
    grass = ndimage.gaussian_filter(rng.normal(size=(96, 128)), 0.8)[..., None] * 40
    pixels = np.where((y < 48)[..., None], np.add(clouds, (120, 170, 225)), np.add(grass, (60, 130, 50)))
    pixels[(y - 68) ** 2 + (x - 50) ** 2 < 49] = (220, 30, 30)
    return pixels.clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def quick():
    """Generators that paint every pixel, trained for a moment."""
    return preshape.Settings(carry_detail=False, steps=4, channels=4)


@pytest.fixture(scope="session")
def model(scene):
    return preshape.learn(scene, "draft")


@pytest.fixture
def short_search(monkeypatch):
    """For tests of what must hold for any layout, however good or bad."""
    for name, value in {"STARTS": 2, "ROUNDS": ((1, 6, 24),), "GUIDED_SPOTS": 12, "EDGE_SPOTS": 3}.items():
        monkeypatch.setattr(f"preshape.synthesis.solver.{name}", value)


@pytest.fixture
def stalling_hub():
    """A local stand-in for the hub. It sends half of any file, and the rest when the event `rest` is set."""
    from huggingface_hub.constants import DOWNLOAD_CHUNK_SIZE

    half, rest = b"w" * DOWNLOAD_CHUNK_SIZE, threading.Event()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            for name, value in {"ETag": '"abc"', "X-Repo-Commit": "1" * 40, "Content-Length": 2 * len(half)}.items():
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            with suppress(ConnectionError):
                self.wfile.write(half)
                rest.wait()
                self.wfile.write(half)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(address=f"http://127.0.0.1:{server.server_port}", rest=rest, content=2 * half)
        rest.set()
        server.shutdown()
