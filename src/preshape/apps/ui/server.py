"""Serve the page to this machine alone."""

import os
import re
import signal
import socket
import sys
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse

from preshape.apps.ui.tab import Setup
from preshape.apps.ui.tabs import Tabs
from preshape.errors import InputError

HOST = "127.0.0.1"
LARGEST_UPLOAD = 400_000_000
# Of Gradio's routes, only what the page uses. The rest would serve uploads, keep history, or fetch addresses.
_ROUTES = re.compile(
    r"/(|config|theme\.css|favicon\.ico|manifest\.json|(assets|static|svelte|made)/.+"
    r"|gradio_api/(info|upload|upload_progress|queue/join|queue/data|heartbeat/\w+))"
)
# The browser itself then refuses to load from, or send to, anywhere else.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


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
        tabs, port = Tabs(Path(root), setup), listener.getsockname()[1]
        server = uvicorn.Server(
            uvicorn.Config(_app(tabs, port), log_level="critical", timeout_graceful_shutdown=0, proxy_headers=False)
        )
        for ending in endings:
            signal.signal(ending, lambda *_: setattr(server, "should_exit", True))
        try:
            ready(f"http://{HOST}:{port}")
            server.run([listener])
        finally:
            tabs.close_all()


def _app(tabs: Tabs, port: int) -> FastAPI:
    # Gradio takes settings from the environment, some as it is imported, and none of them is wanted.
    for name in [name for name in os.environ if name.startswith("GRADIO_")]:
        del os.environ[name]
    os.environ.update(GRADIO_TEMP_DIR=str(tabs.uploads), GRADIO_ANALYTICS_ENABLED="False")
    os.environ["GRADIO_HEARTBEAT_INTERVAL"] = "1"  # a closed tab is noticed, and its work stopped, at the next beat
    tempfile.tempdir = str(tabs.root)  # so that half-sent uploads go with the rest
    import gradio as gr

    from preshape.apps.ui.page import Page

    app, hosts = FastAPI(openapi_url=None), {f"{name}:{port}" for name in (HOST, "localhost")}

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        """Another site, open in the same browser, can reach this port too."""
        host = request.headers.get("host")
        if host not in hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return Response(status_code=403)
        if not _ROUTES.fullmatch(request.scope["path"]):
            return Response(status_code=404)
        response = await answer(request)
        response.headers["Content-Security-Policy"] = _POLICY
        return response

    @app.get("/made/{token}/{name}")
    def made(token: str, name: str) -> FileResponse:
        tab = tabs.with_token(token)
        if not (found := tab and tab.download(name)):
            raise HTTPException(404)
        headers = {"Cache-Control": "no-store"}  # or the browser would keep a copy on the disk
        return FileResponse(found[0], headers=headers, filename=found[1], content_disposition_type="inline")

    theme = gr.themes.Default(
        primary_hue="blue", font=gr.themes.Font("system-ui"), font_mono=gr.themes.Font("monospace")
    )
    return gr.mount_gradio_app(
        app, Page(tabs).blocks, "/", HOST, port, footer_links=[], run_history=False, enable_monitoring=False,
        max_file_size=LARGEST_UPLOAD, ssr_mode=False, mcp_server=False, pwa=False,
        theme=theme.set(body_text_color_subdued="*neutral_500"), css_paths=Path(__file__).with_name("page.css"),
    )  # fmt: skip
