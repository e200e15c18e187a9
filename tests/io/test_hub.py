"""Against a local stand-in for the hub."""

import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub import get_hf_file_metadata

from preshape.io.hub import downloaded

HALF = b"w" * 2048


@pytest.fixture
def rest(tmp_path, monkeypatch):
    """The server sends half of the file, and the rest when this event is set."""
    event = threading.Event()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            for name, value in {"ETag": '"abc"', "X-Repo-Commit": "1" * 40, "Content-Length": 2 * len(HALF)}.items():
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(HALF)
            event.wait(30)
            self.wfile.write(HALF)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_CACHE": str(tmp_path)}
        for name, value in (settings | {"DOWNLOAD_CHUNK_SIZE": 1024, "HF_HUB_ETAG_TIMEOUT": 10}).items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", partial(get_hf_file_metadata, timeout=10))
        yield event
        event.set()
        server.shutdown()


def test_a_download_tells_how_far_it_is(rest):
    told = []

    def progress(stage, share):
        told.append((stage, share))
        if share == 0.5:
            rest.set()

    assert downloaded("some/model", progress=progress).read_bytes() == 2 * HALF
    assert ("Downloading some/model", 0.5) in told


def test_a_stalled_download_can_be_stopped_and_made_again(rest):
    def stop(_, share):
        if share:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        downloaded("some/model", progress=stop)
    rest.set()
    assert downloaded("some/model").read_bytes() == 2 * HALF
