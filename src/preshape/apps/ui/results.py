"""The results of one request, and their making."""

from dataclasses import dataclass, field
from functools import cached_property

from preshape.apps.ui.request import TaskRequest
from preshape.apps.ui.source import Source
from preshape.apps.ui.store import File, FileStore
from preshape.apps.ui.work import Work
from preshape.io.picture import Picture
from preshape.io.reading import read_picture
from preshape.output import Output

PREVIEW_SIDE = 700


@dataclass(frozen=True)
class Result:
    seed: int
    files: list[File]  # its maps and annotations, and last the picture
    preview: File
    size: tuple[int, int]
    command: str
    store: FileStore

    @cached_property
    def view(self) -> File:
        """At full size."""
        return self.preview if self.preview in self.files else self.store.put_view(read_picture(self.files[-1].path))


@dataclass(eq=False)
class Results:
    title: str
    source: Source
    request: TaskRequest
    preset: str
    seeds: range
    needs: list[File]  # the drawings that its commands name
    wrap: tuple[bool, bool]
    made: list[Result] = field(default_factory=list)

    def make(self, output: Output, words: str, work: Work) -> None:
        model, store = output.model, self.source.store
        settings = None if self.request.verb == "material" else model.settings

        def show(picture: Picture) -> None:
            work.preview = store.put_view(picture, PREVIEW_SIDE)

        model.progress, model.preview = work.report, show
        encoded = output.encoded(list(self.seeds))
        self.source.show_subjects(model)
        work.report("Samples", 0)
        for seed, contents in zip(self.seeds, encoded, strict=True):
            files = [store.put(name.as_posix(), data) for name, data in zip(output.names(seed), contents, strict=True)]
            preview, size = files[-1], model.picture.size
            if self.request.verb != "animate":  # which a browser shows as it is
                sample = read_picture(files[-1].path, nan=True)
                preview, size = store.put_view(sample, PREVIEW_SIDE), sample.size
            self.made.append(Result(seed, files, preview, size, self.request.command(words, settings, seed), store))
            work.report("Samples", len(self.made) / len(self.seeds))
