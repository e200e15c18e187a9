"""Options that several commands share. Their docstrings are the help."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from preshape.errors import InputError
from preshape.settings import Settings, check_number

if TYPE_CHECKING:
    from preshape.tasks.carrying import Carry

Folder = Annotated[Path, Parameter(name=("--out", "-o"))]
Count = Annotated[int, Parameter(name="-n")]
Paths = Annotated[tuple[Path, ...], Parameter(negative=(), show_default=False)]
Learning = Annotated[Settings | None, Parameter(name="*", group=Group("Learning", sort_key=3), negative_iterable=())]


@Parameter(name="*", group=Group("Running", sort_key=4))
@dataclass(frozen=True, kw_only=True)
class Running:
    """Where the work is done.

    Parameters
    ----------
    device
        auto, cpu, cuda, cuda:N or mps.
    cache
        Keep learned weights, so that the next command on this picture starts at once.
    """

    device: str = "auto"
    cache: bool = True


@Parameter(name="*", group=Group("A folder of pictures", sort_key=5))
@dataclass(frozen=True, kw_only=True)
class Sharing:
    """Who shares the work, when the source is a folder.

    Parameters
    ----------
    jobs
        How many pictures at once, each in a process of its own. By default one for each GPU, or for each core up to 4.
    scheduler
        The address of a Dask scheduler whose workers do the work, such as tcp://head:8786.
    """

    jobs: int | None = None
    scheduler: str | None = None

    def check(self, source: Path) -> None:
        given = " and ".join(f"--{name}" for name, value in vars(self).items() if value is not None)
        if given and source.is_file():
            raise InputError(f"{source}: is one picture, and only a folder of them is shared out by {given}")
        if self.jobs is not None:
            check_number("jobs", self.jobs, 1, 1024, whole=True)
            if self.scheduler is not None:
                raise InputError("give --jobs for this machine or --scheduler for a cluster, not both")


@Parameter(name="*", group=Group("Output", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Output:
    """What is written.

    Parameters
    ----------
    out
        The folder for the samples.
    seed
        The first seed. A seed always gives the same sample.
    format
        png, tiff, jpeg, webp or avif. By default PNG, or TIFF where PNG cannot hold the picture.
    sheet
        Also write a contact sheet of the source and the samples to this file.
    """

    out: Folder = Path("out")
    seed: int = 0
    format: str | None = None
    sheet: Path | None = None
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
    """

    carry: Paths = ()
    carry_labels: Paths = ()
    carry_instances: Paths = ()
    carry_values: Paths = ()

    def maps(self) -> "tuple[Carry, ...]":
        from preshape.tasks.carrying import Carry

        return (
            *(Carry(path) for path in self.carry),
            *(Carry(path, "labels") for path in self.carry_labels),
            *(Carry(path, "instances") for path in self.carry_instances),
            *(Carry(path, "values") for path in self.carry_values),
        )
