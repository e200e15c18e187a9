"""All that one browser has opened and made. Its tabs share it, and it outlasts a reload."""

import shutil
import threading
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from preshape.apps.ui.request import ONLY_ONE, TaskRequest, shell_word
from preshape.apps.ui.results import Results
from preshape.apps.ui.source import Setup, Source
from preshape.apps.ui.store import File, FileStore, plain_name
from preshape.apps.ui.work import Work
from preshape.examples import example_path
from preshape.model import seed_range
from preshape.settings import check_number

MOST_AT_ONCE, FIRST_VARIATIONS = 16, 4
MODELS_KEPT = 3
_CATCHING_WARNINGS = threading.Lock()  # Python's record of them is shared by all threads


class Workspace:
    def __init__(self, folder: Path, setup: Setup) -> None:
        self.store, self.setup = FileStore(folder), setup
        self.sources: list[Source] = []
        self.groups: list[Results] = []
        self._recent: dict[Source, None] = {}

    def open_example(self, name: str) -> Source:
        return self._open(example_path(name), name, f'"$(preshape example {name})"')

    def open_files(self, files: Sequence[File], folder: str | None) -> Source:
        """One picture or model, or a material's maps."""
        if len(files) == 1 and not folder:
            return self._open(files[0].path, files[0].path.name, shell_word(files[0].path.name))
        (path := self.store.new(plain_name(folder or "material"), made=False).path).mkdir()
        for file in files:
            shutil.copyfile(file.path, path / file.path.name)
        return self._open(path, path.name, shell_word(path.name))

    def _open(self, path: Path, name: str, word: str) -> Source:
        with _CATCHING_WARNINGS, warnings.catch_warnings(record=True, action="always") as caught:
            source = Source(path, name, word, self.store, self.setup)
        source.notes = [str(each.message) for each in caught if each.category is UserWarning]
        self.sources.append(source)
        if source.material:
            self.start(source, "Material", TaskRequest("material", {}), "", 1, 0)
        else:
            self.start(source, "Variations", TaskRequest("generate", {}), "", FIRST_VARIATIONS, 0)
        return source

    def request(self, source: Source, verb: str, sent: Mapping[str, Any]) -> TaskRequest:
        request = TaskRequest.sent(verb, sent, self.store.__getitem__, source.drawing)
        if verb == "stylize" and "style" not in request.options:
            given = {name: value for name, value in self.setup.style_options.items() if value is not None}
            return replace(request, options={**request.options, **given})
        return request

    def start(self, source: Source, title: str, request: TaskRequest, preset: str, n: int, seed: int | None) -> range:
        """In place of the work on that picture, unless the request is refused. With no seed, a repeat gets new ones."""
        check_number("the number of pictures", n, 1, MOST_AT_ONCE, whole=True)
        with source.lock:
            output, words = source.output(request, preset), source.words()
            if seed is None:
                command = request.command(words, None, 0)
                alike = (each for each in self.groups if (each.source, each.preset) == (source, preset) and each.made)
                seed = max(
                    (e.made[-1].seed + 1 for e in alike if e.request.command(words, None, 0) == command), default=0
                )
            seeds = seed_range(1 if request.verb in ONLY_ONE else n, seed)
            needs = [file for file in (*request.files, source.corrected) if file and file.made]
            self.groups.append(group := Results(title, source, request, preset, seeds, needs, output.plan.wrap))
            source.notes += [note for note in output.plan.notes if note not in source.notes]
            if source.work:
                source.work.stop()
            source.work = Work(partial(group.make, output, words), source.work)
        self._recent = {each: None for each in self._recent if each is not source} | {source: None}
        for old in [*self._recent][:-MODELS_KEPT]:
            old.forget()
        return seeds

    def title_of(self, source: Source) -> str:
        """Pictures of one name are numbered."""
        count = [each for each in self.sources if each.name == source.name].index(source) + 1
        return source.name if count == 1 else f"{source.name} ({count})"

    def model_file(self, source: Source) -> File:
        model = source.model()
        model.save((file := self.store.new(f"{model.picture.name}.safetensors")).path)
        return file

    def style_file(self, group: Results) -> File:
        model = group.source.model(group.preset)
        model.progress = model.preview = None  # the work that they belong to may have been stopped
        model.learn_style(group.request.task()).save((file := self.store.new("style.safetensors")).path)
        return file

    def archive(self) -> File:
        """A folder for each picture, with its results, their drawings and their commands."""
        file = self.store.new("preshape-results.zip")
        with zipfile.ZipFile(file.path, "w") as archive:
            for source in self.sources:
                groups = [group for group in self.groups if group.source is source]
                results = [result for group in groups for result in [*group.made]]
                files = [*(each for r in results for each in r.files), *(each for g in groups for each in g.needs)]
                folder = plain_name(self.title_of(source))
                for name, path in {each.name: each.path for each in files}.items():
                    archive.write(path, f"{folder}/{name}")
                if results:
                    archive.writestr(f"{folder}/commands.txt", "".join(f"{each.command}\n" for each in results))
        return file

    def stop(self) -> None:
        """And wait a moment, so that nothing is written as the folder goes."""
        works = [source.work for source in self.sources if source.work]
        for work in works:
            work.stop()
        for work in works:
            work.wait(0.5 / len(works))
