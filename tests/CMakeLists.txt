find_package(Catch2 3 REQUIRED)
include(Catch)
add_compile_options(-O1)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_library(test_support STATIC support/rooms.cpp support/scenes.cpp)
target_include_directories(test_support PUBLIC . ../src)
target_link_libraries(test_support PUBLIC vrecon::core Catch2::Catch2WithMain)
target_compile_definitions(test_support PUBLIC VRECON_SHARED_FOLDER="${PROJECT_SOURCE_DIR}/../shared")

# vrecon_tests(NAME SOURCES file... LIBRARIES target... [PREFIX text])
#
# Makes a Catch2 program, each of whose test cases is an entry in ctest.
function(vrecon_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" PREFIX "SOURCES;LIBRARIES")
  add_executable(${name} ${given_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE test_support ${given_LIBRARIES})
  catch_discover_tests(${name} DISCOVERY_MODE PRE_TEST TEST_PREFIX "${given_PREFIX}")
endfunction()

# Adds an entry that runs pytest on FILE, with any further arguments. The entry shows as skipped if a test was skipped
# and none failed, which conftest.py reports by the exit status.
function(vrecon_pytest_entry name file)
  set(skip_status 77)
  add_test(NAME ${name} COMMAND Python::Interpreter -m pytest -q -rs --skip-status=${skip_status}
                                ${CMAKE_CURRENT_SOURCE_DIR}/${file}.py ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${skip_status} ENVIRONMENT_MODIFICATION
    "PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=set:${PROJECT_BINARY_DIR}/python")
endfunction()

# vrecon_pytest(FILE [MAY_SKIP word...])
#
# A whole file is one entry, so that Python starts and the scenes are simulated only once. The tests whose names hold a
# word after MAY_SKIP get an entry of their own, so that the rest of the file can still show as passed.
function(vrecon_pytest file)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" MAY_SKIP)
  if(NOT given_MAY_SKIP)
    vrecon_pytest_entry(${file} ${file})
    return()
  endif()
  list(JOIN given_MAY_SKIP " or " any_word)
  vrecon_pytest_entry(${file} ${file} -k "not (${any_word})")
  foreach(word IN LISTS given_MAY_SKIP)
    vrecon_pytest_entry(${file}:${word} ${file} -k ${word})
  endforeach()
endfunction()

vrecon_tests(core_tests
  SOURCES calibration/calibration_test.cpp calibration/following_test.cpp
          camera/rig_test.cpp color/coloring_test.cpp core/core_test.cpp depth/depth_test.cpp
          fusion/fusion_test.cpp fusion/view_alignment_test.cpp
          geometry/meshing_test.cpp geometry/simplify_test.cpp metrics/metrics_test.cpp
          segmentation/segmentation_test.cpp
  LIBRARIES hwy::hwy)
vrecon_tests(network_tests
  SOURCES implicit/encoding_test.cpp implicit/networks_test.cpp implicit/thin_parts_test.cpp
          pipeline/reconstructor_test.cpp
          train/depth_faults_test.cpp train/paper_test.cpp train/person_net_test.cpp train/training_test.cpp
  LIBRARIES vrecon::train hwy::hwy vrecon_torch)

add_library(device_tests OBJECT device/stages_test.cpp device/training_test.cpp)
target_link_libraries(device_tests PUBLIC test_support vrecon::part::reflection vrecon::train vrecon_torch)
add_library(mock_gpu OBJECT device/mock_gpu.cpp)
target_include_directories(mock_gpu PUBLIC . ../src)
target_link_libraries(mock_gpu PUBLIC vrecon::core)
vrecon_tests(mock_gpu_tests SOURCES device/mock_tensors.cpp device/mock_test.cpp LIBRARIES mock_gpu device_tests
             PREFIX "Mock GPU: ")
vrecon_tests(gpu_tests SOURCES device/real_gpu.cpp LIBRARIES device_tests PREFIX "GPU: ")

if(NOT VRECON_GPU_TARGETS_ONLY)
  vrecon_tests(file_tests
    SOURCES io/formats_test.cpp io/fuzz_test.cpp io/import_test.cpp io/mesh_test.cpp io/pairing_test.cpp io/photos_test.cpp
            io/recordings_test.cpp io/still_test.cpp
            segmentation/people_test.cpp support/recordings.cpp synth/simulator_test.cpp
            take/coding_test.cpp take/tracking_test.cpp take/writer_test.cpp pipeline/sinks_test.cpp
    LIBRARIES vrecon::vrecon vrecon::part::synth nlohmann_json::nlohmann_json opencv_core opencv_imgcodecs
              realsense2::realsense2)
  vrecon_tests(experiment_tests SOURCES experiments/experiments_test.cpp LIBRARIES experiments)
  if(VRECON_SPECULAR)
    vrecon_tests(specular_tests
      SOURCES specular/faults_test.cpp specular/likelihood_test.cpp specular/mesh_repair_test.cpp
              specular/reconstruct_test.cpp specular/stages_test.cpp specular/surroundings_test.cpp
      LIBRARIES vrecon::specular vrecon::part::synth hwy::hwy)
  endif()

  find_package(Python REQUIRED COMPONENTS Interpreter)
  vrecon_pytest(experiments/test_masks)
  vrecon_pytest(programs/test_bad_input)
  vrecon_pytest(programs/test_export)
  vrecon_pytest(programs/test_fuse MAY_SKIP a_real_capture)
  vrecon_pytest(programs/test_long_takes)
  vrecon_pytest(programs/test_playback)
  vrecon_pytest(programs/test_rigs MAY_SKIP a_still_scene_is_fused)
  vrecon_pytest(programs/test_tools)
  if(VRECON_SPECULAR)
    vrecon_pytest(programs/test_specular)
  endif()
  if(VRECON_PYTHON)
    vrecon_pytest(programs/test_blender)
    vrecon_pytest(programs/test_keeping)
    vrecon_pytest(programs/test_serve)
    vrecon_pytest(programs/test_sinks)
    vrecon_pytest(programs/test_take)
    vrecon_pytest(programs/test_take_page)
    vrecon_pytest(programs/test_take_time MAY_SKIP a_real_recording)
    vrecon_pytest(python/test_arrays)
    vrecon_pytest(python/test_db3)
    vrecon_pytest(python/test_distributed)
    vrecon_pytest(python/test_folders)
    vrecon_pytest(python/test_jobs MAY_SKIP open3d)
    vrecon_pytest(python/test_rooms)
    vrecon_pytest(python/test_stages)
    vrecon_pytest(python/test_take_writer)
  endif()
  if(VRECON_PYTHON AND VRECON_SPECULAR)
    vrecon_pytest(packaging/test_components)
    vrecon_pytest(packaging/test_configure)
    vrecon_pytest(packaging/test_docs)
    vrecon_pytest(packaging/test_install)
    vrecon_pytest(packaging/test_mirror_example)
    vrecon_pytest(packaging/test_skips)
    vrecon_pytest(python/test_mirror_stages)
    vrecon_pytest(python/test_photo_folders)
    vrecon_pytest(python/test_prepare MAY_SKIP test_colmap test_sam)
  endif()
endif()
