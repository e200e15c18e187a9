"""The commands that rearrange a picture."""

from pathlib import Path

from preshape.apps.cli.options import (
    CARRIED,
    OPENING,
    WRITING,
    Carried,
    Count,
    Flag,
    FullSize,
    Opening,
    Paths,
    Source,
    Writing,
)
from preshape.apps.cli.sampling import write_samples
from preshape.apps.cli.stylize import STYLING, Styling
from preshape.settings import Kind, Tile


def generate(
    source: Source,
    /,
    *,
    n: Count = 8,
    variety: float | None = None,
    kind: Kind = "auto",
    size: str | None = None,
    tile: Tile | None = None,
    keep: Path | None = None,
    avoid: Path | None = None,
    also: Paths = (),
    flip: Flag = False,
    rotate: Flag = False,
    keep_light: Flag = False,
    annotations: Path | None = None,
    full_size: FullSize = False,
    writing: Writing = WRITING,
    carried: Carried = CARRIED,
    styling: Styling = STYLING,
    opening: Opening = OPENING,
) -> int:
    """Make variations of a picture.

    Parameters
    ----------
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
    also
        Another picture of the same stuff, to draw from too. Repeat it for more.
    flip
        Let pieces be mirrored. Use it where there is no up.
    rotate
        Let pieces be turned by right angles.
    keep_light
        Leave uneven light in a texture's tile.
    annotations
        A COCO, YOLO or Pascal VOC file, or a folder of them. Each sample gets its own, in the same format.
    """
    from preshape.tasks.generate import Generate

    task = Generate(
        variety=variety,
        kind=kind,
        size=size,
        tile=tile,
        keep=keep,
        also=also,
        flip=flip,
        rotate=rotate,
        keep_light=keep_light,
        annotations=annotations,
        avoid=avoid,
        carry=carried.maps(),
        full_size=full_size,
    )
    return write_samples(source, styling.around(task), n, writing, opening)


def resize(
    source: Source,
    /,
    *,
    size: str | None = None,
    aspect: str | None = None,
    writing: Writing = WRITING,
    carried: Carried = CARRIED,
    opening: Opening = OPENING,
) -> int:
    """Give a picture another shape, changing it as little as possible.

    Parameters
    ----------
    size
        WIDTHxHEIGHT in pixels or percentages, such as 60%x100%.
    aspect
        In place of a size: a shape such as 9:16. One side stays, and the other gets shorter.
    """
    from preshape.tasks.resize import Resize

    return write_samples(source, Resize(size=size, aspect=aspect, carry=carried.maps()), 1, writing, opening)


def outpaint(
    source: Source,
    /,
    *,
    left: str = "0",
    right: str = "0",
    top: str = "0",
    bottom: str = "0",
    aspect: str | None = None,
    n: Count = 1,
    kind: Kind = "auto",
    tile: Tile | None = None,
    avoid: Path | None = None,
    full_size: FullSize = False,
    writing: Writing = WRITING,
    carried: Carried = CARRIED,
    styling: Styling = STYLING,
    opening: Opening = OPENING,
) -> int:
    """Extend a picture past its edges. Its own pixels stay as they are.

    Parameters
    ----------
    left
        How much to add on the left: pixels, or a percentage such as 50%.
    right
        How much to add on the right.
    top
        How much to add above.
    bottom
        How much to add below.
    aspect
        In place of those: add what a shape such as 16:9 needs, on the sides where no subject is cut.
    kind
        A scene keeps sky above ground; a texture rearranges in both directions.
    tile
        Make the outer edges meet.
    avoid
        A mask of what is not copied into the new part.
    """
    from preshape.tasks.outpaint import Outpaint

    task = Outpaint(
        left=left,
        right=right,
        top=top,
        bottom=bottom,
        aspect=aspect,
        kind=kind,
        tile=tile,
        avoid=avoid,
        carry=carried.maps(),
        full_size=full_size,
    )
    return write_samples(source, styling.around(task), n, writing, opening)
