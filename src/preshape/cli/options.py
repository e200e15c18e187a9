"""Options that several commands share. Their docstrings are the help."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from preshape.settings import Settings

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


@Parameter(name="*", group=Group("Maps that follow", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Carried:
    """Maps to rearrange with the picture.

    Parameters
    ----------
    carry
        A map of the picture's size, written for each sample under OUT/<map name>/. Repeat it for more.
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
