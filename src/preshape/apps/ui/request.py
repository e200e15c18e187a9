"""What a button asks for. One set of options gives both the task and the command, so the two cannot disagree."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from preshape.settings import Settings
from preshape.tasks.animate import Animate
from preshape.tasks.edit import Edit
from preshape.tasks.fill import Fill
from preshape.tasks.generate import Generate
from preshape.tasks.outpaint import Outpaint
from preshape.tasks.paint import Paint
from preshape.tasks.stylize import Stylize
from preshape.tasks.vary import Vary

_TASKS = {"generate": Generate, "outpaint": Outpaint, "fill": Fill, "paint": Paint, "edit": Edit}
_TASKS |= {"vary": Vary, "stylize": Stylize, "animate": Animate}


@dataclass(frozen=True)
class File:
    """An input: where it is here, and what the user calls it."""

    path: Path
    name: str


@dataclass(frozen=True)
class TaskRequest:
    title: str
    verb: str
    options: Mapping[str, Any]
    """By the task's own names. None stands for the default."""
    format: str | None = None
    """An animation's suffix."""

    def __post_init__(self) -> None:
        given = {name: value for name, value in self.options.items() if value is not None}
        object.__setattr__(self, "options", given)

    @property
    def files(self) -> list[File]:
        return [value for value in self.options.values() if isinstance(value, File)]

    def task(self) -> Any:
        return _TASKS[self.verb](**{k: v.path if isinstance(v, File) else v for k, v in self.options.items()})

    def command(self, source: str, settings: Settings, seed: int) -> str:
        """For a POSIX shell, in a folder that has the inputs. `source` is a shell word already."""
        words: list[str] = []
        for name, value in self.options.items():
            if name in ("sketch", "edited"):  # arguments, with no flag
                words.append(_as_argument(value.name))
            else:
                words += _option("style_steps" if name == "steps" else name, value)
        if self.verb == "animate":
            words += ["-o", f"loop-{seed}{self.format}"]
        else:  # stylize counts only the variations, and seed 0 is the picture itself
            words += ["-n", "0" if (self.verb, seed) == ("stylize", 0) else "1"]
        return f"preshape {self.verb} {source} {shlex.join([*words, '--seed', str(seed), *_learning(settings)])}"


def shell_word(name: str) -> str:
    return shlex.quote(_as_argument(name))


def _as_argument(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _option(name: str, value: object) -> list[str]:
    flag, text = f"--{name.replace('_', '-')}", value.name if isinstance(value, File) else str(value)
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def _learning(settings: Settings) -> list[str]:
    words, usual = [], Settings(preset=settings.preset)
    for name, value in asdict(settings).items():
        if name == "carry_detail":
            words += ["--no-carry-detail"] * (value != usual.carry_detail)
        elif value != getattr(Settings, name):
            words += [word for each in (value if name == "without" else [value]) for word in _option(name, each)]
    return words
