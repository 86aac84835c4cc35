"""The installed headers suffice to make the mesh of vrecon-specular."""

import pytest
from helpers import ROOT
from installation import call, configure, install
from mirror_examples import EACH_SETUP, assert_same_as_the_program


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    configure(ROOT / "examples/cpp", folder / "build", install(folder / "prefix", "--component", "library"))
    call("cmake", "--build", folder / "build", "--target", "mirror_stages")
    return folder / "build/mirror_stages"


@EACH_SETUP
def test_the_stages_give_the_bytes_of_the_program(example, setup, tmp_path):
    assert_same_as_the_program([example], setup, tmp_path)
