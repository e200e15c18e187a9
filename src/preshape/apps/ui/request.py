"""What a button asks for. One set of options gives both the task and the command, so the two cannot disagree."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from preshape.apps.ui.store import File
from preshape.errors import InputError
from preshape.io.container import is_container
from preshape.settings import Settings
from preshape.tasks.animate import Animate
from preshape.tasks.edit import Edit
from preshape.tasks.fill import Fill
from preshape.tasks.generate import Generate
from preshape.tasks.move import Move
from preshape.tasks.outpaint import Outpaint
from preshape.tasks.paint import Paint
from preshape.tasks.resize import Resize
from preshape.tasks.stylize import Stylize, with_style
from preshape.tasks.vary import Vary

TASKS: dict[str, Any] = {
    "generate": Generate, "material": Generate, "outpaint": Outpaint, "resize": Resize, "fill": Fill, "move": Move,
    "paint": Paint, "edit": Edit, "vary": Vary, "stylize": Stylize, "animate": Animate,
}  # fmt: skip
# All that a browser may set. The tasks check the values, but a file must come by its key.
VALUES = {
    "variety", "size", "tile", "kind", "flip", "rotate", "keep_light", "left", "right", "top", "bottom", "aspect", "by",
    "scale", "copy", "strength", "background", "text", "content", "stroke_size", "keep_colours", "frames", "full_size",
}  # fmt: skip
DRAWINGS, FILES, LISTS = (
    {"mask", "keep", "avoid", "sketch"},
    {"edited", "like", "style", "annotations"},
    {"carry", "also"},
)
ONLY_ONE = "resize", "animate"


@dataclass(frozen=True)
class TaskRequest:
    verb: str
    options: Mapping[str, Any]
    """By the task's own names. A file is a `File`."""
    format: str | None = None
    """An animation's suffix."""

    @classmethod
    def sent(
        cls, verb: str, sent: Mapping[str, Any], file: Callable[[object], File], drawing: Callable[[File, str], File]
    ) -> TaskRequest:
        """From a browser's form."""
        if verb not in TASKS:
            raise InputError(f"there is no task called {verb}")
        known = {each.name for each in fields(TASKS[verb])} | ({"style"} if verb in ("generate", "outpaint") else set())
        options: dict[str, Any] = {}
        for name, value in sent.items():
            if name in DRAWINGS & known:
                options[name] = drawing(file(value), name)
            elif name in FILES & known:
                options["style" if name == "like" and is_container(file(value).path) else name] = file(value)
            elif name in LISTS & known and isinstance(value, list):
                options[name] = [*map(file, value)]
            elif name in VALUES & known and isinstance(value, str | int | float):
                options[name] = value
            elif name != "format":
                raise InputError(f"{verb} has no option called {name}")
        return cls(verb, options, str(sent.get("format", ".webp")) if verb == "animate" else None)

    @property
    def files(self) -> list[File]:
        return [each for value in self.options.values() for each in _listed(value) if isinstance(each, File)]

    def task(self, **more: Any) -> Any:
        def plain(value: Any) -> Any:
            return [*map(plain, value)] if isinstance(value, list) else value.path if isinstance(value, File) else value

        options = {name: plain(value) for name, value in self.options.items()} | more
        style = None if self.verb == "stylize" else options.pop("style", None)
        return with_style(TASKS[self.verb](**options), style, 1)

    def command(self, source: str, settings: Settings | None, seed: int) -> str:
        """For a POSIX shell, in a folder that has the inputs. `source` is in shell words already."""
        words: list[str] = []
        for name, value in self.options.items():
            if name in ("sketch", "edited"):  # arguments, with no flag
                words.append(_as_argument(value.name))
            else:
                words += option("style_steps" if name == "steps" else name, value)
        if self.verb == "animate":
            words += ["-o", f"loop-{seed}{self.format}"]
        elif self.verb != "resize":  # stylize counts only the variations, and seed 0 is the picture itself
            words += ["-n", "0" if (self.verb, seed) == ("stylize", 0) else "1"]
        words += ["--seed", str(seed), *(_learning(settings) if settings else ())]
        return f"preshape {self.verb} {source} {shlex.join(words)}"


def shell_word(name: str) -> str:
    return shlex.quote(_as_argument(name))


def option(name: str, value: object) -> list[str]:
    flag, words = f"--{name.replace('_', '-')}", []
    for each in _listed(value):
        text = each.name if isinstance(each, File) else str(each)
        words += [flag] * each if isinstance(each, bool) else [f"{flag}={text}"] if text[:1] == "-" else [flag, text]
    return words


def _listed(value: object) -> list[Any]:
    return [*value] if isinstance(value, list | tuple) else [value]


def _as_argument(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _learning(settings: Settings) -> list[str]:
    words, usual = [], Settings(preset=settings.preset)
    for name, value in asdict(settings).items():
        if name == "carry_detail":
            words += ["--no-carry-detail"] * (value != usual.carry_detail)
        elif value != getattr(Settings, name):
            words += option(name, value)
    return words
