"""The results of one request, and their making."""

from dataclasses import dataclass, field
from pathlib import Path

from preshape.apps.ui.request import TaskRequest
from preshape.apps.ui.store import FileStore
from preshape.apps.ui.work import Work
from preshape.io.picture import Picture
from preshape.io.reading import read_picture
from preshape.output import Output


@dataclass(frozen=True)
class Result:
    seed: int
    file: Path
    preview: Path
    size: tuple[int, int]
    command: str


@dataclass
class Results:
    request: TaskRequest
    seeds: range
    source: str
    """As a word of a command."""
    store: FileStore
    made: list[Result] = field(default_factory=list)

    def make(self, output: Output, work: Work) -> None:
        model = output.model

        def show(picture: Picture) -> None:
            work.preview = self.store.address(self.store.put_preview(picture).name)

        model.progress, model.preview = work.report, show
        for seed, files in zip(self.seeds, output.encoded(list(self.seeds)), strict=True):
            file = preview = self.store.put(output.names(seed)[-1].name, files[-1])
            size = model.picture.size
            if self.request.verb != "animate":  # which a browser shows as it is
                sample = read_picture(file)
                preview, size = self.store.put_preview(sample), sample.size
            self.made.append(Result(seed, file, preview, size, self.request.command(self.source, model.settings, seed)))
            work.report("Samples", len(self.made) / len(self.seeds))
