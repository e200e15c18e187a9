"""Time the web page in Chromium: from choosing a photo to its first result, and from Stop to having stopped.

    python benchmarks/page.py PHOTOS... [--screenshot page.jpg]

The server is running and has made one picture before. Nothing is cached for these photos.
"""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import cyclopts
from playwright.sync_api import Page, expect, sync_playwright


def first_result(tab: Page, photo: Path) -> float:
    before, started = tab.locator("#results section").count(), time.perf_counter()
    tab.locator("#source").set_input_files(photo)
    tab.wait_for_function("n => document.querySelectorAll('#results section').length > n", arg=before)
    tab.locator("#results img").first.evaluate("image => image.decode()")
    return time.perf_counter() - started


def stopping(tab: Page) -> float:
    started = time.perf_counter()
    tab.get_by_role("button", name="Stop").click()
    tab.locator("#doing", has_text=re.compile("Stopped|Done")).wait_for()
    return time.perf_counter() - started


def main(*photos: Path, screenshot: Path | None = None) -> None:
    command = [sys.executable, "-m", "preshape", "ui", "--port", "0", "--no-browser", "--no-cache"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            address = next(found[0] for line in server.stderr or () if (found := re.search(r"http://[\d.:]+", line)))
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            (tab := browser.new_page(viewport={"width": 1400, "height": 860})).goto(address)
            tab.get_by_role("button", name="rocket").click()
            expect(tab.locator("#doing")).to_have_text("Done.", timeout=300_000)
            for photo in photos:
                seconds = first_result(tab, photo)
                expect(tab.locator("#doing")).to_have_text("Done.", timeout=300_000)
                if screenshot and photo == photos[0]:
                    tab.get_by_label("Subjects", exact=True).check()
                    tab.screenshot(path=screenshot, quality=85)
                    tab.get_by_label("Variations", exact=True).check()
                tab.locator("#count").fill("16")
                tab.get_by_role("button", name="More variations").click()
                tab.wait_for_timeout(700)
                print(f"{photo.name}: first result in {seconds:.1f} s; stopped in {stopping(tab):.1f} s")
        finally:
            server.terminate()


if __name__ == "__main__":
    cyclopts.run(main)
