"""The command that saves a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from preshape.apps.cli.console import progress_bar, say
from preshape.apps.cli.options import OPENING, OUT, SHARING, Flag, Opening, Sharing
from preshape.apps.cli.sampling import run_folder
from preshape.errors import InputError

if TYPE_CHECKING:
    from preshape.apps.batch.client import Jobs
    from preshape.apps.batch.sources import SourceFile


def learn(
    source: Path,
    /,
    *,
    out: Annotated[Path | None, OUT] = None,
    force: Flag = False,
    opening: Opening = OPENING,
    sharing: Sharing = SHARING,
) -> int:
    """Learn a picture, and save a model file that can stand for it.

    Parameters
    ----------
    source
        A picture, or a folder of them.
    out
        The model file. By default the picture's name with .safetensors, in this folder.
        For a folder of pictures, the folder for their models.
    force
        Replace another file of that name.
    """
    from preshape.apps.batch.client import learning, model_path, open_model
    from preshape.apps.batch.sources import MODEL_SUFFIX

    out = out or Path()
    sharing.check(source)
    if source.is_dir():
        if out.suffix == MODEL_SUFFIX:
            raise InputError(f"{out}: each picture in {source} gets a model of its own, so --out must be a folder")

        def jobs_for(each: SourceFile, _: object) -> Jobs:
            model = open_model(each, opening.settings, **opening.model_options)
            path, wanted = model_path(model, opening.inputs(each.path), out, each.name, force)
            return wanted and (yield from learning(model, path))

        say("Each model contains its picture, so share it only as you would the picture.")
        return run_folder(source, out, jobs_for, sharing, opening)
    with progress_bar() as progress:
        model = opening.model(source, progress)
        path, wanted = model_path(model, opening.inputs(source), out, source.stem if out.is_dir() else None, force)
        if wanted:
            model.learn().save(path)
    saved = "Saved" if wanted else "Already saved:"
    say(f"{saved} {path}. It contains the picture, so share it only as you would the picture.")
    return 0
