include_directories(../src)

add_executable(live_benchmark EXCLUDE_FROM_ALL live.cpp)
target_link_libraries(live_benchmark PRIVATE vrecon::implicit)

if(NOT VRECON_GPU_TARGETS_ONLY)
  foreach(name IN ITEMS fusion limits rooms)
    add_executable(${name}_benchmark EXCLUDE_FROM_ALL ${name}.cpp)
    target_link_libraries(${name}_benchmark PRIVATE vrecon::implicit vrecon::io vrecon::part::synth)
  endforeach()
  if(VRECON_WITH_TORCH)
    add_subdirectory(experiments)
  endif()
endif()
