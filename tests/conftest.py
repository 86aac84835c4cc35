import shutil

import pytest
from helpers import run


@pytest.fixture(scope="session")
def take(tmp_path_factory):
    folder = tmp_path_factory.mktemp("take")
    assert run("vrecon-simulate", "-o", folder, "--frames", 3).returncode == 0
    return folder


@pytest.fixture(scope="session")
def shoot(tmp_path_factory):
    """A small mirror capture, with its truth and its hull."""
    folder = tmp_path_factory.mktemp("shoot")
    options = ("--photos", 16, "--width", 160, "--phone", "--tint", 1, 0.8, 0.4)
    assert run("vrecon-simulate", "--mirror", "dented", "-o", folder, *options).returncode == 0
    assert run("vrecon-specular", folder / "capture", "-o", folder / "hull.ply", "--method", "hull").returncode == 0
    return folder


@pytest.fixture(scope="session")
def long_capture(take, tmp_path_factory):
    """Twelve frames: the take's, to and fro."""
    folder = shutil.copytree(take / "capture", tmp_path_factory.mktemp("long") / "capture")
    for first in list(folder.rglob("000000.*")):
        for number in range(3, 12):
            shutil.copy(first.with_stem(f"{2 - abs(number % 4 - 2):06}"), first.with_stem(f"{number:06}"))
    return folder


@pytest.fixture
def capture(take, tmp_path):
    """A copy that a test may damage."""
    return shutil.copytree(take / "capture", tmp_path / "ma prise à trois")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "résultat final"
