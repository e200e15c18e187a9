"""One browser tab's picture, model, work and results."""

import base64
import binascii
import hashlib
import shutil
import threading
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PIL import Image

from preshape.errors import InputError
from preshape.files.atomic import write_atomically
from preshape.files.container import is_container
from preshape.files.reading import read_picture
from preshape.model import Model, seed_range
from preshape.settings import Settings, check_number
from preshape.ui.album import Album
from preshape.ui.shelf import Shelf
from preshape.ui.wish import File, Wish
from preshape.ui.work import Work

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
    style_options: Mapping[str, Any] = field(default_factory=dict)


class Desk:
    def __init__(self, root: Path, setup: Setup) -> None:
        self.shelf, self.setup = Shelf(root), setup
        self.model: Model | None = None
        self.source = ""
        self.albums: list[Album] = []
        self.work: Work | None = None
        self.refusal: str | None = None
        self.notes: list[str] = []
        self.watcher: object = None
        self._draft: Model | None = None
        self._starting = threading.Lock()

    def open(self, path: Path, source: str) -> None:
        """Take a picture or a model file. `source` names it in commands. Earlier results stay."""
        setup = self.setup
        with _CATCHING_WARNINGS, warnings.catch_warnings(record=True, action="always") as caught:
            model = Model(path, None if is_container(path) else setup.settings, device=setup.device, cache=setup.cache)
        self.stop()
        self.model, self.source, self._draft = model, source, None
        self.notes = [str(each.message) for each in caught if each.category is UserWarning]
        if not model.settings.carry_detail:
            self.notes.append("With these settings every pixel is painted at the working size, so fine detail is lost.")
        elif model.settings.preset == "default" and not is_container(path):
            settings = replace(model.settings, preset="draft")
            self._draft = Model(model.picture, settings, device=setup.device, cache=setup.cache)

    def opened(self) -> Model:
        if self.model is None:
            raise InputError("choose a picture first")
        return self.model

    def start(self, wish: Wish, n: int, seed: int | None = None) -> None:
        """In place of the work in hand, unless the wish is refused. With no seed, a repeated wish gets new ones."""
        model, draft = self.opened(), self._draft
        check_number("the number of pictures", n, 1, MOST_AT_ONCE, whole=True)
        if seed is None:
            alike = [each for each in self.albums if (each.wish, each.source) == (wish, self.source)]
            seed = max((each.seeds.stop for each in alike if each.results), default=0)
        album = Album(wish, seed_range(1 if wish.verb == "animate" else n, seed), self.source, self.shelf)
        album.check(model)

        def make(work: Work) -> None:
            if draft and wish.has_drafts and "patch-gan" not in model.learner.weights:
                album.make(draft, work, is_draft=True)
                model.learner.weights.update(draft.learner.weights)  # the two presets have the same Patch-VAE
                work.report("Patch-GAN", 0)
            album.make(model, work)

        with self._starting:
            self.stop()
            self.albums.append(album)
            self.work = Work(make, self.work)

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
        write_atomically(received := self.shelf.folder / f"received-{name}", data)
        full = read_picture(received).to_pil().resize(size, Image.Resampling.BILINEAR)
        read_picture(full).save(path := self.shelf.offer(name))
        return File(path, name)

    def download(self, name: str) -> tuple[Path, str] | None:
        """A file on the shelf, and the name to save it by. The model and the archive are made when asked for."""
        if name == MODEL_FILE and self.model:
            self.model.save(path := self.shelf.offer(name))
            return path, f"{self.model.picture.name}.safetensors"
        if name == ALL_RESULTS and (results := [each for album in self.albums for each in [*album.results.values()]]):
            drawings = [self.shelf.find(file.path.name) for album in self.albums for file in album.wish.files]
            paths = dict.fromkeys([*(each.file for each in results), *filter(None, drawings)])
            commands = "".join(f"{each.command}\n" for each in results)
            return self.shelf.put_zip(name, paths, {"commands.txt": commands}), name
        return (found, name) if (found := self.shelf.find(name)) else None

    def close(self, patience: float | None = None) -> None:
        self.stop()
        if self.work:
            self.work.wait(patience)
        shutil.rmtree(self.shelf.folder, ignore_errors=True)
