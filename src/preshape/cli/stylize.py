"""The command that restyles a picture, and the options that put a style on other commands' samples."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from preshape.cli.console import progress_bar, say
from preshape.cli.options import Count, Learning, Output, Running
from preshape.cli.sampling import write_samples
from preshape.errors import InputError
from preshape.settings import check_number

if TYPE_CHECKING:
    from preshape.tasks.task import Task


@Parameter(name="*", group=Group("Style", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Styling:
    """A learned style to put on the samples.

    Parameters
    ----------
    style
        A file from `stylize --save-style`.
    strength
        How much of the style, from 0 to 2.
    """

    style: Path | None = None
    strength: float = 1.0

    def around(self, task: "Task") -> "Task":
        from preshape.tasks.stylize import Styled

        if self.style is None and self.strength != 1:
            raise InputError("strength is that of a style: name one with --style")
        return task if self.style is None else Styled(task, self.style, self.strength)


@Parameter(name="*", group=Group("Guidance", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Guiding:
    """How CLIP guides.

    Parameters
    ----------
    source_prompt
        What the picture is now. The change runs from this to the prompt.
    global_weight
        Weight of the whole picture's loss.
    patch_weight
        Weight of the windows' loss.
    tv_weight
        Weight of total variation, which smooths.
    steps
        Training steps for the style.
    clip_weights
        A local file of CLIP ViT-B/32's weights, in open_clip's form.
    """

    source_prompt: str = "a photo"
    global_weight: float = 3.0
    patch_weight: float = 5.0
    tv_weight: float = 0.02
    steps: Annotated[int | None, Parameter(name="--style-steps")] = None
    clip_weights: Path | None = None


def stylize(
    source: Path,
    /,
    *,
    text: str | None = None,
    content: str | None = None,
    like: Path | None = None,
    style: Path | None = None,
    mask: Path | None = None,
    strength: float = 1.0,
    n: Count = 0,
    save_style: Path | None = None,
    output: Output | None = None,
    guiding: Guiding | None = None,
    settings: Learning = None,
    running: Running | None = None,
) -> int:
    """Restyle a picture by words or by another picture.

    Parameters
    ----------
    source
        A picture, a model file, or a folder of them.
    text
        A style in words, such as "Van Gogh style". The scene stays.
    content
        Something that should form, such as "Oasis". The scene may change.
    like
        A picture whose style to take.
    style
        A file from --save-style. It needs no training.
    mask
        Change only this region: white on black, or strokes on transparency.
    strength
        How much of the change, from 0 to 2.
    n
        How many variations, beside the picture itself. With --seed, only variations are made.
    save_style
        Keep the style in this file, for --style.
    """
    from preshape.model import MOST_SAMPLES, Model
    from preshape.output import Order
    from preshape.tasks.stylize import Stylize

    check_number("n", n, 0, MOST_SAMPLES - 1, whole=True)
    goal = Stylize(text=text, content=content, like=like, style=style, mask=mask, strength=strength)
    restyling = replace(goal, **asdict(guiding or Guiding()))
    output, running = output or Output(), running or Running()
    if save_style:
        if source.is_dir():
            raise InputError(f"{source}: is a folder, and --save-style keeps the style of one picture")
        _check_room_for_style(save_style)
        with progress_bar() as progress:
            model = Model(source, settings, device=running.device, cache=running.cache, progress=progress)
            Order(model, restyling, output.format).write(output.out, [])  # whatever is wrong, say so before training
            learned = restyling.learn(model.learner)
        learned.save(save_style)
        say(f"Saved {save_style}.")
        restyling = Stylize(style=learned, mask=mask, strength=strength)
    return write_samples(source, restyling, max(n, 1) if output.seed else n + 1, output, settings, running)


def _check_room_for_style(path: Path) -> None:
    from preshape.files.atomic import ensure_writable
    from preshape.files.container import read_header

    if path.exists():
        try:
            read_header(path, "style")
        except InputError:
            raise InputError(f"{path}: is there already and is not a style, so it is left alone") from None
    ensure_writable(path.parent)
