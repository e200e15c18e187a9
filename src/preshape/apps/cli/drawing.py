"""The commands that follow a second picture."""

from pathlib import Path

from preshape.apps.cli.options import CARRIED, OPENING, WRITING, Carried, Count, FullSize, Opening, Source, Writing
from preshape.apps.cli.sampling import write_samples


def paint(
    source: Source,
    sketch: Path,
    /,
    *,
    n: Count = 1,
    full_size: FullSize = False,
    writing: Writing = WRITING,
    carried: Carried = CARRIED,
    opening: Opening = OPENING,
) -> int:
    """Make a picture with a sketch's layout and a photo's textures.

    Parameters
    ----------
    sketch
        Flat colours that roughly stand for the photo's. It may have any size.
    """
    from preshape.tasks.paint import Paint

    return write_samples(source, Paint(sketch, carried.maps(), full_size), n, writing, opening)


def edit(
    source: Source, edited: Path, /, *, n: Count = 1, writing: Writing = WRITING, opening: Opening = OPENING
) -> int:
    """Turn a rough cut-and-paste into a natural picture.

    Parameters
    ----------
    edited
        The picture after it. What changed is found by comparing the two.
    """
    from preshape.tasks.edit import Edit

    return write_samples(source, Edit(edited), n, writing, opening)
