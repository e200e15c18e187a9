"""The command that saves a model."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from preshape.cli.console import progress_bar, say
from preshape.cli.options import Learning, Running, Sharing
from preshape.cli.sampling import run_folder
from preshape.errors import InputError


def learn(
    source: Path,
    /,
    *,
    out: Annotated[Path | None, Parameter(name=("--out", "-o"))] = None,
    settings: Learning = None,
    running: Running | None = None,
    sharing: Sharing | None = None,
) -> int:
    """Learn a picture, and save a model file that can stand for it.

    Parameters
    ----------
    source
        A picture, or a folder of them.
    out
        The model file. By default the picture's name with .safetensors, in this folder.
        For a folder of pictures, the folder for their models.
    """
    from preshape import model
    from preshape.batch.errands import check_room_for_model, learning
    from preshape.batch.sources import MODEL_SUFFIX
    from preshape.files.atomic import ensure_writable

    running, sharing, out = running or Running(), sharing or Sharing(), out or Path()
    sharing.check(source)
    if source.is_dir():
        if out.suffix == MODEL_SUFFIX:
            raise InputError(f"{out}: each picture in {source} gets a model of its own, so --out must be a folder")
        say("Each model contains its picture, so share it only as you would the picture.")
        return run_folder(source, out, lambda each: learning(each, settings, out), sharing, running)
    if out.is_dir():
        out /= f"{source.stem}{MODEL_SUFFIX}"
    check_room_for_model(out)
    ensure_writable(out.parent)
    with progress_bar() as progress:
        model.learn(source, settings, device=running.device, cache=running.cache, progress=progress).save(out)
    say(f"Saved {out}. It contains the picture, so share it only as you would the picture.")
    return 0
