"""One browser tab's picture, model, work and results."""

import base64
import binascii
import hashlib
import shutil
import threading
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from preshape.apps.ui.request import File, TaskRequest
from preshape.apps.ui.results import Results
from preshape.apps.ui.store import FileStore
from preshape.apps.ui.work import Work
from preshape.errors import InputError
from preshape.io.atomic import write_atomically
from preshape.io.container import is_container
from preshape.io.reading import read_picture
from preshape.model import Model, seed_range
from preshape.output import Output
from preshape.settings import Settings, check_number

MOST_AT_ONCE = 16
LARGEST_DRAWING = 8_000_000  # characters; a drawing has the preview's size
ALL_RESULTS, MODEL_FILE = "preshape-results.zip", "model.safetensors"
_CATCHING_WARNINGS = threading.Lock()  # Python's record of them is shared by all threads


@dataclass(frozen=True)
class Setup:
    """What the server was started with."""

    settings: Settings | None = None
    device: str = "auto"
    cache: bool = True
    keep_metadata: bool = False
    style_options: Mapping[str, Any] = field(default_factory=dict)


class TabState:
    def __init__(self, root: Path, setup: Setup) -> None:
        self.store, self.setup = FileStore(root), setup
        self.model: Model | None = None
        self.source = ""
        self.groups: list[Results] = []
        self.work: Work | None = None
        self.refusal: str | None = None
        self.notes: list[str] = []
        self.watcher: object = None
        self._starting = threading.Lock()

    def open(self, path: Path, source: str) -> None:
        """Take a picture or a model file. `source` names it in commands. Earlier results stay."""
        setup = self.setup
        with _CATCHING_WARNINGS, warnings.catch_warnings(record=True, action="always") as caught:
            model = Model(
                path,
                None if is_container(path) else setup.settings,
                device=setup.device,
                cache=setup.cache,
                keep_metadata=setup.keep_metadata,
            )
        self.stop()
        self.model, self.source = model, source + " --keep-metadata" * setup.keep_metadata
        self.notes = [str(each.message) for each in caught if each.category is UserWarning]

    def opened(self) -> Model:
        if self.model is None:
            raise InputError("choose a picture first")
        return self.model

    def start(self, request: TaskRequest, n: int, seed: int | None = None) -> None:
        """In place of the work in hand, unless the request is refused. With no seed, a repeat gets new ones."""
        model = self.opened()
        check_number("the number of pictures", n, 1, MOST_AT_ONCE, whole=True)
        if seed is None:
            alike = [each for each in self.groups if (each.request, each.source) == (request, self.source)]
            seed = max((each.seeds.stop for each in alike if each.made), default=0)
        group = Results(request, seed_range(1 if request.verb == "animate" else n, seed), self.source, self.store)
        output = Output(model, request.task(), request.format)
        self.notes += [
            f"{note.capitalize()}." for note in output.plan.notes if f"{note.capitalize()}." not in self.notes
        ]
        with self._starting:
            self.stop()
            self.groups.append(group)
            self.work = Work(partial(group.make, output), self.work)

    def stop(self) -> None:
        if self.work:
            self.work.stop()

    def drawing(self, data_url: str, role: str) -> File:
        """A PNG from the page's canvas, as a file of the picture's size."""
        if len(data_url) > LARGEST_DRAWING:
            raise InputError("the drawing is too large")
        try:
            data = base64.b64decode(data_url.removeprefix("data:image/png;base64,"), validate=True)
        except binascii.Error:
            raise InputError("the drawing arrived damaged; please try again") from None
        size = self.opened().picture.size
        name = f"{role}-{hashlib.sha256(data + str(size).encode()).hexdigest()[:8]}.png"
        write_atomically(received := self.store.folder / f"received-{name}", data)
        full = read_picture(received).to_pil().resize(size, Image.Resampling.BILINEAR)
        read_picture(full).save(path := self.store.offer(name))
        return File(path, name)

    def download(self, name: str) -> tuple[Path, str] | None:
        """A file on the store, and the name to save it by. The model and the archive are made when asked for."""
        if name == MODEL_FILE and self.model:
            self.model.save(path := self.store.offer(name))
            return path, f"{self.model.picture.name}.safetensors"
        if name == ALL_RESULTS and (results := [each for group in self.groups for each in [*group.made]]):
            drawings = [self.store.find(file.path.name) for group in self.groups for file in group.request.files]
            paths = dict.fromkeys([*(each.file for each in results), *filter(None, drawings)])
            commands = "".join(f"{each.command}\n" for each in results)
            return self.store.put_zip(name, paths, {"commands.txt": commands}), name
        return (found, name) if (found := self.store.find(name)) else None

    def close(self, patience: float | None = None) -> None:
        self.stop()
        if self.work:
            self.work.wait(patience)
        shutil.rmtree(self.store.folder, ignore_errors=True)
