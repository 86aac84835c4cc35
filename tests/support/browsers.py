"""Starts Chromium, Firefox and WebKitGTK without a screen, and works the playback page in them."""

import glob
import io
import os
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver.support.ui import WebDriverWait

BACKGROUND = (0x23, 0x26, 0x2B)


def installed(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        pytest.skip(f"{names[0]} is not installed")
    return found


@contextmanager
def virtual_screen():
    """Yields an environment whose DISPLAY is that screen."""
    command = [installed("Xvfb"), "-displayfd", "1", "-screen", "0", "1000x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as screen:
        try:
            yield os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
        finally:
            screen.terminate()


def chromium(*more_flags):
    """It can reach no host but the loopback."""
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "enable-unsafe-swiftshader", "window-size=900,800"):
        options.add_argument(f"--{flag}")
    for flag in ("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", *more_flags):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(installed("chromedriver")))


@contextmanager
def firefox():
    """Its headless mode has no WebGL."""
    options = webdriver.FirefoxOptions()
    options.binary_location = installed("firefox-esr", "firefox")
    options.set_preference("webgl.force-enabled", True)
    with (
        virtual_screen() as environment,
        webdriver.Firefox(options, webdriver.FirefoxService(installed("geckodriver"), env=environment)) as driver,
    ):
        yield driver


@contextmanager
def webkit():
    program, options = installed("WebKitWebDriver"), webdriver.WebKitGTKOptions()
    options.binary_location = installed("MiniBrowser", *glob.glob("/usr/lib/*/webkit2gtk-4.*/MiniBrowser"))  # noqa: PTH207
    options.add_argument("--automation")
    with (
        virtual_screen() as environment,
        webdriver.WebKitGTK(options, webdriver.WebKitGTKService(program, env=environment)) as driver,
    ):
        yield driver


@contextmanager
def serving(folder, *, ranges=True, holds_back=False):
    """Serves a folder. It may hold back the last byte of take.mp4, until the event that it yields is set."""
    finish = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            file = folder / self.path.split("?")[0].lstrip("/")
            if not file.is_file():
                return self.send_error(404)
            whole = file.read_bytes()
            asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")) if ranges else None
            begin, end = (int(asked[1]), int(asked[2]) + 1) if asked else (0, len(whole))
            self.send_response(206 if asked else 200)
            self.send_header("Content-Type", "video/mp4" if "mp4" in self.path else "text/html")
            self.end_headers()
            self.wfile.write(whole[begin : end - 1])
            if holds_back and "mp4" in self.path and end == len(whole):
                finish.wait()
            self.wfile.write(whole[end - 1 : end])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", finish
        finally:
            finish.set()
            server.shutdown()


class Page:
    def __init__(self, browser, place):
        self.browser = browser
        browser.get(place if isinstance(place, str) else (place / "index.html").as_uri())
        self.wait_for("Frame 0")

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def wait_until(self, holds):
        WebDriverWait(self.browser, 60, 0.02).until(lambda _: holds())

    def wait_for(self, text):
        self.wait_until(lambda: self["number"].text == text)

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
