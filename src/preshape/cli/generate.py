"""The commands that rearrange a picture."""

from pathlib import Path
from typing import Literal

from preshape.cli.options import Carried, Count, Learning, Output, Running
from preshape.cli.sampling import write_samples
from preshape.cli.stylize import Styling

Kind = Literal["auto", "scene", "texture"]
Tile = Literal["x", "y", "xy"]


def generate(
    source: Path,
    /,
    *,
    n: Count = 8,
    variety: float | None = None,
    kind: Kind = "auto",
    size: str | None = None,
    tile: Tile | None = None,
    keep: Path | None = None,
    avoid: Path | None = None,
    output: Output | None = None,
    carried: Carried | None = None,
    styling: Styling | None = None,
    settings: Learning = None,
    running: Running | None = None,
) -> int:
    """Make variations of a picture.

    Parameters
    ----------
    source
        A picture, a model file, or a folder of them.
    n
        How many samples.
    variety
        From 0, near the source, to 1, freely rearranged. By default 0.7.
    kind
        A scene keeps sky above ground; a texture rearranges in both directions.
    size
        WIDTHxHEIGHT in pixels or percentages, such as 1024x256 or 200%. Things keep their own size.
    tile
        Make the left and right edges meet, the top and bottom, or both.
    keep
        A mask of what stays in place, unchanged.
    avoid
        A mask of what is never used.
    """
    from preshape.tasks.generate import Generate

    maps = carried.maps() if carried else ()
    task = Generate(variety=variety, kind=kind, size=size, tile=tile, keep=keep, avoid=avoid, carry=maps)
    return write_samples(source, styling.around(task) if styling else task, n, output, settings, running)


def outpaint(
    source: Path,
    /,
    *,
    left: str = "0",
    right: str = "0",
    top: str = "0",
    bottom: str = "0",
    n: Count = 1,
    kind: Kind = "auto",
    tile: Tile | None = None,
    avoid: Path | None = None,
    output: Output | None = None,
    carried: Carried | None = None,
    styling: Styling | None = None,
    settings: Learning = None,
    running: Running | None = None,
) -> int:
    """Extend a picture past its edges. Its own pixels stay as they are.

    Parameters
    ----------
    source
        A picture, a model file, or a folder of them.
    left
        How much to add on the left: pixels, or a percentage such as 50%.
    right
        How much to add on the right.
    top
        How much to add above.
    bottom
        How much to add below.
    n
        How many samples.
    kind
        A scene keeps sky above ground; a texture rearranges in both directions.
    tile
        Make the outer edges meet.
    avoid
        A mask of what is not copied into the new part.
    """
    from preshape.tasks.outpaint import Outpaint

    maps = carried.maps() if carried else ()
    task = Outpaint(left=left, right=right, top=top, bottom=bottom, kind=kind, tile=tile, avoid=avoid, carry=maps)
    return write_samples(source, styling.around(task) if styling else task, n, output, settings, running)


def fill(
    source: Path,
    /,
    *,
    mask: Path,
    n: Count = 1,
    kind: Kind = "auto",
    avoid: Path | None = None,
    output: Output | None = None,
    carried: Carried | None = None,
    settings: Learning = None,
    running: Running | None = None,
) -> int:
    """Remove what is under a mask. Every other pixel stays as it is.

    Parameters
    ----------
    source
        A picture, a model file, or a folder of them.
    mask
        What to remove: white on black, or strokes on transparency.
    n
        How many samples.
    kind
        A scene fills from the same height; a texture from anywhere.
    avoid
        A mask of what is not copied into the hole.
    """
    from preshape.tasks.fill import Fill

    task = Fill(mask=mask, kind=kind, avoid=avoid, carry=carried.maps() if carried else ())
    return write_samples(source, task, n, output, settings, running)
