"""The commands that change a chosen object."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from preshape.apps.cli.console import progress_bar, say
from preshape.apps.cli.options import (
    CARRIED,
    OPENING,
    OUT,
    WRITING,
    Carried,
    Count,
    Flag,
    FullSize,
    Opening,
    Source,
    Whole,
    Writing,
)
from preshape.apps.cli.sampling import write_samples
from preshape.errors import InputError
from preshape.settings import Background

Boxes = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False, allow_leading_hyphen=True)]


def vary(
    source: Source,
    /,
    *,
    box: Boxes = (),
    mask: Path | None = None,
    n: Count = 8,
    background: Background = "keep",
    strength: float = 1.0,
    full_size: FullSize = False,
    annotations: Path | None = None,
    writing: Writing = WRITING,
    carried: Carried = CARRIED,
    opening: Opening = OPENING,
) -> int:
    """Vary the shape and pose of chosen objects.

    Parameters
    ----------
    box
        LEFT,TOP,RIGHT,BOTTOM in pixels, with some room round the object. Repeat it for more.
    mask
        In place of boxes: what may change, painted loosely round each object.
    background
        Keep every other pixel as it is, or vary the background too.
    strength
        From 0, no change, to 2.
    annotations
        A COCO, YOLO or Pascal VOC file, or a folder of them. Each sample gets its own, in the same format.
    """
    from preshape.tasks.vary import Vary

    task = Vary(
        boxes=_parsed(box),
        mask=mask,
        background=background,
        strength=strength,
        full_size=full_size,
        carry=carried.maps(),
        annotations=annotations,
    )
    return write_samples(source, task, n, writing, opening)


def animate(
    source: Path,
    /,
    *,
    box: Boxes = (),
    mask: Path | None = None,
    out: Annotated[Path | None, OUT] = None,
    frames: Whole = 48,
    strength: float = 1.0,
    seed: Whole = 0,
    force: Flag = False,
    opening: Opening = OPENING,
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
        Each seed gives another motion.
    force
        Replace another file of that name.
    """
    from preshape.io.atomic import write_atomically
    from preshape.io.destination import free_name, needs_writing
    from preshape.model import seed_range
    from preshape.output import Output
    from preshape.tasks.animate import Animate

    task, seeds = Animate(boxes=_parsed(box), mask=mask, frames=frames, strength=strength), list(seed_range(1, seed))
    with progress_bar() as progress:
        output = Output(opening.model(source, progress), task, out.suffix if out else None)
        mark, usual = f"{output.mark}-{seed:04d}", Path(f"{source.stem}-loop.webp")
        path = out or (usual if force else free_name(usual, mark))
        if not needs_writing(path, mark, filter(None, (*opening.inputs(source), mask)), force):
            say(f"{path} is there already.")
            return 0
        write_atomically(path, next(output.encoded(seeds))[0])
    say(f"Saved {frames} frames in {path}.")
    return 0


def _parsed(boxes: tuple[str, ...]) -> list[list[int]]:
    parsed = []
    for box in boxes:
        try:
            parsed.append([int(number) for number in box.split(",")])
        except ValueError:
            raise InputError(f"box is {box!r}, but must be LEFT,TOP,RIGHT,BOTTOM in whole pixels") from None
    return parsed
