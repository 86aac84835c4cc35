import shutil

import pytest
from helpers import Z_UP_FROM_Y_UP, edit_rig, run


def pytest_addoption(parser):
    parser.addoption("--skip-status", type=int, help="exit with this status if a test was skipped and none failed")


def pytest_sessionfinish(session, exitstatus):
    """Lets ctest, which sees only the exit status, tell a skip from a pass. A failure keeps its own status."""
    skip_status = session.config.getoption("--skip-status")
    if skip_status is None:
        return
    any_skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    # A file that skips itself while it is imported leaves no tests to collect.
    none_failed = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if any_skipped and none_failed:
        session.exitstatus = skip_status


@pytest.fixture(scope="session")
def puppet(tmp_path_factory):
    """Three simulated frames of the puppet, in capture/, with their true meshes in truth/."""
    folder = tmp_path_factory.mktemp("puppet")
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
def long_capture(puppet, tmp_path_factory):
    """A capture of twelve frames, which plays the puppet's three forwards and backwards."""
    folder = shutil.copytree(puppet / "capture", tmp_path_factory.mktemp("long") / "capture")
    for first in list(folder.rglob("000000.*")):
        for number in range(3, 12):
            shutil.copy(first.with_stem(f"{2 - abs(number % 4 - 2):06}"), first.with_stem(f"{number:06}"))
    return folder


@pytest.fixture(scope="session")
def z_up(puppet, tmp_path_factory):
    """The puppet's capture, in a world whose +Z is up."""

    def turn(rig):
        rig["up"] = [0, 0, 1]
        for camera in rig["cameras"]:
            camera["world_from_depth"] = (Z_UP_FROM_Y_UP @ camera["world_from_depth"]).tolist()

    capture = shutil.copytree(puppet / "capture", tmp_path_factory.mktemp("z") / "capture")
    edit_rig(capture, turn)
    return capture


@pytest.fixture
def capture(puppet, tmp_path):
    """A copy of the puppet's capture that a test may damage, under a name with spaces and accents."""
    return shutil.copytree(puppet / "capture", tmp_path / "ma prise à trois")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "résultat final"
