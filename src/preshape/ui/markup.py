"""The parts of the page that change, as HTML. All outside text goes through `_text`."""

import html
import re

from preshape.ui.album import Album, Result
from preshape.ui.desk import ALL_RESULTS, MODEL_FILE, Desk
from preshape.ui.shelf import PREVIEW_SIDE
from preshape.ui.work import Work

NOTHING_YET = '<p class="empty">Your new pictures will appear here.</p>'
_STAGES = {
    "Starting": "Getting ready",
    "Patch-VAE": "Studying your picture",
    "Drafts": "Making quick drafts",
    "Patch-GAN": "Learning to hide the joins",
    "Samples": "Making pictures",
    "Region": "Learning how it can change",
    "Style": "Learning the style",
    "Frames": "Making the frames",
}
_TEMPLATE_SIGNS = str.maketrans({sign: f"&#{ord(sign)};" for sign in "{}$`@"})  # Gradio's HTML is a template


def easel(preview: str, name: str, size: tuple[int, int]) -> str:
    """The picture under two layers to draw on, and their tools."""
    width, height = size
    scale = PREVIEW_SIDE / max(width, height)
    canvas = f'width="{max(1, round(width * scale))}" height="{max(1, round(height * scale))}"'
    return f"""
        <div class="easel" style="--aspect: {width / height:.4f}"><img src="{_text(preview)}" alt="Your picture">
        <canvas class="marks" {canvas}></canvas><canvas class="sketch" {canvas}></canvas></div>
        <p class="caption">{_text(name)}, {width} &times; {height}</p>
        <div class="tools">
        <label>Brush <input name="width" type="range" min="10" max="250" value="80"></label>
        <label class="colour">Colour <input name="colour" type="color" value="#3d7a3a"></label>
        <label class="colour"><input name="pick" type="checkbox"> Pick</label>
        <label><input name="erase" type="checkbox"> Erase</label>
        <button name="clear" type="button">Clear</button></div>"""


def status(work: Work | None, error: str | None, notes: list[str]) -> str:
    parts = [f'<p class="note">{_text(note)}</p>' for note in notes]
    if error:
        parts.append(f'<p class="error" role="alert">That did not work: {_text(error)}.</p>')
    if work and work.running:
        doing = "Stopping" if work.stopped else _STAGES.get(re.split("[ ,]", work.stage)[0], work.stage)
        share = f'value="{work.share:.3f}"' if 0 < work.share < 1 else ""
        parts.append(f"<p>{_text(doing)}{_time_left(work.seconds_left)}</p><progress {share}></progress>")
    elif work and not error:
        parts.append("<p>Stopped. What was made is below.</p>" if work.stopped else "<p>Done.</p>")
    return f'<div role="status">{"".join(parts)}</div>'


def results(desk: Desk) -> str:
    albums = [_album(album) for album in reversed(desk.albums) if album.results]
    if not albums:
        return NOTHING_YET
    links = _link(desk.shelf.address(ALL_RESULTS), "Download all")
    if desk.model and desk.model.learner.weights and not (desk.work and desk.work.running):
        links += _link(desk.shelf.address(MODEL_FILE), "Save the model")
        links += "<span>A model holds your picture. Drop it here later, and nothing is learned twice.</span>"
    return f'<div class="downloads">{links}</div>{"".join(albums)}'


def _album(album: Album) -> str:
    cards = "".join(_card(album, result) for result in [*album.results.values()])
    return f'<section><h3>{_text(album.wish.title)}</h3><div class="cards">{cards}</div></section>'


def _card(album: Album, result: Result) -> str:
    shelf, tile = album.shelf, album.wish.options.get("tile") or ""
    preview = _text(shelf.address(result.preview.name))
    if result.preview.suffix == ".mp4":
        shown = f'<video src="{preview}" autoplay loop muted playsinline></video>'
    else:
        across, down = (2 if axis in tile else 1 for axis in "xy")
        pictures = f'<img src="{preview}" alt="Result of seed {result.seed}">' * (across * down)
        shown = f'<a class="view" style="--across: {across}" href="{preview}" target="_blank">{pictures}</a>'
    drawings = [file.name for file in album.wish.files if file.path.parent == shelf.folder]
    needs = "".join(f"<p>It needs {_link(shelf.address(name), name)}</p>" for name in drawings)
    tags = "".join(f" <em>{tag}</em>" for tag, on in {"draft": result.is_draft, "shown tiled": tile}.items() if on)
    return f"""
        <figure>{shown}<figcaption>
        <span>Seed {result.seed}, {result.size[0]} &times; {result.size[1]}{tags}</span>
        {_link(shelf.address(result.file.name), "Download")}</figcaption>
        <details><summary>Command that repeats it</summary><code>{_text(result.command)}</code>{needs}</details>
        </figure>"""


def _time_left(seconds: float | None) -> str:
    if seconds is None or seconds < 1:
        return "&hellip;"
    return f", about {seconds:.0f} s left" if seconds < 90 else f", about {seconds / 60:.0f} min left"


def _link(address: str, label: str) -> str:
    return f'<a href="{_text(address)}" download>{_text(label)}</a>'


def _text(text: str) -> str:
    return html.escape(text).translate(_TEMPLATE_SIGNS)
