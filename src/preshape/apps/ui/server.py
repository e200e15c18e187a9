"""Serve the page to this machine alone."""

import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response

from preshape.apps.ui.routes import make_app
from preshape.apps.ui.source import Setup
from preshape.errors import InputError
from preshape.examples import example_path
from preshape.model import Model

HOST = "127.0.0.1"
_HEADERS = {
    # The browser itself then refuses to load from, or send to, anywhere else.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # or the browser would keep copies of the pictures on the disk
}


def serve(port: int, setup: Setup, ready: Callable[[str], None]) -> None:
    """Until the process is interrupted or told to end. `ready` is given the address."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"port {port} cannot be used ({os.strerror(error.errno or 0)}); try another --port") from None
    # By default these signals would leave the folder behind. Until the server runs, they end the start-up.
    endings = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    for ending in endings:
        signal.signal(ending, lambda *_: sys.exit(0))
    with listener, tempfile.TemporaryDirectory(prefix="preshape-page-", ignore_cleanup_errors=True) as root:
        app, port = make_app(Path(root).resolve(), setup), listener.getsockname()[1]
        server = uvicorn.Server(
            uvicorn.Config(_guarded(app, port), log_level="critical", timeout_graceful_shutdown=0, proxy_headers=False)
        )
        for ending in endings:
            signal.signal(ending, lambda *_: setattr(server, "should_exit", True))
        try:
            ready(f"http://{HOST}:{port}")
            threading.Thread(target=_warm_up, daemon=True).start()
            server.run([listener])
        finally:
            for workspace in app.state.workspaces.values():
                workspace.stop()


def _guarded(app: FastAPI, port: int) -> FastAPI:
    hosts = {f"{name}:{port}" for name in (HOST, "localhost")}

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        """Another site, open in the same browser, can reach this port too."""
        host = request.headers.get("host")
        if host not in hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return Response(status_code=403)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    return app


def _warm_up() -> None:
    """Load the compiled loops while the user is still choosing a picture."""
    Model(example_path("coins"), "draft", cache=False).generate()
