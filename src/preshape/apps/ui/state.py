"""A workspace as JSON, which the page asks for again and again."""

from typing import Any

from preshape.apps.ui.results import Result, Results
from preshape.apps.ui.source import Source
from preshape.apps.ui.store import File
from preshape.apps.ui.wording import sentence, stage_in_words
from preshape.apps.ui.workspace import Workspace

Json = dict[str, Any]


def state_of(workspace: Workspace) -> Json:
    groups = [_group(workspace, number, group) for number, group in enumerate([*workspace.groups]) if group.made]
    return {"pictures": [_picture(workspace, source) for source in [*workspace.sources]], "groups": groups}


def _picture(workspace: Workspace, source: Source) -> Json:
    work, folder = source.work, workspace.store.folder
    running = bool(work and work.running)  # read first, so that an error is never missed
    return {
        "title": workspace.title_of(source),
        "size": source.size,
        "preview": source.preview.key,
        "subjects": source.subjects and source.subjects.key,
        "maps": source.material and [*source.material.maps],
        "trained": source.trained,
        "notes": [sentence(note, folder) for note in source.notes],
        "running": running,
        "work": work and {
            "stage": stage_in_words(work.stage),
            "share": work.pace.share,
            "seconds": work.pace.seconds_left,
            "stopped": work.stopped,
            "preview": work.preview and work.preview.key,
            "error": work.error and sentence(work.error, folder),
        },
    }  # fmt: skip


def _group(workspace: Workspace, number: int, group: Results) -> Json:
    options = group.request.options
    learned = group.request.verb == "stylize" and "style" not in options and group.preset != "paper"
    return {
        "number": number,
        "title": group.title,
        "picture": workspace.sources.index(group.source),
        "wrap": group.wrap,
        "moves": group.request.verb == "animate",
        "style": learned and ("painting" if "like" in options else "words"),
        "needs": [*map(_file, group.needs)],
        "results": [*map(_result, [*group.made])],
    }


def _result(result: Result) -> Json:
    files = [*map(_file, result.files)]
    return {
        "seed": result.seed,
        "size": result.size,
        "preview": result.preview.key,
        "files": files,
        "command": result.command,
    }


def _file(file: File) -> Json:
    return {"key": file.key, "name": file.name}
