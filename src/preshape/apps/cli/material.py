"""The command that makes a seamless set of maps."""

from pathlib import Path

from preshape.apps.cli.console import progress_bar
from preshape.apps.cli.options import WRITING, Count, Flag, Paths, Writing
from preshape.apps.cli.sampling import write_output
from preshape.errors import InputError


def material(
    folder: Path,
    /,
    *,
    size: str | None = None,
    n: Count = 1,
    variety: float | None = None,
    also: Paths = (),
    flip: Flag = False,
    rotate: Flag = False,
    keep_light: Flag = False,
    writing: Writing = WRITING,
) -> int:
    """Make a seamless material from a folder of maps.

    Parameters
    ----------
    folder
        One set of maps, with names that end in albedo, normal, roughness, height, AO or the like.
    size
        WIDTHxHEIGHT in pixels or percentages, such as 2048x2048. Things keep their own size.
    variety
        From 0, near the source, to 1, freely rearranged. By default 0.7.
    also
        A folder with another set of the same stuff, to draw from too. Repeat it for more.
    flip
        Let pieces be mirrored.
    rotate
        Let pieces be turned by right angles.
    keep_light
        Leave the colour map's uneven light in.
    """
    from preshape.material import MaterialOutput, read_material
    from preshape.model import Model
    from preshape.tasks.generate import Generate

    if writing.sharing.jobs or writing.sharing.scheduler:
        raise InputError("a material is one picture with its maps, so it cannot serve --jobs or --scheduler")
    first, *others = (read_material(each) for each in (folder, *also))
    task = Generate(
        variety=variety, kind="texture", size=size, tile="xy", carry=first.maps,
        also=[each.beside(first) for each in others], flip=flip, rotate=rotate, keep_light=keep_light,
    )  # fmt: skip
    with progress_bar() as progress:
        output = MaterialOutput(Model(first.colour, "draft", progress=progress), task, writing.format)
        return write_output(output, n, writing, [file for each in (first, *others) for file in each.files])
