"""The command that restyles a picture, and the options that put a style on other commands' samples."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from preshape.apps.cli.console import previews, progress_bar, say
from preshape.apps.cli.options import OPENING, PAPERS, WHOLE, WRITING, Flag, Opening, Source, Writing
from preshape.apps.cli.sampling import write_samples
from preshape.errors import InputError
from preshape.settings import MOST_SAMPLES, SOURCE_PROMPT, LossWeights, check_number

if TYPE_CHECKING:
    from preshape.tasks.task import Sample, Task


@Parameter(name="*", group=Group("Style", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Styling:
    """A learned style to put on the samples.

    Parameters
    ----------
    style
        A file from `stylize --save-style`.
    strength
        How much of the style, from 0 to 2.
    """

    style: Path | None = None
    strength: float = 1.0

    def around(self, task: Task[Sample]) -> Task[Sample]:
        from preshape.tasks.stylize import with_style

        return with_style(task, self.style, self.strength)


@Parameter(name="*", group=PAPERS)
@dataclass(frozen=True, kw_only=True)
class Guiding:
    """How a style is learned.

    Parameters
    ----------
    source_prompt
        What the picture is now. The change runs from this to the prompt.
    global_weight
        Weight of the whole picture's loss.
    patch_weight
        Weight of the windows' loss.
    tv_weight
        Weight of total variation, which smooths.
    steps
        Training steps for the style.
    clip_weights
        A local file of CLIP ViT-B/32's weights, in open_clip's form.
    vgg_weights
        A local file of VGG16's weights, in torchvision's form, for --like.
    """

    source_prompt: str = SOURCE_PROMPT
    global_weight: float = LossWeights.whole
    patch_weight: float = LossWeights.patch
    tv_weight: float = LossWeights.variation
    steps: Annotated[int | None, WHOLE, Parameter(name="--style-steps")] = None
    clip_weights: Path | None = None
    vgg_weights: Path | None = None


STYLING, GUIDING = Styling(), Guiding()


def stylize(
    source: Source,
    /,
    *,
    text: str | None = None,
    content: str | None = None,
    like: Path | None = None,
    style: Path | None = None,
    mask: Path | None = None,
    strength: float = 1.0,
    stroke_size: float = 1.0,
    keep_colours: Flag = False,
    n: Annotated[int, WHOLE, Parameter(name="-n")] = 0,
    save_style: Path | None = None,
    writing: Writing = WRITING,
    guiding: Guiding = GUIDING,
    opening: Opening = OPENING,
) -> int:
    """Restyle a picture by words or by another picture.

    Parameters
    ----------
    text
        A style in words, such as "Van Gogh style". The scene stays.
    content
        Something that should form, such as "Oasis". The scene may change.
    like
        A picture whose style to take.
    style
        A file from --save-style. It needs no training.
    mask
        Change only this region: white on black, or strokes on transparency.
    strength
        How much of the change, from 0 to 2.
    stroke_size
        With --like: the size of the strokes, from 0.25 to 4.
    keep_colours
        With --like: keep the photo's colours.
    n
        How many variations, beside the picture itself. With --seed, only variations are made.
    save_style
        Keep the style in this file, for --style.
    """
    from preshape.apps.batch.pairing import files_of
    from preshape.io.destination import needs_writing
    from preshape.output import Output
    from preshape.tasks.stylize import Stylize

    check_number("n", n, 0, MOST_SAMPLES - 1, whole=True)
    task = Stylize(text=text, content=content, like=like, style=style, mask=mask, strength=strength, **asdict(guiding))
    task = replace(task, stroke_size=stroke_size, keep_colours=keep_colours)
    if save_style:
        if source.is_dir():
            raise InputError(f"{source}: is a folder, and --save-style keeps the style of one picture")
        with progress_bar() as progress:
            model = opening.model(source, progress)
            Output(model, task, writing.format).missing(writing.out, [])  # whatever is wrong, say so before training
            mark = Output(model, replace(task, strength=1.0)).mark
            wanted = needs_writing(save_style, mark, [*opening.inputs(source), *files_of(task)], writing.force)
            if wanted:
                with previews(model):
                    (learned := model.learn_style(task)).save(save_style)
                if learned.holds_painting:
                    say(f"Note: {save_style} contains the painting, so share it only as you would the painting.")
        say(f"{'Saved' if wanted else 'Already saved:'} {save_style}.")
        task = Stylize(style=save_style, mask=mask, strength=strength)
    return write_samples(source, task, max(n, 1) if writing.seed else n + 1, writing, opening)
