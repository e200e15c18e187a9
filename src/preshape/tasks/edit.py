"""Editing: a rough cut-and-paste becomes a natural picture."""

from dataclasses import dataclass

from preshape.errors import InputError
from preshape.io.picture import Picture, PictureLike
from preshape.io.reading import describe, read_picture
from preshape.settings import Settings
from preshape.synthesis.changes import changes_of, fitted_colours
from preshape.tasks.methods import method_for
from preshape.tasks.task import Plan, Sample


@dataclass(frozen=True)
class Edit:
    """See `Model.edit`."""

    edited: PictureLike

    def plan(self, picture: Picture, settings: Settings) -> Plan[Sample]:
        method = method_for(settings)
        method.refuse("edit")
        edited, subject = read_picture(self.edited), describe(self.edited)
        (width, height), (wide, tall) = picture.size, edited.size
        if abs(wide * height - tall * width) > max(width, height, wide, tall):
            raise InputError(f"{subject}: the edit is {wide}x{tall}, another shape than the picture's {width}x{height}")
        colours = fitted_colours(edited, picture)
        if not (changes := changes_of(picture, edited, colours)).changed.any():
            raise InputError(f"{subject}: no change from the picture was found")
        return method.edit(picture, colours, changes)
