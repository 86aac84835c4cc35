"""Compares a program that calls the mirror stages with vrecon-specular."""

import json

import pytest
from helpers import run

EACH_SETUP = pytest.mark.parametrize("setup", ["panorama", "no panorama", "table"])


def assert_same_as_the_program(command, setup, folder):
    options = ("--photos", 12, "--width", 120, "--phone", *(["--table"] if setup == "table" else []))
    assert run("vrecon-simulate", "--mirror", "dented", "-o", folder, *options).returncode == 0
    if setup == "no panorama":
        (folder / "capture/panorama.hdr").unlink()
    assert run("vrecon-specular", folder / "capture", "-o", folder / "program.ply").returncode == 0
    report = json.loads((folder / "program.report.json").read_text())
    assert (report["panorama_estimated"], bool(report["table"])) == (setup == "no panorama", setup == "table")

    result = run(*command, folder / "capture", folder / "stages.ply")
    assert (result.returncode, result.stderr) == (0, "")
    assert (folder / "stages.ply").read_bytes() == (folder / "program.ply").read_bytes()
