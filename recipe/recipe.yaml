# A conda package of the programs, the C++ library and the Python package, without CUDA and without training.
# docs/installing.md says how to build it.
context:
  version: "0.5.0"

package:
  name: vrecon
  version: ${{ version }}

source:
  path: ..

build:
  number: 0
  skip: not linux or not x86_64
  script: build.sh

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
  # The versions are those of environment.yml. Most of these libraries add themselves to `run`.
  host:
    - python
    - pybind11 >=3
    - assimp 6.*
    - cgal-cpp 6.*
    - cli11
    - cpp-httplib >=0.43
    - eigen 5.*
    - embree 4.*
    - ffmpeg 8.* gpl*
    - fmt
    - healpix_cxx
    - indicators
    - libgomp
    - libheif * lgpl*
    - libhwy
    - libopencv 4.13.* headless*
    - librealsense * *cpu*
    - libsqlite
    - lz4-c
    - meshoptimizer
    - nanoflann
    - nlohmann_json
    - pugixml
    - yaml-cpp
    - zlib
    - zstd
  run:
    - python
    - numpy
    - libgomp
    # The public headers include Eigen.
    - ${{ pin_compatible('eigen', upper_bound='x.x') }}
    - ${{ pin_compatible('meshoptimizer', upper_bound='x.x') }}
    # find_package(vrecon) looks for its header.
    - zlib
    # Takes are encoded by this program, whose other build lacks x264.
    - ffmpeg * gpl*
    # Its other build links x265, which is under the GPL.
    - libheif * lgpl*
    # The other builds of these two would bring Qt and CUDA.
    - libopencv * headless*
    - librealsense * *cpu*

tests:
  - python:
      imports:
        - vrecon
        - vrecon.specular
      pip_check: false
  - script:
      - vrecon-simulate -o scene --frames 2
      - vrecon-fuse scene/capture -o out --voxel-mm 10
      - test -s out/000000.ply -a -s out/000001.ply
      - python -c "import vrecon; assert vrecon.evaluate('out', 'scene/truth').chamfer_mm < 2"
      - python -c "import vrecon; assert len(list(vrecon.reconstruct('scene/capture', voxel_mm=15))) == 2"
      - vrecon-fuse scene/capture -o video --format take --voxel-mm 10 --texture 256
      - vrecon-convert video/take.mp4 -o glb --format glb
      - vrecon-rig --version
      - vrecon-specular --version
  - script:
      - cmake -G Ninja -S examples/cpp-light -B light -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_BUILD_TYPE=Release
      - cmake --build light
      - light/ball | grep ", 0 open edges"
    files:
      source:
        - examples/cpp-light/
    requirements:
      run:
        - gxx 14.*
        - cmake
        - ninja

about:
  summary: Closed meshes of moving people and mirror-like objects
  # vrecon's own code is under Apache-2.0. The mirror solver links CGAL and HEALPix, and the simulator links FFmpeg.
  license: Apache-2.0 AND GPL-3.0-or-later
  license_file:
    - LICENSE
    - data/README.md
