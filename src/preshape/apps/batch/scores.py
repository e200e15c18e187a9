"""The scores of a folder: each picture's samples, and the table."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from statistics import fmean

from preshape.io.reading import pictures_in
from preshape.metrics import Scores

Row = dict[str, str | float | None]
COLUMNS = ["picture", *(field.name for field in fields(Scores))]
_MEASURES = ("sifid", "lpips", "diversity", "gqi")
_MARK_AND_SEED = re.compile(r"-[0-9a-f]{8}-[0-9]{4,}$")


def samples_by_name(folder: Path, names: Iterable[str]) -> dict[str, list[Path]]:
    """Files named as `generate` names them, or else just as their picture is."""
    samples, known = defaultdict(list), set(names)
    for path in pictures_in(folder):
        name = _MARK_AND_SEED.sub("", path.stem)
        samples[name if name in known else path.stem].append(path)
    return dict(samples)


def rows_of(scores: Mapping[str, Scores]) -> list[Row]:
    """A row for each picture, and last the means. Each mean is over the pictures that have that score."""
    rows: list[Row] = [{"picture": name, **asdict(each)} for name, each in scores.items()]
    mean: Row = dict.fromkeys(COLUMNS) | {"picture": "mean"}
    for measure in _MEASURES:
        values = [value for each in scores.values() if (value := getattr(each, measure)) is not None]
        mean[measure] = fmean(values) if values else None
    return [*rows, mean]


def as_csv(rows: Iterable[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(row | {"picture": _as_text(str(row["picture"]))} for row in rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")  # without the mark, Excel garbles accents


def _as_text(name: str) -> str:
    """A spreadsheet would run =A1.png as a formula, quoted or not. Its suffix keeps 007.png from being a number."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
