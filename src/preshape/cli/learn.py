"""The command that saves a model."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from preshape.cli.console import progress_bar, say
from preshape.cli.options import Learning, Running
from preshape.errors import InputError


def learn(
    source: Path,
    /,
    *,
    out: Annotated[Path | None, Parameter(name=("--out", "-o"))] = None,
    settings: Learning = None,
    running: Running | None = None,
) -> int:
    """Learn a picture, and save a model file that can stand for it.

    Parameters
    ----------
    source
        A picture.
    out
        The model file. By default the picture's name with .safetensors, in this folder.
    """
    from preshape import model
    from preshape.files.atomic import ensure_writable
    from preshape.files.container import read_header

    running, out = running or Running(), out or Path(f"{source.stem}.safetensors")
    if out.is_dir():
        out /= f"{source.stem}.safetensors"
    if out.exists():
        try:
            read_header(out, "model")
        except InputError:
            raise InputError(f"{out}: is there already and is not a model, so it is left alone") from None
    ensure_writable(out.parent)
    with progress_bar() as progress:
        model.learn(source, settings, device=running.device, cache=running.cache, progress=progress).save(out)
    say(f"Saved {out}. It contains the picture, so share it only as you would the picture.")
    return 0
