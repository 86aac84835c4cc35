cmake_minimum_required(VERSION 3.25)
project(vrecon VERSION 0.2.0 LANGUAGES C CXX)

option(VRECON_GPU_TARGETS_ONLY "Build only core, implicit, train and their tests: no OpenCV, Assimp or Embree" OFF)
option(VRECON_SPECULAR "Build vrecon::specular, which links libraries under the GPL" ${PROJECT_IS_TOP_LEVEL})
option(VRECON_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(VRECON_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers;-fno-math-errno;-fno-trapping-math>"
                    "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${VRECON_WERROR}>>:-Werror>")
add_link_options(LINKER:--as-needed)

# vrecon_library(NAME SOURCE...) makes vrecon::NAME from sources under src/.
function(vrecon_library name)
  list(TRANSFORM ARGN PREPEND src/)
  add_library(vrecon_${name} STATIC ${ARGN})
  add_library(vrecon::${name} ALIAS vrecon_${name})
  target_include_directories(vrecon_${name} PUBLIC include PRIVATE src)
  target_compile_features(vrecon_${name} PUBLIC cxx_std_20)
  target_link_libraries(vrecon_${name} PRIVATE nlohmann_json::nlohmann_json)
endfunction()

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nanoflann REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
# PyTorch's own CMake package would turn on CUDA and its compiler flags for the whole project.
find_path(TORCH_INCLUDE_DIR ATen/ATen.h REQUIRED)
find_library(TORCH_CPU_LIBRARY torch_cpu REQUIRED)
find_library(TORCH_C10_LIBRARY c10 REQUIRED)
add_library(torch_cpu INTERFACE IMPORTED)
target_include_directories(torch_cpu INTERFACE ${TORCH_INCLUDE_DIR} ${TORCH_INCLUDE_DIR}/torch/csrc/api/include)
target_link_libraries(torch_cpu INTERFACE ${TORCH_CPU_LIBRARY} ${TORCH_C10_LIBRARY})

# Kernels are compiled for AVX-512, AVX2 and the baseline. They keep vectors in arrays, which scalable ones cannot be.
target_compile_definitions(hwy::hwy INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_AVX10_2|HWY_AVX3_SPR|HWY_AVX3_ZEN4|HWY_AVX3_DL|HWY_SSE4|HWY_SSSE3|HWY_ALL_SVE|HWY_RVV)")

vrecon_library(core
  core/files.cpp core/light.cpp core/mesh.cpp core/tensor_file.cpp core/voxel_grid.cpp
  sensor/alignment.cpp sensor/depth_filter.cpp sensor/depth_map.cpp sensor/intake.cpp sensor/lens.cpp
  sensor/mask_completion.cpp sensor/person_calibration.cpp sensor/photo.cpp sensor/registration.cpp sensor/rig.cpp
  sensor/room_planes.cpp sensor/stage.cpp sensor/stage_parts.cpp sensor/target_calibration.cpp sensor/view_checks.cpp
  fusion/deformation.cpp fusion/deformation_graph.cpp fusion/sliding_fusion.cpp fusion/still_volume.cpp
  fusion/tracking.cpp fusion/tsdf.cpp fusion/view_surface.cpp
  surface/cleanup.cpp surface/coloring.cpp surface/cube_cases.cpp surface/glimpses.cpp surface/marching_cubes.cpp
  surface/render.cpp surface/sampling.cpp surface/solid.cpp
  metrics/comparison.cpp metrics/surface_samples.cpp metrics/triangle_tree.cpp
  train/sample.cpp)
target_link_libraries(vrecon_core PUBLIC Eigen3::Eigen fmt::fmt OpenMP::OpenMP_CXX PRIVATE hwy::hwy nanoflann::nanoflann)

vrecon_library(implicit
  implicit/carving.cpp implicit/cells.cpp implicit/colornet.cpp implicit/geonet.cpp implicit/layers.cpp
  implicit/observation.cpp implicit/psdf.cpp implicit/torch_layers.cpp implicit/weights.cpp reconstructor.cpp)
target_link_libraries(vrecon_implicit PUBLIC vrecon::core PRIVATE hwy::hwy torch_cpu)
set_property(SOURCE src/implicit/weights.cpp PROPERTY COMPILE_DEFINITIONS VRECON_DATA_FOLDER="${PROJECT_SOURCE_DIR}/data")

vrecon_library(train
  train/color_example.cpp train/color_trainer.cpp train/example.cpp train/optimizer.cpp train/trainer.cpp)
target_link_libraries(vrecon_train PUBLIC vrecon::implicit PRIVATE torch_cpu)

if(NOT VRECON_GPU_TARGETS_ONLY)
  find_package(assimp REQUIRED)
  find_package(embree 4 REQUIRED)
  find_package(OpenCV REQUIRED COMPONENTS core imgcodecs imgproc objdetect)
  find_package(pugixml REQUIRED)
  find_package(realsense2 REQUIRED)
  find_package(yaml-cpp REQUIRED)
  foreach(name IN ITEMS avcodec avformat avutil lz4)
    find_library(${name}_LIBRARY ${name} REQUIRED)
  endforeach()

  vrecon_library(io
    io/board.cpp io/calibration_formats.cpp io/capture.cpp io/capture_folder.cpp io/colmap.cpp io/evaluation.cpp
    io/images.cpp io/json_field.cpp io/kinect_calibration.cpp io/kinect_file.cpp io/kinect_writer.cpp
    io/line_reader.cpp io/mesh_reader.cpp io/photo_folder.cpp io/ply_writer.cpp io/realsense_bag.cpp
    io/realsense_camera.cpp io/recording_formats.cpp io/recording_set.cpp io/rig_calibration.cpp io/rig_check.cpp
    io/rig_facts.cpp io/rig_file.cpp io/rig_import.cpp io/rosbag.cpp io/still_sequence.cpp io/transforms_file.cpp
    io/tree_file.cpp)
  target_link_libraries(vrecon_io PUBLIC vrecon::core PRIVATE
    assimp::assimp opencv_core opencv_imgcodecs opencv_imgproc opencv_objdetect pugixml::pugixml realsense2::realsense2
    yaml-cpp::yaml-cpp ${avformat_LIBRARY} ${avcodec_LIBRARY} ${avutil_LIBRARY} ${lz4_LIBRARY})

  vrecon_library(rays surface/ray_scene.cpp)
  target_link_libraries(vrecon_rays PUBLIC vrecon::core PRIVATE embree)

  vrecon_library(synth
    synth/avatar.cpp synth/bake.cpp synth/cast.cpp synth/figure.cpp synth/makehuman.cpp synth/mirror_shapes.cpp
    synth/mirror_studio.cpp synth/motion.cpp
    synth/outer_surface.cpp synth/painting.cpp synth/props.cpp synth/puppet.cpp synth/remeshing.cpp
    synth/room.cpp synth/sensor_model.cpp synth/tailoring.cpp synth/take.cpp)
  target_link_libraries(vrecon_synth PUBLIC vrecon::io vrecon::rays PRIVATE assimp::assimp)

  if(VRECON_SPECULAR)
    # CGAL's own CMake package would change the whole project's compiler flags; its headers are all that is needed.
    find_path(CGAL_INCLUDE_DIR CGAL/version.h REQUIRED)
    find_path(HEALPIX_INCLUDE_DIR healpix_cxx/healpix_base.h REQUIRED)
    find_library(HEALPIX_LIBRARY healpix_cxx REQUIRED)
    vrecon_library(specular
      specular/calibration.cpp specular/contours.cpp specular/depth_search.cpp specular/environment.cpp
      specular/frontier.cpp specular/hull.cpp specular/job.cpp specular/likelihood.cpp specular/mesh_care.cpp
      specular/mirror.cpp specular/normal_distribution.cpp specular/normal_refinement.cpp specular/outline.cpp
      specular/photo_refinement.cpp specular/photometry.cpp specular/reconstruct.cpp specular/remeshing.cpp
      specular/rerender.cpp specular/scene.cpp specular/surface_fit.cpp specular/wishes.cpp)
    target_include_directories(vrecon_specular SYSTEM PRIVATE ${CGAL_INCLUDE_DIR} ${HEALPIX_INCLUDE_DIR})
    target_link_libraries(vrecon_specular PUBLIC vrecon::io vrecon::rays PRIVATE hwy::hwy ${HEALPIX_LIBRARY})
    target_compile_definitions(vrecon_specular PRIVATE CGAL_DISABLE_GMP VRECON_VERSION="${PROJECT_VERSION}")
  endif()

  vrecon_library(vrecon fuse.cpp run_report.cpp)
  target_link_libraries(vrecon_vrecon PUBLIC vrecon::implicit vrecon::io)
  target_compile_definitions(vrecon_vrecon PRIVATE VRECON_VERSION="${PROJECT_VERSION}")

  add_subdirectory(cli)
  add_subdirectory(benchmarks)
endif()

if(VRECON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
