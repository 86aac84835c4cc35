find_package(Catch2 3 REQUIRED)
include(Catch)
add_compile_options(-O1)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)  # Otherwise libraries and programs could not share precompiled headers.

add_library(test_support STATIC support/scenes.cpp)
vrecon_precompile_headers(test_support catch2/catch_test_macros.hpp)
target_include_directories(test_support PUBLIC . ../src)
target_link_libraries(test_support PUBLIC vrecon::core Catch2::Catch2WithMain)
target_compile_definitions(test_support PUBLIC VRECON_SHARED_FOLDER="${PROJECT_SOURCE_DIR}/../shared")

# vrecon_tests(NAME SOURCES file... LIBRARIES target... [PREFIX text])
function(vrecon_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" PREFIX "SOURCES;LIBRARIES")
  add_executable(${name} ${given_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE test_support ${given_LIBRARIES})
  target_precompile_headers(${name} REUSE_FROM test_support)
  catch_discover_tests(${name} DISCOVERY_MODE PRE_TEST TEST_PREFIX "${given_PREFIX}")
endfunction()

vrecon_tests(core_tests
  SOURCES camera/rig_test.cpp color/coloring_test.cpp core/core_test.cpp depth/depth_test.cpp fusion/fusion_test.cpp
          geometry/meshing_test.cpp geometry/simplify_test.cpp metrics/metrics_test.cpp
          segmentation/segmentation_test.cpp
  LIBRARIES hwy::hwy)
vrecon_tests(network_tests
  SOURCES implicit/encoding_test.cpp implicit/networks_test.cpp pipeline/reconstructor_test.cpp
          train/paper_test.cpp train/training_test.cpp
  LIBRARIES vrecon::train hwy::hwy vrecon_torch)

add_library(device_tests OBJECT device/stages_test.cpp device/training_test.cpp)
target_link_libraries(device_tests PUBLIC test_support vrecon::part::reflection vrecon::train vrecon_torch)
vrecon_tests(mock_gpu_tests SOURCES device/mock_gpu.cpp LIBRARIES device_tests PREFIX "Mock GPU: ")
vrecon_tests(gpu_tests SOURCES device/real_gpu.cpp LIBRARIES device_tests PREFIX "GPU: ")

if(NOT VRECON_GPU_TARGETS_ONLY)
  vrecon_tests(file_tests
    SOURCES io/formats_test.cpp io/fuzz_test.cpp io/import_test.cpp io/pairing_test.cpp io/photos_test.cpp io/recordings_test.cpp
            support/recordings.cpp synth/simulator_test.cpp
    LIBRARIES vrecon::io vrecon::part::synth nlohmann_json::nlohmann_json realsense2::realsense2)
  vrecon_tests(experiment_tests SOURCES experiments/experiments_test.cpp LIBRARIES experiments)
  set(subjects experiments/test_masks programs/test_bad_input programs/test_export programs/test_fuse
               programs/test_long_takes programs/test_playback programs/test_rigs programs/test_tools)
  if(VRECON_SPECULAR)
    vrecon_tests(specular_tests
      SOURCES specular/likelihood_test.cpp specular/mesh_repair_test.cpp specular/reconstruct_test.cpp
      LIBRARIES vrecon::specular vrecon::part::synth hwy::hwy)
    list(APPEND subjects programs/test_specular)
  endif()
  if(VRECON_PYTHON)
    list(APPEND subjects python/test_arrays python/test_db3 python/test_folders python/test_distributed python/test_jobs)
  endif()
  if(VRECON_PYTHON AND VRECON_SPECULAR)
    list(APPEND subjects packaging/test_configure packaging/test_docs packaging/test_install)
  endif()

  find_package(Python REQUIRED COMPONENTS Interpreter)
  foreach(subject IN LISTS subjects)
    add_test(NAME ${subject} COMMAND Python::Interpreter -m pytest -q -rs ${CMAKE_CURRENT_SOURCE_DIR}/${subject}.py)
    set_tests_properties(${subject} PROPERTIES ENVIRONMENT_MODIFICATION
      "PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=set:${PROJECT_BINARY_DIR}/python")
  endforeach()
endif()
