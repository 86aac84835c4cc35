"""An outside project needs only the libraries of the components that it asks for, and each header works alone."""

import os
import re
import shutil
import struct
import sys
from pathlib import Path

import pytest
from helpers import ROOT
from installation import call, configure, install

HIDDEN_PACKAGES = ["OpenCV", "assimp", "realsense2", "embree", "yaml-cpp", "pugixml", "Torch"]
# vrecon finds libtorch with find_library, which does not search for a variable that is already set.
HIDE = [*(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in HIDDEN_PACKAGES), "-DVRECON_torch_cpu_LIBRARY=OFF"]
HEAVY_LIBRARY = re.compile(
    r"(?:\blib|-l)(?:opencv|assimp|realsense|embree|yaml-cpp|pugixml|torch|c10\b|avformat|avcodec|healpix|sqlite)"
)
DOCUMENTED_HEADERS = sorted(set(re.findall(r"[`<](?:vrecon/)?([\w/]+\.hpp)[`>]", (ROOT / "docs/cpp.md").read_text())))

QUIET_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(quiet LANGUAGES CXX)
message(STATUS "BEGIN")
find_package(vrecon QUIET COMPONENTS files)
message(STATUS "END")
if(vrecon_FOUND OR TARGET vrecon::files)
  message(FATAL_ERROR "vrecon::files was found without its libraries.")
endif()

# This shows that it was the component that was missing, and not the package.
find_package(vrecon REQUIRED COMPONENTS core OPTIONAL_COMPONENTS train)
if(vrecon_train_FOUND)
  message(FATAL_ERROR "vrecon::train was found without libtorch.")
endif()
"""


PLY_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(triangle LANGUAGES CXX)
find_package(vrecon REQUIRED COMPONENTS core)
add_executable(triangle triangle.cpp)
target_link_libraries(triangle PRIVATE vrecon::core)
"""
PLY_PROGRAM = """
#include <vrecon/io/mesh_file.hpp>
int main(int, char** argv) {
  vrecon::write_ply(argv[1], {.vertices = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, .faces = {{0, 1, 2}}});
}
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("prefix"), "--component", "library")


def test_core_and_implicit_work_with_the_heavy_libraries_hidden(prefix, tmp_path):
    project, build = shutil.copytree(ROOT / "examples/cpp-light", tmp_path / "project"), tmp_path / "build"
    configure(project, build, prefix, *HIDE)
    call("cmake", "--build", build)

    litres, rest = call(build / "ball").stdout.split(" ", 1)
    assert float(litres) == pytest.approx(65.4, rel=0.05)  # The ball's radius is 0.25 m.
    assert rest == "litres, 0 open edges\n"

    link_line = call("ninja", "-C", build, "-t", "commands", "ball").stdout.splitlines()[-1]
    assert "libvrecon_part_implicit.a" in link_line
    assert not HEAVY_LIBRARY.findall(link_line)
    cache = (build / "CMakeCache.txt").read_text()
    assert not HEAVY_LIBRARY.findall(cache)
    assert not [name for name in HIDDEN_PACKAGES if f"\n{name}_DIR:" in cache]


def test_writing_a_ply_needs_only_core(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PLY_PROJECT)
    (tmp_path / "triangle.cpp").write_text(PLY_PROGRAM)
    build = tmp_path / "build"
    configure(tmp_path, build, prefix, *HIDE)
    call("cmake", "--build", build)
    call(build / "triangle", tmp_path / "triangle.ply")
    body = struct.pack("<9fB3i", 0, 0, 0, 1, 0, 0, 0, 1, 0, 3, 0, 1, 2)
    assert (tmp_path / "triangle.ply").read_bytes().endswith(b"end_header\n" + body)
    assert not HEAVY_LIBRARY.findall(call("ninja", "-C", build, "-t", "commands", "triangle").stdout)


def test_quiet_prints_nothing_and_does_not_find_a_component_whose_library_is_hidden(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(QUIET_PROJECT)
    result = configure(tmp_path, tmp_path / "build", prefix, *HIDE)
    assert "-- BEGIN\n-- END\n" in result.stdout
    assert result.returncode == 0
    assert "Could NOT find" not in result.stderr
    assert "find_package" not in result.stderr


def test_the_page_names_the_main_headers():
    assert {"reconstructor.hpp", "sensor/intake.hpp", "specular/reconstruct.hpp"} < set(DOCUMENTED_HEADERS)


@pytest.mark.parametrize("header", DOCUMENTED_HEADERS)
def test_a_documented_header_compiles_alone(prefix, header):
    libraries = Path(sys.prefix, "include")
    folders = ["-I", prefix / "include", "-isystem", libraries, "-isystem", libraries / "eigen3"]
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-fopenmp", "-fsyntax-only"]
    call(*compiler, *folders, "-x", "c++", "-", input=f"#include <vrecon/{header}>\n")
