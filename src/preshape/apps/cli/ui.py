"""The command that serves the web page."""

import threading
import webbrowser
from importlib.util import find_spec
from pathlib import Path

from preshape.apps.cli.console import say
from preshape.apps.cli.options import OPENING, MaybeWhole, Opening, Whole
from preshape.errors import MissingExtraError
from preshape.settings import check_number


def ui(
    *,
    port: Whole = 7860,
    browser: bool = True,
    style_steps: MaybeWhole = None,
    clip_weights: Path | None = None,
    vgg_weights: Path | None = None,
    opening: Opening = OPENING,
) -> None:
    """Do every task on a web page that only this computer can reach.

    Parameters
    ----------
    port
        The port on 127.0.0.1, or 0 for any that is free.
    browser
        Open the page in the browser.
    style_steps
        Training steps for a style.
    clip_weights
        A local file of CLIP ViT-B/32's weights, in open_clip's form.
    vgg_weights
        A local file of VGG16's weights, in torchvision's form.
    """
    check_number("port", port, 0, 65535, whole=True)
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise MissingExtraError("the page needs the `ui` extra: pip install '.[ui]' in a clone")
    from preshape.apps.ui.server import serve
    from preshape.apps.ui.source import Setup
    from preshape.model import check_device

    def ready(address: str) -> None:
        say(f"The page is at {address} - press Ctrl+C here to stop it, after downloading what you want to keep.")
        if browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    device = opening.networks.device
    style_options = {"steps": style_steps, "clip_weights": clip_weights, "vgg_weights": vgg_weights}
    check_device(device)
    opened = opening.networks.cache, opening.keep_metadata, opening.subject_weights
    serve(port, Setup(opening.settings, device, *opened, style_options), ready)
