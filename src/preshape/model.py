"""The API: learn a picture, load a model, and one method for each task."""

import os
from dataclasses import asdict

from preshape.common.device import choose_device
from preshape.common.learner import Learner, Progress, Weights
from preshape.common.parallel import each_seed
from preshape.errors import InputError
from preshape.files.animation import Animation
from preshape.files.cache import WeightCache
from preshape.files.container import is_container, pack_picture, read_container, unpack_picture, write_container
from preshape.files.picture import Picture, PictureLike
from preshape.files.reading import describe, read_picture
from preshape.layout.brief import Kind
from preshape.settings import LARGEST_SEED, MOST_SAMPLES, Preset, Settings, check_number
from preshape.tasks.animate import Animate
from preshape.tasks.carrying import Maps
from preshape.tasks.edit import Edit
from preshape.tasks.fill import Fill
from preshape.tasks.generate import Generate
from preshape.tasks.objects import Boxes
from preshape.tasks.outpaint import Outpaint
from preshape.tasks.paint import Paint
from preshape.tasks.rearranging import Tile
from preshape.tasks.sizes import SMALLEST_SIDE, Length, Size
from preshape.tasks.stylize import Style, Styled, Stylize
from preshape.tasks.task import Sample, Task
from preshape.tasks.vary import Background, Vary

StyleLike = Style | str | os.PathLike[str]


class Model:
    """A picture and what has been learned from it. Each task first learns whatever it still needs.

    `source` is a picture (a path, a PIL image or an array) or the path of a model file. `cache` keeps learned weights
    between runs. `progress(stage, share)` is called while learning, and may raise to stop it.
    """

    def __init__(
        self,
        source: PictureLike,
        settings: Settings | Preset | None = None,
        *,
        device: str = "auto",
        cache: bool = True,
        progress: Progress | None = None,
    ) -> None:
        settings = Settings(preset=settings) if isinstance(settings, str) else settings
        weights: dict[str, Weights] = {}
        if isinstance(source, str | os.PathLike) and is_container(source):
            picture, stored, weights = _read_model(source)
            if settings not in (None, stored):
                other = [name for name, value in asdict(stored).items() if value != getattr(settings, name)]
                raise InputError(f"{source}: was learned with another {' and '.join(other)}; give its picture instead")
            settings = stored
        else:
            picture = read_picture(source)
            if not isinstance(source, str | os.PathLike):
                picture = picture.with_pixels(picture.pixels.copy())  # the caller may go on to change its array
        if min(picture.size) < SMALLEST_SIDE:
            raise InputError(
                f"{describe(source)}: {picture.size[0]}x{picture.size[1]} pixels is too small to learn from; "
                f"the least is {SMALLEST_SIDE} a side"
            )
        kept = WeightCache() if cache else None
        self.learner = Learner(picture, settings or Settings(), choose_device(device), kept, progress, weights)

    @property
    def picture(self) -> Picture:
        return self.learner.picture

    @property
    def settings(self) -> Settings:
        return self.learner.settings

    def run(self, task: Task, n: int = 1, seed: int = 0) -> list[Sample]:
        """The samples of seeds `seed` to `seed + n - 1`. A seed's sample is the same whatever `n` is."""
        seeds, plan = seed_range(n, seed), task.plan(self.picture, self.settings)
        return list(each_seed(plan.start(self.learner), seeds, plan.pixels(self.picture)))

    def generate(
        self,
        n: int = 1,
        seed: int = 0,
        *,
        variety: float | None = None,
        kind: Kind = "auto",
        size: Size | None = None,
        tile: Tile | None = None,
        keep: PictureLike | None = None,
        avoid: PictureLike | None = None,
        carry: Maps = (),
        style: StyleLike | None = None,
        strength: float = 1.0,
    ) -> list[Sample]:
        """Variations of the picture.

        `variety` runs from 0, near the source, to 1, freely rearranged. `kind` is "scene", which keeps sky above
        ground, or "texture". `size` is "1024x256", "200%" or (width, height). `tile` makes the edges meet. The masks
        `keep` and `avoid` hold a region in place, and leave one out. Each map in `carry` is rearranged with the
        picture. `style` is a learned style or its file, put on at `strength`.
        """
        task = Generate(variety=variety, kind=kind, size=size, tile=tile, keep=keep, avoid=avoid, carry=carry)
        return self.run(_with_style(task, style, strength), n, seed)

    def outpaint(
        self,
        n: int = 1,
        seed: int = 0,
        *,
        left: Length = 0,
        right: Length = 0,
        top: Length = 0,
        bottom: Length = 0,
        kind: Kind = "auto",
        tile: Tile | None = None,
        avoid: PictureLike | None = None,
        carry: Maps = (),
        style: StyleLike | None = None,
        strength: float = 1.0,
    ) -> list[Sample]:
        """The picture unchanged, with new margins in pixels or as "50%"."""
        task = Outpaint(left=left, right=right, top=top, bottom=bottom, kind=kind, tile=tile, avoid=avoid, carry=carry)
        return self.run(_with_style(task, style, strength), n, seed)

    def fill(
        self,
        mask: PictureLike,
        n: int = 1,
        seed: int = 0,
        *,
        kind: Kind = "auto",
        avoid: PictureLike | None = None,
        carry: Maps = (),
    ) -> list[Sample]:
        """The picture without what is under `mask`. Every other pixel is unchanged."""
        return self.run(Fill(mask=mask, kind=kind, avoid=avoid, carry=carry), n, seed)

    def paint(self, sketch: PictureLike, n: int = 1, seed: int = 0, *, carry: Maps = ()) -> list[Sample]:
        """The layout of a sketch in flat colours, of any size, with the picture's textures."""
        return self.run(Paint(sketch, carry), n, seed)

    def edit(self, edited: PictureLike, n: int = 1, seed: int = 0) -> list[Sample]:
        """A natural picture from a rough cut-and-paste on this one."""
        return self.run(Edit(edited), n, seed)

    def vary(
        self,
        boxes: Boxes = (),
        n: int = 1,
        seed: int = 0,
        *,
        mask: PictureLike | None = None,
        background: Background = "keep",
        strength: float = 1.0,
    ) -> list[Sample]:
        """New shapes and poses of what is in each (left, top, right, bottom) box, or under `mask`."""
        return self.run(Vary(boxes=boxes, mask=mask, background=background, strength=strength), n, seed)

    def animate(
        self,
        boxes: Boxes = (),
        seed: int = 0,
        *,
        mask: PictureLike | None = None,
        frames: int = 48,
        strength: float = 1.0,
    ) -> Animation:
        """A loop in which what is in each box moves, or with no box the whole picture."""
        return Animate(boxes=boxes, mask=mask, frames=frames, strength=strength).run(self.learner, seed)

    def stylize(
        self,
        n: int = 0,
        *,
        text: str | None = None,
        content: str | None = None,
        like: PictureLike | None = None,
        style: StyleLike | None = None,
        mask: PictureLike | None = None,
        strength: float = 1.0,
    ) -> list[Sample]:
        """The picture restyled, and then `n` variations of it. `run` takes a `Stylize` with further settings."""
        check_number("n", n, 0, MOST_SAMPLES - 1, whole=True)
        return self.run(
            Stylize(text=text, content=content, like=like, style=style, mask=mask, strength=strength), n + 1
        )

    def learn_style(
        self, *, text: str | None = None, content: str | None = None, like: PictureLike | None = None
    ) -> Style:
        """A style to save, or to put on any sample without further training."""
        return Stylize(text=text, content=content, like=like).learn(self.learner)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one safetensors file. It contains the picture, so share it only as you would the picture."""
        picture, arrays = pack_picture(self.picture)
        for part, weights in self.learner.weights.items():
            arrays |= {f"weights/{part}/{name}": values for name, values in weights.items()}
        write_container(path, "model", {"picture": picture, "settings": asdict(self.settings)}, arrays)


def learn(
    source: PictureLike,
    settings: Settings | Preset | None = None,
    *,
    device: str = "auto",
    cache: bool = True,
    progress: Progress | None = None,
) -> Model:
    """A `Model` that has learned all that variations need."""
    model = Model(source, settings, device=device, cache=cache, progress=progress)
    Generate().plan(model.picture, model.settings).start(model.learner)
    return model


def load(path: str | os.PathLike[str], *, device: str = "auto") -> Model:
    """A model that `Model.save` wrote."""
    if not is_container(path):
        read_container(path, "model")  # names what the file is instead
    return Model(path, device=device)


def _with_style(task: Task, style: StyleLike | None, strength: float) -> Task:
    if style is None and strength != 1:
        raise InputError("strength is that of a style, and no style is given")
    return task if style is None else Styled(task, style, strength)


def seed_range(n: int, seed: int) -> range:
    check_number("n", n, 1, MOST_SAMPLES, whole=True)
    check_number("seed", seed, 0, LARGEST_SEED, whole=True)
    return range(seed, seed + n)


def _read_model(path: str | os.PathLike[str]) -> tuple[Picture, Settings, dict[str, Weights]]:
    header, arrays = read_container(path, "model")
    weights: dict[str, Weights] = {}
    try:
        for key, values in arrays.items():
            if key.startswith("weights/"):
                part, name = key.removeprefix("weights/").rsplit("/", 1)
                weights.setdefault(part, {})[name] = values
        return unpack_picture(header["picture"], arrays), Settings(**header["settings"]), weights
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the model file is damaged: {error}") from None
