"""What every command that makes samples does with its task."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from preshape.cli.console import progress_bar, say
from preshape.cli.options import Output, Running, Sharing
from preshape.errors import InputError
from preshape.settings import Settings

if TYPE_CHECKING:
    from preshape.batch.dispatch import Outcome, Workers
    from preshape.batch.errands import Errand
    from preshape.batch.sources import Source
    from preshape.tasks.task import Task

ON_A_SHEET = 63
PAINTED = (
    "Note: with these settings the generators paint every pixel at the working size, so the source's detail is lost."
)


def write_samples(
    source: Path, task: "Task", n: int, output: Output | None, settings: Settings | None, running: Running | None
) -> int:
    """`source` is a picture, a model file, or a folder of either. Returns the exit status."""
    output, running = output or Output(), running or Running()
    output.sharing.check(source)
    write = _write_for_folder if source.is_dir() else _write_for_picture
    return write(source, task, n, output, settings, running)


def _write_for_picture(
    source: Path, task: "Task", n: int, output: Output, settings: Settings | None, running: Running
) -> int:
    from preshape.files.atomic import ensure_writable
    from preshape.files.reading import read_picture
    from preshape.files.sheet import contact_sheet
    from preshape.files.writing import suffix_for
    from preshape.model import Model, seed_range
    from preshape.output import Order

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
            say(PAINTED)
        made = order.write(output.out, seeds)
    if output.sheet:
        paths = [output.out / order.names(seed)[-1] for seed in seeds[:ON_A_SHEET]]
        contact_sheet(chain([model.picture], map(read_picture, paths))).save(output.sheet)
    there = f"; {n - len(made)} already there" if len(made) < n else ""
    say(f"Made {len(made)} of {n} in {output.out}{there}. For more, add --seed {seeds.stop}.")
    return 0


def _write_for_folder(
    folder: Path, task: "Task", n: int, output: Output, settings: Settings | None, running: Running
) -> int:
    from preshape.batch.errands import sampling
    from preshape.batch.pairing import Pairing
    from preshape.model import seed_range

    seeds, pairing, out = seed_range(n, output.seed), Pairing(task), output.out
    if output.sheet:
        raise InputError(f"{folder}: is a folder, and --sheet shows the samples of one picture")
    if out.resolve() == folder.resolve():
        raise InputError(f"{out}: holds the pictures, and a rerun would take samples for more; choose another --out")
    if settings and not settings.carry_detail:
        say(PAINTED)
    return run_folder(
        folder, out, lambda each: sampling(each, settings, pairing, seeds, out, output.format), output.sharing, running
    )


def run_folder(
    folder: Path, out: Path, errand_for: "Callable[[Source], Errand]", sharing: Sharing, running: Running
) -> int:
    """Do each picture's errand, with a line for each that was not finished before. Returns the exit status."""
    from preshape.batch.dispatch import dispatch
    from preshape.batch.sources import sources_in
    from preshape.files.atomic import ensure_writable

    sources, tally = sources_in(folder), Counter[str]()
    ensure_writable(out)
    with _workers(sharing, running, len(sources)) as workers, progress_bar() as progress:
        progress("Pictures", 0)
        for count, outcome in enumerate(_unless_all_fail_alike(dispatch(sources, errand_for, workers)), 1):
            tally["failed" if outcome.error else "done" if outcome.worked else "already there"] += 1
            if outcome.error:
                say(f"Error: {outcome.source.path}: {outcome.error}")
            elif outcome.worked:
                say(f"{count}/{len(sources)} {outcome.source.path.name}")
            progress("Pictures", count / len(sources))
    say(f"Pictures: {', '.join(f'{count} {state}' for state, count in sorted(tally.items()))}. Results are in {out}.")
    return 1 if tally["failed"] else 0


def _workers(sharing: Sharing, running: Running, pictures: int) -> "AbstractContextManager[Workers]":
    if sharing.scheduler is None:
        from preshape.batch.local import local_workers

        return local_workers(sharing.jobs, pictures, running.device, running.cache)
    from preshape.batch.cluster import cluster_workers

    return cluster_workers(sharing.scheduler, running.device)


def _unless_all_fail_alike(outcomes: "Iterator[Outcome]") -> "Iterator[Outcome]":
    """A bad option fails every picture, and deserves one line."""
    held: list[Outcome] = []
    for outcome in outcomes:
        held.append(outcome)
        if not outcome.error or outcome.error != held[0].error:
            return chain(held, outcomes)
    if len(held) > 1:
        raise InputError(f"all {len(held)} pictures failed: {held[0].error}")
    return iter(held)
