#!/usr/bin/env bash
# Compiles the source tree once, and installs the programs, the C++ library and the Python package from that build.
set -euo pipefail

# CMAKE_ARGS comes from conda's compiler packages, and holds several words.
# shellcheck disable=SC2086
cmake -G Ninja -S . -B build-conda ${CMAKE_ARGS:-} -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_PREFIX_PATH="$PREFIX" \
  -DPython_EXECUTABLE="$PYTHON" -DVRECON_CUDA=OFF -DVRECON_TRAIN=OFF -DVRECON_TESTS=OFF
cmake --build build-conda --parallel "$CPU_COUNT"
cmake --install build-conda

cmake --install build-conda --component python --prefix "$SP_DIR"
cp python/vrecon/{*.py,*.pyi,py.typed} "$SP_DIR/vrecon/"
cp -r python/vrecon/specular "$SP_DIR/vrecon/"

# This record tells pip that the package is installed.
record=$SP_DIR/vrecon-$PKG_VERSION.dist-info
mkdir "$record"
printf 'Metadata-Version: 2.1\nName: vrecon\nVersion: %s\nRequires-Dist: numpy\n' "$PKG_VERSION" >"$record/METADATA"
echo conda >"$record/INSTALLER"
