"""Options that several commands share. Their docstrings are the help."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter, Token

from preshape.errors import InputError
from preshape.settings import Part, Preset, Settings, check_number

if TYPE_CHECKING:
    from preshape.model import Model
    from preshape.tasks.carrying import Carry


def _whole(_: object, tokens: Sequence[Token]) -> int:
    """Cyclopts would round 2.6."""
    try:
        return int(tokens[0].value)
    except ValueError:
        raise ValueError("it must be a whole number") from None


WHOLE = Parameter(converter=_whole)
Whole = Annotated[int, WHOLE]
MaybeWhole = Annotated[int | None, WHOLE]
Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
Count = Annotated[int, WHOLE, Parameter(name="-n", help="How many samples.")]
Source = Annotated[Path, Parameter(help="A picture, a model file, or a folder of them.")]
Paths = Annotated[tuple[Path, ...], Parameter(negative=(), show_default=False)]
OUT = Parameter(name=("--out", "-o"))
OUTPUT = Group("Output", sort_key=1)
PAPERS = Group("The papers' networks", sort_key=9)
FullSize = Annotated[
    Flag,
    Parameter(group=PAPERS, help="Draw what the paper preset painted again, with the picture's own size and detail."),
]


@Parameter(name="*", group=PAPERS)
@dataclass(frozen=True, kw_only=True)
class Networks:
    """They apply to whatever is trained, and the default trains nothing.

    Parameters
    ----------
    carry_detail
        Without it, FRPSS's generators paint every pixel of the default's layout, at the working size.
    steps
        Training steps at each scale.
    channels
        Width of the networks.
    latent
        Channels of the Patch-VAE's latent.
    alpha
        Columns in each Pre-Shape group (paper preset).
    q
        Groups that FAGS interpolates for each sample (paper preset).
    without
        Parts to switch off, for an ablation.
    device
        auto, cpu, cuda, cuda:N or mps.
    cache
        Keep trained weights, so that the next command on this picture need not train.
    """

    carry_detail: Annotated[bool | None, Parameter(negative="--no-carry-detail")] = None
    steps: MaybeWhole = None
    channels: MaybeWhole = None
    latent: MaybeWhole = None
    alpha: MaybeWhole = None
    q: MaybeWhole = None
    without: Annotated[tuple[Part, ...] | None, Parameter(negative=())] = None
    device: str = "auto"
    cache: bool = True


@Parameter(name="*", group=Group("The picture", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class Opening:
    """How the picture is taken.

    Parameters
    ----------
    preset
        default rearranges the picture's pixels; draft does so with no network; paper trains the papers' networks.
    subjects
        The people, animals and things to keep whole: auto, none or a mask. By default auto, or none in a draft.
    subject_weights
        A local file of DETR's or DINOv2's weights, in place of the download. Repeat it for both.
    working_size
        The long side at which the picture is studied. It comes from the picture; raise it if small things get cut.
    keep_metadata
        Keep the picture's date, author and copyright. Its location is never kept.
    """

    preset: Preset | None = None
    subjects: str | None = None
    subject_weights: Paths = ()
    working_size: MaybeWhole = None
    keep_metadata: Flag = False
    networks: Networks = field(default_factory=Networks)

    @property
    def settings(self) -> Settings | None:
        """None if no option was given, so that a model file keeps its own."""
        options = vars(self) | vars(self.networks)
        chosen = {name: options[name] for name in Settings.__dataclass_fields__ if options[name] is not None}
        return Settings(**chosen) if chosen else None

    @property
    def model_options(self) -> dict[str, Any]:
        subjects = self.subjects if self.subjects is None or self.subjects in ("auto", "none") else Path(self.subjects)
        chosen = {"subjects": subjects, "subject_weights": self.subject_weights, "keep_metadata": self.keep_metadata}
        return chosen | {"cache": self.networks.cache}

    def inputs(self, source: Path) -> list[Path]:
        return [source, *([Path(self.subjects)] if self.subjects else []), *self.subject_weights]

    def model(self, source: Path, progress: Callable[[str, float], None] | None = None) -> Model:
        from preshape.model import Model

        return Model(source, self.settings, device=self.networks.device, progress=progress, **self.model_options)


@Parameter(name="*", group=Group("A folder of pictures", sort_key=5))
@dataclass(frozen=True, kw_only=True)
class Sharing:
    """Who shares the work, when the source is a folder.

    Parameters
    ----------
    jobs
        How many pictures at once, each in a process of its own. By default one for each core up to 4.
    scheduler
        The address of a Dask scheduler whose workers do the work, such as tcp://head:8786.
    """

    jobs: MaybeWhole = None
    scheduler: str | None = None

    def check(self, source: Path) -> None:
        given = " and ".join(f"--{name}" for name, value in vars(self).items() if value is not None)
        if given and source.is_file():
            raise InputError(f"{source}: is one picture, and only a folder of them is shared out by {given}")
        if self.jobs is not None:
            check_number("jobs", self.jobs, 1, 1024, whole=True)
            if self.scheduler is not None:
                raise InputError("give --jobs for this machine or --scheduler for a cluster, not both")


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Writing:
    """What is written.

    Parameters
    ----------
    out
        The folder for the samples.
    seed
        The first seed. Each seed gives another sample.
    format
        png, tiff, jpeg, webp or avif. By default PNG, or TIFF where PNG would lose anything.
    sheet
        Also write a contact sheet of the source and the samples to this file.
    force
        Let a sheet or a style replace another file of its name. Samples and inputs are never replaced.
    """

    out: Annotated[Path, OUT] = Path("out")
    seed: Whole = 0
    format: str | None = None
    sheet: Path | None = None
    force: Flag = False
    sharing: Sharing = field(default_factory=Sharing)


@Parameter(name="*", group=Group("Maps that follow", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Carried:
    """Maps to rearrange with the picture.

    Parameters
    ----------
    carry
        A map of the picture's size, written for each sample under OUT/<map name>/. Repeat it for more.
        Beside a folder of pictures, give a folder of maps with the same names.
    carry_labels
        The same, for a map whose values must stay exact.
    carry_instances
        The same, for numbered things: one that appears again gets a new number.
    carry_values
        The same, for a continuous map such as a height.
    carry_heights
        The same, for a height map whose valleys the cuts should follow.
    carry_normals
        The same, for a normal map. Its vectors keep their length, and turn with their piece.
    """

    carry: Paths = ()
    carry_labels: Paths = ()
    carry_instances: Paths = ()
    carry_values: Paths = ()
    carry_heights: Paths = ()
    carry_normals: Paths = ()

    def maps(self) -> tuple[Carry, ...]:
        from preshape.tasks.carrying import Carry

        return (
            *(Carry(path) for path in self.carry),
            *(Carry(path, "labels") for path in self.carry_labels),
            *(Carry(path, "instances") for path in self.carry_instances),
            *(Carry(path, "values") for path in self.carry_values),
            *(Carry(path, "heights") for path in self.carry_heights),
            *(Carry(path, "normals") for path in self.carry_normals),
        )


# The defaults of the options, for the commands' signatures.
OPENING, WRITING, SHARING, CARRIED = Opening(), Writing(), Sharing(), Carried()
