add_executable(live_benchmark EXCLUDE_FROM_ALL live.cpp)
target_link_libraries(live_benchmark PRIVATE vrecon::implicit)

if(NOT VRECON_GPU_TARGETS_ONLY)
  add_executable(fusion_benchmark EXCLUDE_FROM_ALL fusion.cpp)
  target_link_libraries(fusion_benchmark PRIVATE vrecon::implicit vrecon::synth)
  target_include_directories(fusion_benchmark PRIVATE ../src)
endif()
