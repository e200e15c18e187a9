"""The results of one wish, and their making."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

from preshape.files.animation import check_animation_path
from preshape.files.reading import read_picture
from preshape.model import Model
from preshape.output import Order
from preshape.ui.shelf import Shelf
from preshape.ui.wish import Wish
from preshape.ui.work import Work


@dataclass(frozen=True)
class Result:
    seed: int
    file: Path
    preview: Path
    size: tuple[int, int]
    command: str
    is_draft: bool = False


@dataclass
class Album:
    wish: Wish
    seeds: range
    source: str
    """As a word of a command."""
    shelf: Shelf
    results: dict[int, Result] = field(default_factory=dict)
    """By seed, so that a finished result takes its draft's place."""

    def check(self, model: Model) -> None:
        if self.wish.verb == "animate":
            self.wish.task().regions(model.picture, model.settings)
            check_animation_path(self.shelf.folder / f"loop{self.wish.format}", model.picture)
        else:
            self.wish.task().plan(model.picture, model.settings)

    def make(self, model: Model, work: Work, is_draft: bool = False) -> None:
        model.learner.progress = work.report
        if self.wish.verb == "animate":
            self._animate(model)
            return
        order = Order(model, self.wish.task())
        for count, (seed, files) in enumerate(zip(self.seeds, order.files(list(self.seeds)), strict=True), 1):
            name = order.names(seed)[-1]
            file = self.shelf.put(name.name, files[name])
            sample, command = read_picture(file), self.wish.command(self.source, model.settings, seed)
            self.results[seed] = Result(seed, file, self.shelf.put_preview(sample), sample.size, command, is_draft)
            work.report("Drafts" if is_draft else "Samples", count / len(self.seeds))

    def _animate(self, model: Model) -> None:
        seed = self.seeds[0]
        animation = self.wish.task().run(model.learner, seed)
        stem = f"{model.picture.name[:50]}-loop-{secrets.token_hex(4)}-{seed:04d}"
        animation.save(file := self.shelf.offer(f"{stem}{self.wish.format}"))
        command = self.wish.command(self.source, model.settings, seed)
        self.results[seed] = Result(seed, file, file, model.picture.size, command)
