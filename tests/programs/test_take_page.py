"""The page of a long take with sound, in each of the three engines, and in a browser that has little room for video."""

import shutil

import numpy as np
import pytest
from ball_takes import film_ball, make_take, red_of, write_beep
from browsers import Page, chromium, firefox, serving, subject, webkit
from helpers import write_png
from selenium.webdriver import ActionChains, Keys

FRAMES, EMPTY_FRAME = 450, 200
BROWSERS = {
    "chromium": chromium,
    "chromium_on_a_phone": lambda: chromium("--mse-video-buffer-size-limit-mb=1"),
    "firefox": firefox,
    "webkit": webkit,
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Fifteen seconds, whose noisy photos make several megabytes of video."""
    folder, random = tmp_path_factory.mktemp("page"), np.random.default_rng(1)
    capture = film_ball(folder / "capture", range(FRAMES))
    film_ball(capture, [EMPTY_FRAME], radius_m=0)
    for number in range(FRAMES):
        photo = random.integers(256, size=(48, 48, 3), dtype="u1")
        photo[..., 0] = red_of(number)
        write_png(capture / f"cam0/color/{number:06}.png", photo)
    assert make_take(capture, folder / "out", "--audio", write_beep(folder / "beep.wav", 15, 14)).returncode == 0
    return folder / "out"


@pytest.fixture(scope="module")
def all_keyframes(tmp_path_factory):
    """A take with more segments than the page holds, none of which is longer than its sound's overhang."""
    folder = tmp_path_factory.mktemp("keyframes")
    for first, radius_m in ((0, 0.06), (1, 0.14)):
        film_ball(folder / "capture", range(first, 120, 2), radius_m=radius_m)
    assert make_take(folder / "capture", folder / "out", "--audio", write_beep(folder / "a.wav", 4, 1)).returncode == 0
    return folder / "out"


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with BROWSERS[request.param]() as driver:
        yield driver


@pytest.fixture
def published(made, tmp_path):
    for name in ("index.html", "take.mp4"):
        shutil.copy(made / name, tmp_path)
    return tmp_path


@pytest.fixture
def page(browser, published):
    with serving(published) as (address, _):
        yield Page(browser, f"{address}/index.html")
        browser.get("about:blank")


def assert_shows(page, number):
    picture = page.picture()
    assert page["number"].text == f"Frame {number}"
    assert np.median(picture[subject(picture)][:, 0]) == pytest.approx(red_of(number), abs=12)


def play_until(page, holds):
    page["play"].click()
    page.wait_until(lambda: holds(page["scrub"].get_property("valueAsNumber")))


def test_it_plays_to_its_end_loops_and_seeks_back(page):
    page.browser.execute_script("arguments[0].playbackRate = 2", page["video"])
    play_until(page, lambda index: index > FRAMES - 60)
    page.wait_until(lambda: 10 < page["scrub"].get_property("valueAsNumber") < 150)
    assert (page["play"].text, page["notes"].text) == ("Pause", "")
    for number in (FRAMES - 1, 3, 230):
        page.scrub(number)
        assert_shows(page, number)


def test_a_seek_to_the_end_of_a_segment_that_is_not_loaded_shows_that_frame(page):
    for number in (400, 399, 374, 349, 300, 299):
        page.scrub(number)
        assert_shows(page, number)


def test_it_plays_from_the_disk(browser, made):
    page = Page(browser, made)
    page.scrub(300)
    assert_shows(page, 300)
    play_until(page, lambda index: index > 310)


def test_it_loops_while_its_start_is_still_arriving(browser, all_keyframes):
    page = Page(browser, all_keyframes)
    for number in (50, 100):
        page.scrub(number)
        assert_shows(page, number)
    play_until(page, lambda index: 10 < index < 90)


def test_it_recovers_when_the_browser_has_thrown_all_video_away(page):
    catch_buffer = """const append = SourceBuffer.prototype.appendBuffer;
        SourceBuffer.prototype.appendBuffer = function (bytes) { append.call((window.caught = this), bytes); };"""
    page.browser.execute_script(catch_buffer)
    page.scrub(FRAMES - 2)
    remove_all = "if (caught.updating) return false; caught.remove(0, Infinity); return true"
    page.wait_until(lambda: page.browser.execute_script(remove_all))
    page.scrub(30)
    assert_shows(page, 30)
    play_until(page, lambda index: index > 90)


def test_it_goes_on_when_the_host_is_back(page, published):
    (published / "take.mp4").rename(published / "away")
    page.browser.execute_script("arguments[0].currentTime = 400.5 / 30", page["video"])
    page.wait_until(lambda: page["notes"].text == "take.mp4 is missing.")
    (published / "away").rename(published / "take.mp4")
    page.wait_for("Frame 400")
    assert page["notes"].text == ""


def test_the_arrow_keys_work_after_a_click_on_play(page):
    play_until(page, lambda index: index > 2)
    page.scrub(10)
    for key, number in ((Keys.RIGHT, 11), (Keys.RIGHT, 12), (Keys.LEFT, 11)):
        ActionChains(page.browser).send_keys(key).perform()
        page.wait_for(f"Frame {number}")


def test_the_button_tells_the_truth_if_playing_is_refused(page):
    page.browser.execute_script("arguments[0].play = () => Promise.reject(new Error())", page["video"])
    page["play"].click()
    assert page["play"].text == "Play"


def test_warnings_are_only_in_the_makers_page(page, made, published):
    page.scrub(EMPTY_FRAME)
    assert (page["notes"].text, subject(page.picture()).any()) == ("", False)
    assert "mask is empty" not in (published / "index.html").read_text()
    shutil.copy(made / "review.html", published)
    review = Page(page.browser, page.browser.current_url.replace("index", "review"))
    review.scrub(EMPTY_FRAME)
    assert "cam0: the mask is empty" in review["notes"].text
