import shutil

import pytest
from helpers import run


@pytest.fixture(scope="session")
def take(tmp_path_factory):
    folder = tmp_path_factory.mktemp("take")
    assert run("vrecon-simulate", "-o", folder, "--frames", 3).returncode == 0
    return folder


@pytest.fixture
def capture(take, tmp_path):
    """A copy that a test may damage."""
    return shutil.copytree(take / "capture", tmp_path / "ma prise à trois")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "résultat final"
