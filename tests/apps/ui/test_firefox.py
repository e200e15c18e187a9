"""Playwright cannot drive Debian's Firefox, so Mozilla's own client does."""

import io
import shutil
import socket

import httpx
import numpy as np
import pytest
from marionette_driver import Wait
from marionette_driver.marionette import Marionette
from PIL import Image

from preshape import Picture


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "this test needs Firefox on the PATH"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    browser = Marionette(
        port=port, bin=program, headless=True, gecko_log=str(tmp_path / "log"), workspace=str(tmp_path)
    )
    browser.start_session()
    yield browser
    browser.quit(in_app=False)
    browser.cleanup()


def test_upload_brush_remove_and_reload(firefox, server, scene, tmp_path):
    def find(selector):
        return Wait(firefox, 120).until(lambda _: firefox.find_elements("css selector", selector))[0]

    Picture(scene).save(path := tmp_path / "scene.png")
    firefox.set_window_rect(width=1280, height=1000)
    firefox.navigate(server.address)
    find("#examples button")
    find("#source").send_keys(str(path))
    find("#group-0 figure:nth-child(4)")
    find("#tasks [value=Brush]").click()
    layer = find("#layer")
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    for number, (x, y) in enumerate((x, y) for y in range(58, 80, 4) for x in (40, 60)):
        mouse.pointer_move(
            *(round((each - middle) * layer.rect["width"] / 128) for each, middle in ((x, 64), (y, 48))), origin=layer
        )
        if not number:
            mouse.pointer_down()
    mouse.pointer_up().perform()
    find("[data-verb=fill]").click()
    find("#group-1 figure")
    firefox.refresh()
    address = find("#group-1 figcaption a").get_attribute("href")
    removed = np.array(
        Image.open(io.BytesIO(httpx.get(httpx.URL(server.address).join(address), trust_env=False).content))
    )
    assert removed[68, 50, 1] > removed[68, 50, 0], "grass where the red ball was"
    assert np.array_equal(removed[:45], scene[:45])
