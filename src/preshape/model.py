"""The API: learn a picture, load a model, and one method for each task."""

import copy
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from preshape.errors import InputError
from preshape.io.animation import Animation
from preshape.io.annotations.files import AnnotationsLike
from preshape.io.cache import WeightCache
from preshape.io.container import is_container, read_container, write_container
from preshape.io.destination import signature
from preshape.io.masks import read_mask
from preshape.io.packing import pack_picture, unpack_picture
from preshape.io.picture import Picture, PictureLike
from preshape.io.reading import check_finite, describe, read_picture
from preshape.learner import Learner, Preview, Progress, Weights
from preshape.parallel import each_seed, each_seed_forked, may_fork
from preshape.settings import LARGEST_SEED, MOST_SAMPLES, Background, Kind, Preset, Settings, Tile, check_number
from preshape.subjects.search import SubjectSearch
from preshape.synthesis.placement import BODY
from preshape.synthesis.pyramid import resized_mask
from preshape.tasks.animate import Animate
from preshape.tasks.carrying import Maps
from preshape.tasks.edit import Edit
from preshape.tasks.fill import Fill
from preshape.tasks.generate import Generate
from preshape.tasks.methods import method_for
from preshape.tasks.move import Move
from preshape.tasks.others import Others
from preshape.tasks.outpaint import Outpaint
from preshape.tasks.paint import Paint
from preshape.tasks.resize import Resize
from preshape.tasks.sizes import SMALLEST_SIDE, Aspect, Length, Size
from preshape.tasks.stylize import Stylize, with_style
from preshape.tasks.task import Plan, Sample, Task, mark_of
from preshape.tasks.vary import Boxes, Vary

if TYPE_CHECKING:
    from preshape.style.style import Style


class Model:
    """A picture and what has been learned from it. Each task first learns whatever it still needs.

    `source` is a picture (a path, a PIL image or an array) or the path of a model file. `cache` keeps trained weights
    between runs. `progress(stage, share)` is called while learning, and may raise to stop it. With `keep_metadata`,
    samples have the picture's date, author and copyright. `subjects` is a mask of what must stay whole, or "none".
    By default, and with "auto" in a draft, they are found by networks whose files `subject_weights` may name.
    """

    def __init__(
        self,
        source: PictureLike,
        settings: Settings | Preset | None = None,
        *,
        device: str = "auto",
        cache: bool = True,
        progress: Progress | None = None,
        keep_metadata: bool = False,
        subjects: PictureLike | None = None,
        subject_weights: Sequence[str | os.PathLike[str]] = (),
    ) -> None:
        settings = Settings(preset=settings) if isinstance(settings, str) else settings
        weights: dict[str, Weights] = {}
        mask, given = None, False
        self._subject, self._rank = describe(source), 0
        if isinstance(source, str | os.PathLike) and is_container(source):
            picture, stored, weights, mask, given = _read_model(source)
            if settings not in (None, stored):
                other = [name for name, value in asdict(stored).items() if value != getattr(settings, name)]
                raise InputError(f"{source}: was learned with another {' and '.join(other)}; give its picture instead")
            source, settings = picture, stored
        elif isinstance(source, Picture):
            source = source.with_pixels(source.pixels.copy())  # the caller may go on to change its array
        picture = read_picture(source, keep_metadata, nan=True)
        if min(picture.size) < SMALLEST_SIDE:
            raise InputError(
                f"{self._subject}: {picture.size[0]}x{picture.size[1]} pixels is too small to learn from; "
                f"the least is {SMALLEST_SIDE} a side"
            )
        settings, word = settings or Settings(), subjects if isinstance(subjects, str) else ""
        if word == "auto":
            mask, given = None if given else mask, False
        elif subjects is not None:
            drawn = word != "none" and read_mask(subjects, picture.size, "subjects", any_share=True)
            mask, given = np.atleast_2d(drawn) * np.uint8(BODY), True
        self.learner = Learner(picture, settings, device, WeightCache() if cache else None, progress, weights, mask)
        self._search = SubjectSearch(given, word == "auto" or method_for(settings).finds_subjects, subject_weights)
        check_device(device)

    @property
    def picture(self) -> Picture:
        return self.learner.picture

    @property
    def settings(self) -> Settings:
        return self.learner.settings

    @property
    def weights(self) -> dict[str, Weights]:
        """Of each network that has been trained, by its name in the model file."""
        return self.learner.weights

    @property
    def subjects(self) -> np.ndarray:
        """Booleans of the picture's height and width: what is kept whole. They are found now, if they have not been."""
        self._search.run(self.learner)
        mask = self.learner.subjects
        return resized_mask(np.zeros((1, 1), bool) if mask is None else mask > 0, self.picture.size[::-1])

    @property
    def progress(self) -> Progress | None:
        return self.learner.progress

    @progress.setter
    def progress(self, progress: Progress | None) -> None:
        self.learner.progress = progress

    @property
    def preview(self) -> Preview | None:
        """Called now and then with a small picture, while a style is being learned from words."""
        return self.learner.preview

    @preview.setter
    def preview(self, preview: Preview | None) -> None:
        self.learner.preview = preview

    def plan[Result](self, task: Task[Result]) -> Plan[Result]:
        """Check a task's inputs, and learn nothing."""
        plan = task.plan(self.picture, self.settings)
        check_finite(self.picture, self._subject, plan.replaced)
        return plan

    def mark(self, plan: Plan[object] | None = None, device: str | None = None) -> str:
        """A hash of all that decides a plan's results on this model, or on one that trains on `device`.

        With no plan it is that of the model's own file, which outlasts versions.
        """
        if plan is None:
            return self.learner.mark(self.learner.subjects if self._search.given else None, 0)
        identity = [plan.identity, self._search.identity(self.learner)] if plan.protects else plan.identity
        return mark_of(self.learner, identity, plan.trains and (device or resolve_device(self.learner.device)))

    def prepare(self, plan: Plan[object]) -> None:
        """Find the subjects if the plan needs them, so that all copies of this model agree on them."""
        if plan.protects:
            self._search.run(self.learner)

    def moved(self, device: str, rank: int, cache: bool) -> Model:
        """A copy for a worker, which shares the weights. A machine's workers take its GPUs in turn, by `rank`."""
        model = copy.copy(self)
        model.learner, model._rank = replace(self.learner, device=device, cache=WeightCache() if cache else None), rank
        return model

    def sampler[Result](self, plan: Plan[Result], seeds: Sequence[int] = ()) -> Callable[[int], Result]:
        """Learn what those seeds need, or else any, and give the way from a seed to a result."""
        if plan.trains:
            self.learner.device = resolve_device(self.learner.device, self._rank)
        if list(seeds[:2]) != [plan.unprotected_seed]:
            self.prepare(plan)
        return plan.start(self.learner)

    def results[Result, Finished](
        self, plan: Plan[Result], seeds: Sequence[int], finish: Callable[[Result], Finished]
    ) -> Iterator[Finished]:
        """Learn what is needed, then make the seeds side by side. `finish` runs in the thread that made each."""
        make, pixels = self.sampler(plan, seeds), plan.pixels(self.picture)
        if may_fork(seeds, pixels):
            return each_seed_forked(lambda seed: finish(make(seed)), seeds)
        return each_seed(lambda seed: finish(make(seed)), seeds, pixels, self.learner.device)

    def run[Result](self, task: Task[Result], n: int = 1, seed: int = 0) -> list[Result]:
        """The results of seeds `seed` to `seed + n - 1`. A seed's result is the same whatever `n` is."""
        seeds = seed_range(n, seed)
        return list(self.results(self.plan(task), seeds, lambda result: result))

    def learn(self) -> Model:
        """Learn now all that variations need."""
        self.results(self.plan(Generate()), [], lambda _: None)
        return self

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
        style: Style | str | os.PathLike[str] | None = None,
        strength: float = 1.0,
        full_size: bool = False,
        also: Others = (),
        flip: bool = False,
        rotate: bool = False,
        keep_light: bool = False,
        annotations: AnnotationsLike | None = None,
    ) -> list[Sample]:
        """Variations of the picture.

        `variety` runs from 0, near the source, to 1, freely rearranged. `kind` is "scene", which keeps sky above
        ground, or "texture". `size` is "1024x256", "200%" or (width, height). `tile` makes the edges meet. The masks
        `keep` and `avoid` hold a region in place, and leave one out. Each map in `carry` is rearranged with the
        picture. `style` is a learned style or its file, put on at `strength`. With `full_size`, what the paper's
        preset painted is drawn again from the source's patches, at the source's size and depth. A texture may
        `also` draw from other pictures, and `flip` and `rotate` its pieces. Its tile has even light, unless you
        `keep_light`. `annotations` is a COCO, YOLO or Pascal VOC file, whose things are kept whole and followed.
        """
        task = Generate(
            variety=variety, kind=kind, size=size, tile=tile, keep=keep, avoid=avoid, carry=carry, full_size=full_size,
            also=also, flip=flip, rotate=rotate, keep_light=keep_light, annotations=annotations,
        )  # fmt: skip
        return self.run(with_style(task, style, strength), n, seed)

    def outpaint(
        self,
        n: int = 1,
        seed: int = 0,
        *,
        left: Length = 0,
        right: Length = 0,
        top: Length = 0,
        bottom: Length = 0,
        aspect: Aspect | None = None,
        kind: Kind = "auto",
        tile: Tile | None = None,
        avoid: PictureLike | None = None,
        carry: Maps = (),
        style: Style | str | os.PathLike[str] | None = None,
        strength: float = 1.0,
        full_size: bool = False,
    ) -> list[Sample]:
        """The picture unchanged, with margins in pixels or as "50%", or up to an `aspect` such as "16:9"."""
        task = Outpaint(
            left=left,
            right=right,
            top=top,
            bottom=bottom,
            aspect=aspect,
            kind=kind,
            tile=tile,
            avoid=avoid,
            carry=carry,
            full_size=full_size,
        )
        return self.run(with_style(task, style, strength), n, seed)

    def resize(self, size: Size | None = None, *, aspect: Aspect | None = None, carry: Maps = ()) -> Sample:
        """The same picture at a `size`, or cut down to an `aspect` such as "9:16". Its subjects keep their shape."""
        return self.run(Resize(size=size, aspect=aspect, carry=carry))[0]

    def fill(
        self,
        mask: PictureLike | None = None,
        n: int = 1,
        seed: int = 0,
        *,
        kind: Kind = "auto",
        tile: Tile | None = None,
        avoid: PictureLike | None = None,
        carry: Maps = (),
    ) -> list[Sample]:
        """The picture without what is under `mask`, or with its transparent or no-data holes filled.

        Every other pixel is unchanged.
        """
        return self.run(Fill(mask=mask, kind=kind, tile=tile, avoid=avoid, carry=carry), n, seed)

    def move(
        self,
        mask: PictureLike,
        by: Size = (0, 0),
        n: int = 1,
        seed: int = 0,
        *,
        scale: float = 1.0,
        copy: bool = False,
        carry: Maps = (),
    ) -> list[Sample]:
        """What is under `mask`, moved `by` (right, down) and scaled. Its old place is filled, unless it is a `copy`."""
        return self.run(Move(mask=mask, by=by, scale=scale, copy=copy, carry=carry), n, seed)

    def paint(
        self, sketch: PictureLike, n: int = 1, seed: int = 0, *, carry: Maps = (), full_size: bool = False
    ) -> list[Sample]:
        """The layout of a sketch in flat colours, of any size, with the picture's textures."""
        return self.run(Paint(sketch, carry, full_size), n, seed)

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
        full_size: bool = False,
        carry: Maps = (),
        annotations: AnnotationsLike | None = None,
    ) -> list[Sample]:
        """New shapes and poses of what is in each (left, top, right, bottom) box, or under `mask`."""
        task = Vary(
            boxes=boxes, mask=mask, background=background, strength=strength, full_size=full_size, carry=carry,
            annotations=annotations,
        )  # fmt: skip
        return self.run(task, n, seed)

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
        return self.run(Animate(boxes=boxes, mask=mask, frames=frames, strength=strength), 1, seed)[0]

    def stylize(
        self,
        n: int = 0,
        *,
        text: str | None = None,
        content: str | None = None,
        like: PictureLike | None = None,
        style: Style | str | os.PathLike[str] | None = None,
        mask: PictureLike | None = None,
        strength: float = 1.0,
        stroke_size: float = 1.0,
        keep_colours: bool = False,
    ) -> list[Sample]:
        """The picture restyled, and then `n` variations of it. `Stylize` explains the options, and has more."""
        check_number("n", n, 0, MOST_SAMPLES - 1, whole=True)
        task = Stylize(
            text=text, content=content, like=like, style=style, mask=mask, strength=strength, stroke_size=stroke_size,
            keep_colours=keep_colours,
        )  # fmt: skip
        return self.run(task, n + 1)

    def learn_style(
        self,
        task: Stylize | None = None,
        *,
        text: str | None = None,
        content: str | None = None,
        like: PictureLike | None = None,
    ) -> Style:
        """A style to save, or to put on any sample without further training. A `task` can give further settings."""
        task = task or Stylize(text=text, content=content, like=like)
        mark = self.mark(self.plan(replace(task, strength=1.0)))
        self.learner.device = resolve_device(self.learner.device, self._rank)
        return replace(task.learn(self.learner), mark=mark)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one safetensors file. It contains the picture, so share it only as you would the picture."""
        picture, arrays = pack_picture(self.picture)
        if self.learner.subjects is not None:
            arrays["subjects/asked" if self._search.given else "subjects/found"] = self.learner.subjects
        for part, weights in self.learner.weights.items():
            arrays |= {f"weights/{part}/{name}": values for name, values in weights.items()}
        write_container(
            path,
            "model",
            {"picture": picture, "settings": asdict(self.settings), "mark": signature(self.mark())},
            arrays,
        )


def learn(source: PictureLike, settings: Settings | Preset | None = None, **options: Any) -> Model:
    """A `Model`, with the same options, that has learned all that variations need."""
    return Model(source, settings, **options).learn()


def load(path: str | os.PathLike[str], *, device: str = "auto", keep_metadata: bool = False) -> Model:
    """A model that `Model.save` wrote."""
    if not is_container(path):
        read_container(path, "model")  # names what the file is instead
    return Model(path, device=device, keep_metadata=keep_metadata)


def resolve_device(name: str, rank: int = 0) -> str:
    """The device that a name stands for here."""
    if name == "cpu":
        return name
    from preshape.papers.device import choose_device

    return choose_device(name, rank)


def check_device(name: str) -> None:
    """A wrong name is reported at once. Looking for a GPU can wait until one is needed."""
    if name != "auto":
        resolve_device(name)


def seed_range(n: int, seed: int) -> range:
    check_number("n", n, 1, MOST_SAMPLES, whole=True)
    check_number("seed", seed, 0, LARGEST_SEED, whole=True)
    return range(seed, seed + n)


def _read_model(path: str | os.PathLike[str]) -> tuple[Picture, Settings, dict[str, Weights], np.ndarray | None, bool]:
    """The last two are the subjects, and whether the user gave them."""
    header, arrays = read_container(path, "model")
    weights: dict[str, Weights] = {}
    try:
        for key, values in arrays.items():
            if key.startswith("weights/"):
                part, name = key.removeprefix("weights/").rsplit("/", 1)
                weights.setdefault(part, {})[name] = values
        picture, settings = unpack_picture(header["picture"], arrays), Settings(**header["settings"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the model file is damaged: {error}") from None
    if not method_for(settings).trains and (gone := [part for part in weights if not part.startswith("style-")]):
        warnings.warn(f"{path}: its {', '.join(gone)} are passed over, since no task needs them now", stacklevel=3)
        weights = {part: each for part, each in weights.items() if part not in gone}
    mask = arrays.get("subjects/asked", arrays.get("subjects/found"))
    if mask is not None and (mask.dtype not in (bool, np.uint8) or mask.ndim != 2 or not mask.size):
        raise InputError(f"{path}: the model file is damaged: its subjects are no mask")
    mask = mask * np.uint8(BODY) if mask is not None and mask.dtype == bool else mask
    return picture, settings, weights, mask, "subjects/asked" in arrays
