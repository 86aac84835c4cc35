"""index.html in a headless Chromium that can reach no host: from the disk, and from a server on loopback."""

import io
import json
import re
import shutil

import numpy as np
import pytest
from browsers import Page, chromium, serving, subject
from helpers import QUICK, SMALL_TAKE, edit_rig, fuse, points_of, read_ply, watching, write_clicks, write_png
from PIL import Image
from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture(scope="module")
def result(puppet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("result")
    assert fuse(puppet / "capture", folder).returncode == 0
    return folder


@pytest.fixture(scope="module")
def take_result(long_capture, tmp_path_factory):
    """A take of twelve frames, at 4 a second so that a slow machine shows each. Frame 5 is empty."""
    folder = tmp_path_factory.mktemp("take")
    capture = shutil.copytree(long_capture, folder / "capture")
    edit_rig(capture, lambda rig: rig.update(fps=4))
    for camera in capture.glob("cam*"):
        write_png(camera / "mask/000005.png", np.zeros((576, 640), "u1"))
    assert fuse(capture, folder, *SMALL_TAKE, "--audio", write_clicks(folder / "clicks.wav", [0.5])).returncode == 0
    return folder


def test_the_page_shows_what_was_kept_only_if_there_were_no_masks(browser, result, capture, out):
    assert not Page(browser, result)["subjects"].is_displayed()
    for masks in capture.glob("*/mask"):
        shutil.rmtree(masks)
    assert fuse(capture, out, *QUICK).returncode == 0
    picture = Page(browser, out)["subjects-picture"]
    assert picture.is_displayed()
    assert picture.get_property("naturalWidth") == Image.open(out / "subjects.jpg").width
    assert fuse(capture, out, *SMALL_TAKE).returncode == 0
    assert Page(browser, (out / "review.html").as_uri())["subjects-picture"].is_displayed()
    assert "subjects.jpg" not in (out / "index.html").read_text()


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
    frames = [{"number": n, "mesh": True, "notes": []} for n in range(1000)]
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
    out = tmp_path / "<b>été &amp; RUN_AS_JSON #1"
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


def test_the_page_decodes_the_faces_that_were_coded(browser, puppet, out):
    assert fuse(puppet / "capture", out, "--frames", ":1", "--faces", 30000).returncode == 0
    Page(browser, out)
    script = """loadScript(numberedScript(0)).then(({mesh}) => inflate(fromBase64(mesh))).then((bytes) => {
        const decoder = new MeshDecoder();
        decoder.decode(bytes);
        arguments[0]([[...decoder.mesh().points], [...decoder.topology.triangles]]);
    })"""
    points, triangles = (np.reshape(values, (-1, 3)) for values in browser.execute_async_script(script))
    vertices, faces = read_ply(out / "000000.ply")
    assert triangles.shape == faces.shape
    volumes = [np.linalg.det(corners).sum() for corners in (points[triangles], points_of(vertices)[faces])]
    assert volumes[0] == pytest.approx(volumes[1], rel=1e-3)
    assert np.allclose(np.sort(points, axis=0), np.sort(points_of(vertices), axis=0), atol=0.00021)


def test_a_texture_and_a_take_look_as_the_vertex_colours_do(browser, puppet, result, take_result, out):
    assert fuse(puppet / "capture", out, "--faces", 3000, "--texture", 2048).returncode == 0
    pictures = []
    for folder in (result, out, take_result):
        page = Page(browser, folder)
        page.scrub(2)
        pictures.append(page.picture())
    for picture in pictures[1:]:
        assert np.median(np.abs(picture - pictures[0])[subject(pictures[0])]) < 6


def test_a_take_plays_with_sound_loops_and_scrubs(browser, take_result):
    page = Page(browser, take_result)
    first = page.picture()
    page.scrub(5)
    assert not subject(page.picture()).any()
    page.scrub(9)
    assert np.mean(subject(page.picture()) != subject(first)) > 0.001
    page["play"].click()
    page.wait_for("Frame 1")
    assert page["video"].get_property("webkitAudioDecodedByteCount") > 0
    assert not page["video"].get_property("muted")
    page.scrub(0)
    assert np.array_equal(page.picture(), first)
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("ranges", [True, False])
def test_a_take_starts_from_a_web_host_before_all_has_arrived(browser, take_result, tmp_path, ranges):
    for name in ("index.html", "take.mp4"):
        shutil.copy(take_result / name, tmp_path)
    with serving(tmp_path, ranges=ranges, holds_back=True) as (address, finish):
        page = Page(browser, f"{address}/index.html")
        assert subject(page.picture()).sum() > 10000
        finish.set()
        page.scrub(11)
        assert subject(page.picture()).sum() > 10000
        assert browser.get_log("browser") == []


def test_an_embedded_take_starts_by_itself_on_a_light_background(browser, take_result):
    (take_result / "blog.html").write_text('<iframe src="index.html?embed&autoplay&background=light"></iframe>')
    browser.get((take_result / "blog.html").as_uri())
    browser.switch_to.frame(0)
    WebDriverWait(browser, 60).until(lambda _: browser.find_element("id", "scrub").get_property("valueAsNumber") > 1)
    assert not browser.find_element("id", "title").is_displayed()
    assert (
        browser.find_element("tag name", "body").value_of_css_property("background-color") == "rgba(244, 244, 242, 1)"
    )
    browser.switch_to.default_content()


def test_two_fingers_zoom(browser, take_result):
    page = Page(browser, take_result)
    before = subject(page.picture()).sum()
    for kind, gap in (("touchStart", 200), ("touchMove", 150), ("touchMove", 100), ("touchEnd", 0)):
        fingers = [{"x": 450 + side * gap, "y": 300, "id": side + 1} for side in (-1, 1) if gap]
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert subject(page.picture()).sum() == pytest.approx(before / 4, rel=0.15)


def test_a_recording_is_watched_live_with_its_rate_and_delay(browser, long_capture):
    with watching(long_capture, "--preset", "live") as url:
        browser.get(url)
        label = browser.find_element("id", "number")
        first = WebDriverWait(browser, 60).until(lambda _: label.text)
        WebDriverWait(browser, 60).until(lambda _: label.text != first)
        assert re.fullmatch(r"Frame \d+, [\d.]+ a second, \d+ ms late", label.text)
        picture = Image.open(io.BytesIO(browser.find_element("id", "canvas").screenshot_as_png)).convert("RGB")
        assert subject(np.asarray(picture)[90:]).sum() > 10000
        assert browser.get_log("browser") == []
    WebDriverWait(browser, 60).until(lambda _: "has stopped" in browser.find_element("id", "notes").text)
    browser.get("about:blank")
    browser.get_log("browser")
