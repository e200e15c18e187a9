"""What every command that makes samples does with its task."""

from pathlib import Path
from typing import TYPE_CHECKING

from preshape.cli.console import progress_bar, say
from preshape.cli.options import Output, Running
from preshape.errors import InputError
from preshape.settings import Settings

if TYPE_CHECKING:
    from preshape.tasks.task import Task

ON_A_SHEET = 63


def write_samples(
    source: Path, task: "Task", n: int, output: Output | None, settings: Settings | None, running: Running | None
) -> int:
    """Returns the exit status."""
    from preshape.files.atomic import ensure_writable
    from preshape.files.reading import read_picture
    from preshape.files.sheet import contact_sheet
    from preshape.files.writing import suffix_for
    from preshape.model import Model, seed_range
    from preshape.output import Order

    output, running = output or Output(), running or Running()
    seeds = seed_range(n, output.seed)
    with progress_bar() as progress:
        model = Model(source, settings, device=running.device, cache=running.cache, progress=progress)
        order = Order(model, task, output.format)
        if output.sheet:
            if output.sheet.exists() and output.sheet.samefile(source):
                raise InputError(f"{output.sheet}: the sheet would overwrite the source")
            suffix_for(contact_sheet([model.picture]), output.sheet.suffix.lstrip("."))
            ensure_writable(output.sheet.parent)
        if not model.settings.carry_detail:
            say("Note: with these settings every pixel is painted, at the working size and not the source's.")
        made = order.write(output.out, seeds)
    if output.sheet:
        paths = [output.out / order.names(seed)[-1] for seed in seeds[:ON_A_SHEET]]
        contact_sheet(map(read_picture, [model.picture, *paths])).save(output.sheet)
    there = f"; {n - len(made)} already there" if len(made) < n else ""
    say(f"Made {len(made)} of {n} in {output.out}{there}. For more, add --seed {seeds.stop}.")
    return 0
