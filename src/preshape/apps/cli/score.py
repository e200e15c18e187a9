"""The command that scores samples."""

import json as json_text
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from preshape.apps.cli.console import printable, progress_bar, say
from preshape.apps.cli.options import Flag
from preshape.errors import InputError

if TYPE_CHECKING:
    from preshape.apps.batch.scores import Row
    from preshape.metrics import Scores


def score(
    source: Path,
    samples: Path,
    /,
    *,
    json: Flag = False,
    csv: Path | None = None,
    force: Flag = False,
    lpips_weights: Path | None = None,
    device: str = "auto",
) -> int:
    """Score samples against their source: SIFID, LPIPS, diversity and GQI.

    Parameters
    ----------
    source
        The picture, or a folder of them.
    samples
        A sample, or a folder of them. They pair up with a folder of pictures by name.
    json
        Print one JSON object.
    csv
        Also write the table to this .csv file.
    force
        Let the table replace another file of its name.
    lpips_weights
        A local file of AlexNet's weights.
    device
        auto, cpu, cuda, cuda:N or mps.
    """
    from preshape import metrics
    from preshape.apps.batch.scores import as_csv, rows_of
    from preshape.io.atomic import ensure_writable, write_atomically
    from preshape.io.destination import needs_writing
    from preshape.model import check_device

    check_device(device)
    measure = partial(metrics.score, lpips_weights=lpips_weights, device=device)
    if csv:
        if csv.suffix.lower() != ".csv":
            raise InputError(f"{csv}: the table's name must end in .csv, so that it overwrites no other kind of file")
        ensure_writable(csv.parent)
    if source.is_dir():
        scores, failures = _score_folder(source, samples, measure)
        rows = rows_of(scores)
        print(json_text.dumps({"pictures": rows[:-1], "mean": rows[-1]}) if json else _table(rows))
    else:
        one, failures = measure(source, samples), 0
        rows, values = rows_of({source.name: one})[:-1], asdict(one)
        print(json_text.dumps(values) if json else "\n".join(f"{name:15}{value}" for name, value in values.items()))
    if csv and not (csv.is_file() and csv.read_bytes() == as_csv(rows)):
        needs_writing(csv, "table", [source, samples], force)
        write_atomically(csv, as_csv(rows))
    return 1 if failures else 0


def _score_folder(folder: Path, samples: Path, measure: Callable[..., Scores]) -> tuple[dict[str, Scores], int]:
    """The scores by file name, and how many pictures have none."""
    from preshape.apps.batch.scores import samples_by_name
    from preshape.apps.batch.sources import sources_in

    sources, scores = sources_in(folder), {}
    found = samples_by_name(samples, (each.name for each in sources))
    if not any(each.name in found for each in sources):
        raise InputError(f"{samples}: no file here is named after a picture in {folder}")
    with progress_bar() as progress:
        for count, (path, name) in enumerate(sources):
            progress("Scoring", count / len(sources))
            try:
                if name not in found:
                    raise InputError(f"{path}: has no samples in {samples}")
                scores[path.name] = measure(path, found[name])
            except InputError as error:
                say(f"Error: {error}")
    if not scores:
        raise InputError(f"{folder}: no picture could be scored")
    return scores, len(sources) - len(scores)


def _table(rows: list[Row]) -> str:
    def cell(value: object) -> str:
        return "-" if value is None else f"{value:.4f}" if isinstance(value, float) else printable(str(value))

    lines = [list(rows[0]), *([cell(value) for value in row.values()] for row in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, rest, widths, strict=True)]) for name, *rest in lines
    )
