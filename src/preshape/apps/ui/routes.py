"""What the page may ask of the server. No request waits for work, so any number of tabs can be open."""

import secrets
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.background import BackgroundTask

from preshape.apps.failures import cause_of
from preshape.apps.ui.source import Setup, Source
from preshape.apps.ui.state import Json, state_of
from preshape.apps.ui.store import File, plain_name
from preshape.apps.ui.wording import sentence
from preshape.apps.ui.workspace import Workspace
from preshape.errors import InputError, PreshapeError
from preshape.examples import EXAMPLES

LARGEST_UPLOAD = 400_000_000


class Opened(BaseModel):
    example: str | None = None
    files: list[str] = []
    folder: str | None = None


class Asked(BaseModel):
    verb: str
    options: dict[str, Any] = {}
    title: str = ""
    preset: str = ""
    count: int = 1
    seed: int | None = None


def workspace_of(request: Request, token: str) -> Workspace:
    if token not in request.app.state.workspaces:
        raise HTTPException(410)
    return request.app.state.workspaces[token]


Own = Annotated[Workspace, Depends(workspace_of)]


def source_of(workspace: Own, picture: int) -> Source:
    return _numbered(workspace.sources, picture)


Open = Annotated[Source, Depends(source_of)]


def make_app(root: Path, setup: Setup) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.workspaces = {}

    @app.post("/api")
    def begin() -> Json:
        token = secrets.token_urlsafe(16)
        app.state.workspaces[token] = Workspace(root / token, setup)
        return {"token": token}

    @app.get("/api")
    def abilities() -> Json:
        return {"examples": [*EXAMPLES], "mp4": find_spec("av") is not None}

    for failure in (PreshapeError, MemoryError):
        app.add_exception_handler(failure, _refusal)
    app.include_router(router)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _refusal(request: Request, error: Exception) -> JSONResponse:
    folder = workspace_of(request, request.path_params["token"]).store.folder
    return JSONResponse({"error": sentence(cause_of(error), folder)}, 400)


router = APIRouter(prefix="/api/{token}")


@router.get("")
def state(workspace: Own) -> Json:
    return state_of(workspace)


@router.put("/files")
async def upload(workspace: Own, name: str, request: Request) -> Json:
    file = workspace.store.new(plain_name(name), made=False)
    with file.path.open("wb") as written:
        async for part in request.stream():
            if written.tell() + len(part) > LARGEST_UPLOAD:
                file.path.unlink()
                raise InputError(f"{file.name} is over {LARGEST_UPLOAD // 10**6} MB, the most that the page takes")
            written.write(part)
    return {"key": file.key}


@router.get("/files/{key}")
def download(workspace: Own, key: str) -> FileResponse:
    if not workspace.store[key].made:
        raise HTTPException(404)
    return _sent(workspace.store[key])


@router.get("/archive")
def archive(workspace: Own) -> FileResponse:
    return _sent(workspace.archive(), once=True)


@router.post("/pictures")
def open_picture(workspace: Own, opened: Opened) -> Json:
    files = [workspace.store[key] for key in opened.files]
    source = workspace.open_example(opened.example) if opened.example else workspace.open_files(files, opened.folder)
    return {"picture": workspace.sources.index(source)}


@router.post("/pictures/{picture}/tasks")
def start(workspace: Own, source: Open, asked: Asked) -> Json:
    request = workspace.request(source, asked.verb, asked.options)
    return {"next": workspace.start(source, asked.title, request, asked.preset, asked.count, asked.seed).stop}


@router.post("/pictures/{picture}/size")
def resulting_size(workspace: Own, source: Open, asked: Asked) -> Json:
    """A half-typed size is no failure."""
    try:
        return {"size": source.size_of(workspace.request(source, asked.verb, asked.options))}
    except InputError as error:
        return {"problem": sentence(str(error), workspace.store.folder)}


@router.post("/pictures/{picture}/stop")
def stop(source: Open) -> None:
    if source.work:
        source.work.stop()


@router.post("/pictures/{picture}/subjects")
def correct_subjects(workspace: Own, source: Open, drawn: Annotated[str | None, Body(embed=True)] = None) -> None:
    source.correct_subjects(workspace.store[drawn] if drawn else None)


@router.get("/pictures/{picture}/view")
def view_source(source: Open) -> FileResponse:
    return _sent(source.view)


@router.get("/pictures/{picture}/model")
def model(workspace: Own, source: Open) -> FileResponse:
    return _sent(workspace.model_file(source), once=True)


@router.get("/groups/{group}/style")
def style(workspace: Own, group: int) -> FileResponse:
    return _sent(workspace.style_file(_numbered(workspace.groups, group)), once=True)


@router.get("/groups/{group}/{result}/view")
def view_result(workspace: Own, group: int, result: int) -> FileResponse:
    return _sent(_numbered(_numbered(workspace.groups, group).made, result).view)


def _numbered[Item](items: Sequence[Item], number: int) -> Item:
    if not 0 <= number < len(items):
        raise HTTPException(404)
    return items[number]


def _sent(file: File, once: bool = False) -> FileResponse:
    afterwards = BackgroundTask(file.path.unlink) if once else None
    return FileResponse(file.path, filename=file.path.name, content_disposition_type="inline", background=afterwards)
