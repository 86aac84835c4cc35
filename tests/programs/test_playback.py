"""index.html, opened from the disk in a headless Chromium that can reach no host."""

import io
import json
import re
import shutil

import numpy as np
import pytest
from helpers import QUICK, edit_rig, fuse, write_png
from PIL import Image
from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait

BACKGROUND = (0x23, 0x26, 0x2B)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromedriver"):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "enable-unsafe-swiftshader", "window-size=900,800"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture(scope="module")
def result(take, tmp_path_factory):
    folder = tmp_path_factory.mktemp("result")
    assert fuse(take / "capture", folder).returncode == 0
    return folder


class Page:
    def __init__(self, browser, folder):
        self.browser = browser
        browser.get((folder / "index.html").as_uri())
        self.wait_for("Frame 0")

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def wait_for(self, text):
        WebDriverWait(self.browser, 60, 0.02).until(lambda _: self["number"].text == text)

    def scrub(self, index):
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.browser.execute_script(script, self["scrub"], index)
        self.wait_for(f"Frame {index}")

    def picture(self):
        """Below the heading."""
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        return np.asarray(Image.open(io.BytesIO(self["canvas"].screenshot_as_png)).convert("RGB"), int)[90:]


def subject(picture):
    return (picture != BACKGROUND).any(axis=2)


def test_the_page_shows_what_was_kept_only_if_there_were_no_masks(browser, result, capture, out):
    assert not Page(browser, result)["subjects"].is_displayed()
    for masks in capture.glob("*/mask"):
        shutil.rmtree(masks)
    assert fuse(capture, out, *QUICK).returncode == 0
    picture = Page(browser, out)["subjects-picture"]
    assert picture.is_displayed()
    assert picture.get_property("naturalWidth") == Image.open(out / "subjects.jpg").width


def test_the_page_shows_an_upright_figure_in_three_views_and_orbits(browser, result):
    page = Page(browser, result)
    pictures = {}
    for view in ("shaded", "confidence", "colour"):
        Select(page["view"]).select_by_value(view)
        pictures[view] = page.picture()
    rows, columns = np.nonzero(subject(pictures["colour"]))
    assert np.ptp(rows) > max(350, np.ptp(columns))
    saturation = {view: np.ptp(picture[subject(picture)], axis=1) for view, picture in pictures.items()}
    assert np.median(saturation["shaded"]) == np.median(saturation["confidence"]) == 0
    assert np.median(saturation["colour"]) > 20
    assert np.mean(saturation["confidence"] > 20) > 0.005

    webdriver.ActionChains(browser).drag_and_drop_by_offset(page["canvas"], 230, 0).perform()
    assert np.mean(subject(page.picture()) != subject(pictures["colour"])) > 0.01
    assert browser.get_log("browser") == []


def test_playing_and_scrubbing_change_the_frame(browser, result):
    page = Page(browser, result)
    first = page.picture()
    page.scrub(2)
    assert not np.array_equal(page.picture(), first)
    page["play"].click()
    page.wait_for("Frame 1")
    page.scrub(0)
    assert page["play"].text == "Play"
    assert np.array_equal(page.picture(), first)


def test_of_a_thousand_frames_only_those_near_the_shown_one_are_loaded(browser, result, tmp_path):
    folder = shutil.copytree(result, tmp_path / "long")
    text = (folder / "index.html").read_text()
    (listed,) = re.findall(r'type="application/json">(.*?)</script>', text)
    frames = [{"number": n, "script": f"playback/{n:06}.js", "notes": []} for n in range(1000)]
    (folder / "index.html").write_text(text.replace(listed, json.dumps(json.loads(listed) | {"frames": frames})))
    for number in (900, 901):
        shutil.copy(folder / "playback/000002.js", folder / f"playback/{number:06}.js")
    page = Page(browser, folder)
    page.scrub(900)
    assert subject(page.picture()).sum() > 10000
    assert browser.get_log("browser") == []  # Asking for any other frame would have failed.
    page.scrub(500)
    assert page["notes"].text == "playback/000500.js is missing."
    browser.get_log("browser")


def test_names_from_the_users_files_stay_text(browser, capture, tmp_path):
    name = "<img src=x onerror=document.title=1><!--<script>"
    (capture / "cam1").rename(capture / name)
    edit_rig(capture, lambda rig: rig["cameras"][1].update(name=name))
    write_png(capture / name / "mask/000000.png", np.zeros((576, 640), "u1"))
    out = tmp_path / "<b>été &amp; TAKE_AS_JSON #1"
    assert fuse(capture, out, *QUICK).returncode == 0
    page = Page(browser, out)
    assert browser.title == page["title"].text == out.name
    assert page["notes"].text == f"{name}: the mask is empty"
    assert browser.find_elements("css selector", "img:not(#subjects-picture), b") == []


def test_a_users_own_page_stays(capture, out):
    out.mkdir()
    (out / "index.html").write_text("mine")
    result = fuse(capture, out, *QUICK)
    assert (result.returncode, "no playback page" in result.stderr) == (0, True)
    assert (out / "index.html").read_text() == "mine"
