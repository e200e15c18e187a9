"""A material: a set of maps in a folder, known by their usual names."""

import os
import re
import warnings
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from preshape.errors import InputError
from preshape.io.picture import Picture
from preshape.io.reading import pictures_in, read_map, read_picture
from preshape.output import Output
from preshape.synthesis.pyramid import resized
from preshape.synthesis.warping import stored
from preshape.tasks.carrying import Carry, MapKind
from preshape.tasks.others import Also

COLOUR = "BaseColor"
# The name that each map is written under, and what it may be called.
SPELLINGS = {
    COLOUR: "albedo|basecolou?r|base|colou?r|col|diffuse|diff|dif|alb|bc|d",
    "NormalDX": "(normals?|norm?|nrm)(dx|directx)",
    "Normal": "(normals?|norm?|nrm|nml|n)(o?gl|opengl)?",
    "Roughness": "roughness|rough|rgh|r",
    "Height": "height|displacement|disp|depth|h",
    "Bump": "bump",
    "AO": "ao|ambientocclusion|mixedao|occlusion|occ",
    "Metallic": "metall?ic|metalness|metal|mtl|m",
    "Glossiness": "glossiness|gloss|smoothness",
    "Specular": "specular(level)?|spec|reflection|refl",
    "Opacity": "opacity|alpha|mask",
    "Emissive": "emissive|emission|emit",
    "ORM": "orm|arm|occlusionroughnessmetallic",
}
KINDS: dict[str, MapKind] = {"Normal": "normals", "NormalDX": "normals", "Height": "heights"}
_TRAILING = r"\d+|k|px|bit|x|map|var|png|jpe?g|tiff?|exr|srgb|linear"


@dataclass(frozen=True)
class Material:
    colour: Picture
    maps: dict[str, Carry]
    """The others, by the names that they are written under, and at the colour's size."""
    files: tuple[Path, ...]

    def beside(self, first: Material) -> Also:
        """As more of the first material to draw from."""
        if lacking := [role for role in first.maps if role not in self.maps]:
            raise InputError(f"{self.files[0].parent}: has no {' or '.join(lacking)} map, which the first set has")
        return Also(self.colour, {role: self.maps[role] for role in first.maps})


def role_of(stem: str) -> str | None:
    """By the last words of a file's name, but for its size and format."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", stem)]
    for end in range(len(words), 0, -1):
        for start in range(max(end - 3, 0), end):
            for role, spellings in SPELLINGS.items():
                if re.fullmatch(f"({spellings})(map)?", "".join(words[start:end])):
                    return role
        if not re.fullmatch(_TRAILING, words[end - 1]):
            break
    return None


def read_material(folder: str | os.PathLike[str]) -> Material:
    files: dict[str, Path] = {}
    for path in pictures_in(folder):
        if (role := role_of(path.stem)) is None:
            warnings.warn(f"{path} is passed over, since its name is that of no map", stacklevel=2)
        elif files.setdefault(role, path) != path:
            raise InputError(
                f"{folder}: {files[role].name} and {path.name} could both be the {role} map; move one away"
            )
    if COLOUR not in files:
        raise InputError(f"{folder}: has no colour map, with a name that ends in albedo, basecolor, color or diffuse")
    colour = replace(read_picture(files[COLOUR]), name=Path(folder).resolve().name or "material")
    maps = {
        role: Carry(_at_size(_plain(read_map(path)), colour.size, path), KINDS.get(role, "values"))
        for role, path in files.items()
        if role != COLOUR
    }
    return Material(colour, maps, tuple(files.values()))


def _plain(picture: Picture) -> Picture:
    """With no palette, and a grey map in one band."""
    picture = picture.expanded().with_metadata(palette=None)
    if picture.pixels.shape[2] == 3 and (picture.pixels == picture.pixels[..., :1]).all():
        return picture.with_pixels(picture.pixels[..., :1]).with_metadata(profile=None)
    return picture


def _at_size(picture: Picture, size: tuple[int, int], path: Path) -> Picture:
    """Sets often have some maps at half the size."""
    if picture.size == size:
        return picture
    width, height = picture.size
    if abs(width * size[1] - height * size[0]) > max(*size, width, height):
        raise InputError(f"{path}: is {width}x{height}, another shape than the colour map's {size[0]}x{size[1]}")
    return picture.with_pixels(stored(resized(picture.pixels, size[::-1]), picture.pixels.dtype))


class MaterialOutput(Output):
    """Each seed's set has a folder of its own, as engines import it."""

    def names(self, seed: int) -> list[PurePath]:
        suffixes = self.map_suffixes | {COLOUR: self.suffix}
        return [PurePath(self.stem(seed), f"{self.name}_{role}{suffix}") for role, suffix in suffixes.items()]
