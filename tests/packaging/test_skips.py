"""pytest's exit status tells ctest about a skip, but never hides a failure behind one."""

import shutil
import sys

import pytest
from helpers import ROOT, run

PASSES = "def test_passes(): pass\n"
SKIPS = "def test_skips(): pytest.skip()\n"
FAILS = "def test_fails(): assert False\n"
SKIPS_ON_IMPORT = "pytest.skip(allow_module_level=True)\n"


@pytest.mark.parametrize(
    ("tests", "status"), [(PASSES, 0), (PASSES + SKIPS, 77), (SKIPS_ON_IMPORT, 77), (SKIPS + FAILS, 1), ("", 5)]
)
def test_the_exit_status(tmp_path, tests, status):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    shutil.copy(ROOT / "tests/support/helpers.py", tmp_path)
    (tmp_path / "test_sample.py").write_text("import pytest\n" + tests)
    assert run(sys.executable, "-m", "pytest", tmp_path, "--skip-status=77").returncode == status
