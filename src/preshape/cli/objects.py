"""The commands that change a chosen object."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from preshape.cli.console import progress_bar, say
from preshape.cli.options import Count, Learning, Output, Running
from preshape.cli.sampling import write_samples
from preshape.errors import InputError

Boxes = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False, allow_leading_hyphen=True)]


def vary(
    source: Path,
    /,
    *,
    box: Boxes = (),
    mask: Path | None = None,
    n: Count = 8,
    background: Literal["keep", "vary"] = "keep",
    strength: float = 1.0,
    output: Output | None = None,
    settings: Learning = None,
    running: Running | None = None,
) -> int:
    """Vary the shape and pose of chosen objects.

    Parameters
    ----------
    source
        A picture or a model file.
    box
        LEFT,TOP,RIGHT,BOTTOM in pixels, with some room round the object. Repeat it for more.
    mask
        In place of boxes: what may change, painted loosely round each object.
    n
        How many samples.
    background
        Keep every other pixel as it is, or vary the background too.
    strength
        From 0, no change, to 2.
    """
    from preshape.tasks.vary import Vary

    task = Vary(boxes=_parsed(box), mask=mask, background=background, strength=strength)
    return write_samples(source, task, n, output, settings, running)


def animate(
    source: Path,
    /,
    *,
    box: Boxes = (),
    mask: Path | None = None,
    out: Annotated[Path | None, Parameter(name=("--out", "-o"))] = None,
    frames: int = 48,
    strength: float = 1.0,
    seed: int = 0,
    settings: Learning = None,
    running: Running | None = None,
) -> int:
    """Make chosen objects move, in a loop.

    Parameters
    ----------
    source
        A picture or a model file.
    box
        LEFT,TOP,RIGHT,BOTTOM in pixels. Repeat it for more. By default the whole picture moves.
    mask
        In place of boxes: what may move, painted loosely round each object.
    out
        A .webp, .gif or .mp4 file. By default the picture's name with -loop.webp, in this folder.
    frames
        How many, at 25 a second.
    strength
        From 0, no motion, to 2.
    seed
        A seed always gives the same motion.
    """
    from preshape.files.animation import check_animation_path
    from preshape.model import Model
    from preshape.tasks.animate import Animate

    task = Animate(boxes=_parsed(box), mask=mask, frames=frames, strength=strength)
    running, out = running or Running(), out or Path(f"{source.stem}-loop.webp")
    with progress_bar() as progress:
        model = Model(source, settings, device=running.device, cache=running.cache, progress=progress)
        task.regions(model.picture, model.settings)
        if out.exists() and any(out.samefile(given) for given in (source, mask) if given):
            raise InputError(f"{out}: the animation would overwrite its own input")
        check_animation_path(out, model.picture)
        task.run(model.learner, seed).save(out)
    say(f"Saved {frames} frames in {out}.")
    return 0


def _parsed(boxes: tuple[str, ...]) -> list[list[int]]:
    parsed = []
    for box in boxes:
        try:
            parsed.append([int(number) for number in box.split(",")])
        except ValueError:
            raise InputError(f"box is {box!r}, but must be LEFT,TOP,RIGHT,BOTTOM in whole pixels") from None
    return parsed
