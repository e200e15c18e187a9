"""A picture that is open on the page, with its model and the work on it."""

import hashlib
import shlex
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from preshape.apps.ui.request import TaskRequest, option
from preshape.apps.ui.store import File, FileStore
from preshape.apps.ui.work import Work
from preshape.errors import InputError
from preshape.io.container import is_container
from preshape.io.picture import Picture
from preshape.io.reading import read_picture
from preshape.material import MaterialOutput, read_material
from preshape.model import Model
from preshape.output import Output
from preshape.settings import Settings

CANVAS_SIDE = 2000  # at most


@dataclass(frozen=True)
class Setup:
    """What the server was started with."""

    settings: Settings | None = None
    device: str = "auto"
    cache: bool = True
    keep_metadata: bool = False
    subject_weights: tuple[Path, ...] = ()
    style_options: Mapping[str, Any] = field(default_factory=dict)


class Source:
    """`path` is a picture, a model file or a material's folder. `word` names it in a command."""

    def __init__(self, path: Path, name: str, word: str, store: FileStore, setup: Setup) -> None:
        self.path, self.name, self.word, self.store, self.setup = path, name, word, store, setup
        self.material = read_material(path) if path.is_dir() else None
        self.corrected: File | None = None  # the subjects, as the user brushed them
        self.subjects: File | None = None  # the same, or those that were found, to show
        self.work: Work | None = None
        self.notes: list[str] = []
        self.lock = threading.RLock()
        self._model: tuple[object, Model] | None = None
        picture = self.model().picture
        self.size, self.preview = picture.size, store.put_view(picture, CANVAS_SIDE)

    @cached_property
    def view(self) -> File:
        return self.store.put_view(self.model().picture)

    @property
    def trained(self) -> int:
        """How many networks its model holds. One that was stopped half way is not among them."""
        return len(self._model[1].weights) if self._model else 0

    def model(self, preset: str | None = None) -> Model:
        """The last one, or with a `preset` the one for that. "" stands for the server's own settings."""
        with self.lock:
            if self._model is None or (preset is not None and self._model[0] != (preset, self.corrected)):
                setup, chosen = self.setup, Settings(preset=preset) if preset else None  # type: ignore[arg-type]
                model = Model(
                    self.material.colour if self.material else self.path,
                    chosen if is_container(self.path) else chosen or setup.settings,
                    device=setup.device, cache=setup.cache, keep_metadata=setup.keep_metadata,
                    subjects=self.corrected.path if self.corrected else None, subject_weights=setup.subject_weights,
                )  # fmt: skip
                self._model = (preset or "", self.corrected), model
            return self._model[1]

    def forget(self) -> None:
        """Free the memory. The model is made again from its file when it is next needed."""
        self._model = None

    def output(self, request: TaskRequest, preset: str) -> Output:
        if request.verb == "material":
            if not self.material:
                raise InputError("drop a folder of maps first, or choose its files")
            task = request.task(kind="texture", tile="xy", carry=self.material.maps)
            return MaterialOutput(Model(self.material.colour, "draft"), task)
        if self.material:
            raise InputError(
                "this is a set of maps, which only Material takes; for other tasks drop one of its pictures"
            )
        return Output(self.model(preset), request.task(), request.format)

    def size_of(self, request: TaskRequest) -> tuple[int, int]:
        """Of its results."""
        return request.task().plan(self.model().picture, Settings()).size or self.size

    def words(self) -> str:
        """What opens it in a command."""
        more = [*option("subjects", self.corrected or []), *option("keep_metadata", self.setup.keep_metadata)]
        return self.word if self.material else f"{self.word} {shlex.join(more)}".strip()

    def drawing(self, drawn: File, role: str) -> File:
        """A layer of the page's canvas, as a file of the picture's size."""
        name = f"{role}-{hashlib.sha256(drawn.path.read_bytes() + str(self.size).encode()).hexdigest()[:8]}.png"
        layer = read_picture(drawn.path).to_pil().convert("RGBA").resize(self.size, Image.Resampling.BILINEAR)
        # A sketch has colours. Any other is a plain mask, which may then be all of the picture or none of it.
        pixels = np.array(layer) if role == "sketch" else (np.array(layer.getchannel("A")) > 127) * np.uint8(255)
        return self.store.put(name, Picture(pixels, role == "sketch").encode(".png"))

    def show_subjects(self, model: Model) -> None:
        if self.subjects is None and (grades := model.learner.subjects) is not None:
            self.subjects = self.store.put("subjects.png", _overlay(grades > 0))

    def correct_subjects(self, drawn: File | None) -> None:
        """With None, they are found again."""
        self.corrected, self.subjects = drawn and self.drawing(drawn, "subjects"), None
        self.show_subjects(self.model(""))


def _overlay(mask: np.ndarray) -> bytes:
    return Picture(mask[..., None] * np.array([255, 45, 135, 255], np.uint8), True).encode(".png")
