cmake_minimum_required(VERSION 3.25)
project(vrecon VERSION 0.5.0 LANGUAGES C CXX)

option(VRECON_GPU_TARGETS_ONLY "Build only core, implicit, train and their tests: no OpenCV, Assimp or Embree" OFF)
option(VRECON_SPECULAR "Build vrecon::specular, which links libraries under the GPL" ${PROJECT_IS_TOP_LEVEL})
option(VRECON_PYTHON "Build the Python package" ${PROJECT_IS_TOP_LEVEL})
option(VRECON_CUDA "Compile the kernels for a GPU, if there is an nvcc" ON)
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
include(GNUInstallDirs)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# vrecon_library(NAME SOURCE...) makes vrecon::NAME from sources under src/.
function(vrecon_library name)
  list(TRANSFORM ARGN PREPEND src/)
  add_library(vrecon_${name} STATIC ${ARGN})
  add_library(vrecon::${name} ALIAS vrecon_${name})
  target_include_directories(vrecon_${name} PRIVATE src
                             PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_compile_features(vrecon_${name} PUBLIC cxx_std_20)
  target_link_libraries(vrecon_${name} PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
  set_target_properties(vrecon_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS vrecon_${name} EXPORT vrecon-targets COMPONENT library)
endfunction()

include(cmake/cuda.cmake)
include(cmake/dependencies.cmake)
find_package(nanoflann REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(TORCH_INCLUDE_DIR ATen/ATen.h REQUIRED)
target_include_directories(vrecon_torch INTERFACE ${TORCH_INCLUDE_DIR} ${TORCH_INCLUDE_DIR}/torch/csrc/api/include)

# Kernels are compiled for AVX-512, AVX2 and the baseline. They keep vectors in arrays, which scalable ones cannot be.
target_compile_definitions(hwy::hwy INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_AVX10_2|HWY_AVX3_SPR|HWY_AVX3_ZEN4|HWY_AVX3_DL|HWY_SSE4|HWY_SSSE3|HWY_ALL_SVE|HWY_RVV)")

vrecon_library(core
  core/device.cpp core/files.cpp core/light.cpp core/mesh.cpp core/tensor_file.cpp core/voxel_grid.cpp
  cuda/core_kernels.cu cuda/runtime.cpp specular/likelihood.cpp
  sensor/alignment.cpp sensor/depth_filter.cpp sensor/depth_map.cpp sensor/intake.cpp sensor/lens.cpp
  sensor/mask_completion.cpp sensor/person_calibration.cpp sensor/photo.cpp sensor/registration.cpp sensor/rig.cpp
  sensor/room_planes.cpp sensor/stage.cpp sensor/stage_parts.cpp sensor/target_calibration.cpp sensor/view_checks.cpp
  fusion/deformation_graph.cpp fusion/sliding_fusion.cpp fusion/still_volume.cpp
  fusion/tracking.cpp fusion/tsdf.cpp fusion/view_surface.cpp
  surface/atlas.cpp surface/baking.cpp surface/cleanup.cpp surface/coloring.cpp surface/cube_cases.cpp
  surface/device_mesh.cpp surface/glimpses.cpp surface/half_edges.cpp surface/marching_cubes.cpp surface/render.cpp surface/sampling.cpp
  surface/simplify.cpp surface/solid.cpp
  metrics/comparison.cpp metrics/surface_samples.cpp metrics/triangle_tree.cpp
  train/sample.cpp)
target_link_libraries(vrecon_core PUBLIC Eigen3::Eigen fmt::fmt OpenMP::OpenMP_CXX
                      PRIVATE hwy::hwy meshoptimizer::meshoptimizer $<BUILD_INTERFACE:nanoflann::nanoflann>)
if(VRECON_WITH_CUDA)
  target_link_libraries(vrecon_core PRIVATE CUDA::cudart_static)
  set_property(SOURCE src/cuda/runtime.cpp PROPERTY COMPILE_DEFINITIONS VRECON_WITH_CUDA)
endif()

vrecon_library(implicit
  implicit/carving.cpp implicit/cells.cpp implicit/colornet.cpp implicit/geonet.cpp implicit/layers.cpp
  implicit/observation.cpp implicit/paper_network.cpp implicit/psdf.cpp implicit/quick_linear.cpp
  implicit/small_network.cpp implicit/weights.cpp cuda/implicit_kernels.cu frame_maker.cpp reconstructor.cpp)
target_link_libraries(vrecon_implicit PUBLIC vrecon::core PRIVATE hwy::hwy Threads::Threads)
set_source_files_properties(src/implicit/weights.cpp PROPERTIES
  COMPILE_DEFINITIONS VRECON_DATA_FOLDER="${PROJECT_SOURCE_DIR}/data"
  OBJECT_DEPENDS "${PROJECT_SOURCE_DIR}/data/geonet.safetensors;${PROJECT_SOURCE_DIR}/data/colornet.safetensors")

vrecon_library(train
  train/color_example.cpp train/color_trainer.cpp train/curvature.cpp train/example.cpp train/modules.cpp
  train/optimizer.cpp train/paper_module.cpp train/torch_device.cpp train/torch_layers.cpp train/trainer.cpp)
target_link_libraries(vrecon_train PUBLIC vrecon::implicit PRIVATE vrecon_torch)

if(NOT VRECON_GPU_TARGETS_ONLY)
  vrecon_library(io
    io/board.cpp io/calibration_formats.cpp io/capture/capture_folder.cpp io/capture/frame_pairing.cpp io/capture/image_listing.cpp io/capture/stored_capture.cpp io/colmap.cpp io/evaluation.cpp io/image/claimed_size.cpp io/image/images.cpp io/image/npy.cpp io/json_field.cpp io/kinect_calibration.cpp io/line_reader.cpp io/mesh/glb_writer.cpp io/mesh/mesh_reader.cpp io/mesh/mesh_writer.cpp io/mesh/obj_writer.cpp io/mesh/playback.cpp io/mesh/ply_writer.cpp io/mesh/stored_confidence.cpp io/mesh/usd_take.cpp io/photo_folder.cpp io/recordings/binary_file.cpp io/recordings/image_index.cpp io/recordings/kinect_file.cpp io/recordings/kinect_writer.cpp io/recordings/live_capture.cpp io/recordings/matroska.cpp io/recordings/open_capture.cpp io/recordings/raw_images.cpp io/recordings/realsense_bag.cpp io/recordings/realsense_camera.cpp io/recordings/realsense_db3.cpp io/recordings/realsense_streams.cpp io/recordings/recording.cpp io/recordings/recording_set.cpp io/recordings/rosbag.cpp io/recordings/rosbag2.cpp io/rig_calibration.cpp io/rig_check.cpp io/rig_facts.cpp io/rig_file.cpp io/rig_import.cpp io/still_sequence.cpp io/transforms_file.cpp io/tree_file.cpp)
  file(READ src/io/playback.html page)
  file(CONFIGURE OUTPUT generated/playback_page.inc CONTENT "R\"page(@page@)page\"" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/io/playback.html)
  set_property(SOURCE src/io/mesh/playback.cpp PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
  set_property(SOURCE src/io/recordings/image_index.cpp PROPERTY COMPILE_DEFINITIONS VRECON_VERSION="${PROJECT_VERSION}")
  target_link_libraries(vrecon_io PUBLIC vrecon::core PRIVATE
    assimp::assimp opencv_core opencv_imgcodecs opencv_imgproc opencv_objdetect pugixml::pugixml realsense2::realsense2
    yaml-cpp::yaml-cpp vrecon_codecs)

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
    vrecon_library(specular
      specular/calibration.cpp specular/contours.cpp specular/depth_search.cpp specular/environment.cpp
      specular/frontier.cpp specular/hull.cpp specular/job.cpp specular/mesh_care.cpp
      specular/mirror.cpp specular/normal_distribution.cpp specular/normal_modes.cpp specular/normal_refinement.cpp
      specular/outline.cpp specular/oxholm.cpp specular/photo_refinement.cpp specular/photometry.cpp
      specular/reconstruct.cpp specular/remeshing.cpp specular/rerender.cpp specular/scene.cpp specular/surface_fit.cpp
      specular/wishes.cpp)
    target_include_directories(vrecon_specular SYSTEM PRIVATE ${CGAL_INCLUDE_DIR} ${HEALPIX_INCLUDE_DIR})
    target_link_libraries(vrecon_specular PUBLIC vrecon::io vrecon::rays PRIVATE vrecon_healpix)
    target_compile_definitions(vrecon_specular PRIVATE CGAL_DISABLE_GMP)
    set_property(SOURCE src/specular/job.cpp PROPERTY COMPILE_DEFINITIONS VRECON_VERSION="${PROJECT_VERSION}")
  endif()

  vrecon_library(vrecon run/fuse.cpp run/journal.cpp run/mesh_stream.cpp run/occurrences.cpp run/output_files.cpp run/output_folder.cpp run/record.cpp run/report.cpp run/resume_plan.cpp run/run_identity.cpp run/take_overview.cpp run/tally.cpp)
  target_link_libraries(vrecon_vrecon PUBLIC vrecon::implicit vrecon::io PRIVATE Threads::Threads)
  target_compile_definitions(vrecon_vrecon PRIVATE VRECON_VERSION="${PROJECT_VERSION}")

  add_subdirectory(cli)
endif()
add_subdirectory(benchmarks)

include(cmake/install.cmake)
if(VRECON_PYTHON)
  add_subdirectory(python)
endif()
if(VRECON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
