"""What every command that makes samples does with its task."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from preshape.apps.cli.console import previews, progress_bar, say
from preshape.apps.cli.options import Opening, Sharing, Writing
from preshape.errors import InputError

if TYPE_CHECKING:
    from preshape.apps.batch.client import Jobs
    from preshape.apps.batch.dispatch import Outcome, Workers
    from preshape.apps.batch.sources import SourceFile
    from preshape.output import Output
    from preshape.tasks.task import Sample, Task

ON_A_SHEET, CELL, TILES_CELL = 63, 320, 768


def write_samples(source: Path, task: Task[Sample], n: int, writing: Writing, opening: Opening) -> int:
    """`source` is a picture, a model file, or a folder of either. Returns the exit status."""
    writing.sharing.check(source)
    return (_write_for_folder if source.is_dir() else _write_for_picture)(source, task, n, writing, opening)


def _write_for_picture(source: Path, task: Task[Sample], n: int, writing: Writing, opening: Opening) -> int:
    from preshape.apps.batch.pairing import files_of
    from preshape.output import Output

    with progress_bar() as progress:
        output = Output(opening.model(source, progress), task, writing.format)
        return write_output(output, n, writing, [*opening.inputs(source), *files_of(task)])


def write_output(output: Output, n: int, writing: Writing, inputs: list[Path]) -> int:
    """One picture's samples and their sheet, on which a tile is shown repeated."""
    from preshape.io.destination import needs_writing, signature
    from preshape.io.reading import read_picture
    from preshape.io.sheet import contact_sheet, repeated
    from preshape.model import seed_range

    seeds, sheet, model, wrap = seed_range(n, writing.seed), writing.sheet, output.model, output.plan.wrap
    shown = [writing.out / output.names(seed)[-1] for seed in seeds[:ON_A_SHEET]]
    mark, inputs = f"sheet {output.mark} {seeds.start} to {seeds.stop}.", [*inputs, *shown]
    if sheet and needs_writing(sheet, mark, inputs, writing.force):
        contact_sheet([model.picture]).suffix(sheet.suffix)
    for note in output.plan.notes:
        say(f"Note: {note}.")
    with previews(model):
        made = output.write(writing.out, seeds)
    if sheet and needs_writing(sheet, mark, inputs, writing.force):
        cell = TILES_CELL if any(wrap) else CELL
        page = contact_sheet(
            chain([model.picture], (repeated(read_picture(each), wrap, cell) for each in shown)), cell=cell
        )
        page.with_metadata(credits={"Software": signature(mark)}).save(sheet)
    there = f"; {n - len(made)} already there" if len(made) < n else ""
    say(f"Made {len(made)} of {n} in {writing.out}{there}. For more, add --seed {seeds.stop}.")
    return 0


def _write_for_folder(folder: Path, task: Task[Sample], n: int, writing: Writing, opening: Opening) -> int:
    from preshape.apps.batch.client import open_model, sampling
    from preshape.apps.batch.pairing import task_for
    from preshape.model import seed_range
    from preshape.output import Output

    seeds, out, said = seed_range(n, writing.seed), writing.out, set[str]()
    if writing.sheet:
        raise InputError(f"{folder}: is a folder, and --sheet shows the samples of one picture")
    if out.resolve() == folder.resolve():
        raise InputError(f"{out}: holds the pictures, and a rerun would take samples for more; choose another --out")

    def jobs_for(source: SourceFile, workers: Workers) -> Jobs:
        model, paired = open_model(source, opening.settings, **opening.model_options), task_for(task, source.path)
        output = Output(model, paired, writing.format, workers.device)
        for note in output.plan.notes:
            if note not in said:
                said.add(note)
                say(f"Note: {note}.")
        if output.plan.annotations:
            annotated[output.plan.annotations.format] = output
        return (yield from sampling(output, paired, seeds, out))

    annotated: dict[str, Output] = {}
    status = run_folder(folder, out, jobs_for, writing.sharing, opening)
    for output in annotated.values():
        output.finish(out)
    return status


def run_folder(
    folder: Path, out: Path, jobs_for: Callable[[SourceFile, Workers], Jobs], sharing: Sharing, opening: Opening
) -> int:
    """Do each picture's jobs, with a line for each that was not finished before. Returns the exit status."""
    from preshape.apps.batch.dispatch import dispatch
    from preshape.apps.batch.sources import sources_in
    from preshape.io.atomic import ensure_writable

    sources, tally = sources_in(folder), Counter[str]()
    ensure_writable(out)
    with _workers(sharing, opening, len(sources)) as workers, progress_bar() as progress:
        progress("Pictures", 0)
        outcomes = dispatch(sources, lambda source: jobs_for(source, workers), workers)
        for count, outcome in enumerate(_unless_all_fail_alike(outcomes), 1):
            tally["failed" if outcome.error else "done" if outcome.worked else "already there"] += 1
            if outcome.error:
                say(f"Error: {outcome.source.path}: {outcome.error}")
            elif outcome.worked:
                say(f"{count}/{len(sources)} {outcome.source.path.name}")
            progress("Pictures", count / len(sources))
    say(f"Pictures: {', '.join(f'{count} {state}' for state, count in sorted(tally.items()))}. Results are in {out}.")
    return 1 if tally["failed"] else 0


def _workers(sharing: Sharing, opening: Opening, pictures: int) -> AbstractContextManager[Workers]:
    device, settings = opening.networks.device, opening.settings
    if sharing.scheduler is None:
        from preshape.apps.batch.local import local_workers

        return local_workers(sharing.jobs, pictures, settings, device, opening.networks.cache)
    from preshape.apps.batch.cluster import cluster_workers

    return cluster_workers(sharing.scheduler, device)


def _unless_all_fail_alike(outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
    """A bad option fails every picture, and deserves one line."""
    held: list[Outcome] = []
    for outcome in outcomes:
        held.append(outcome)
        if not outcome.error or outcome.error != held[0].error:
            return chain(held, outcomes)
    if len(held) > 1:
        raise InputError(f"all {len(held)} pictures failed: {held[0].error}")
    return iter(held)
