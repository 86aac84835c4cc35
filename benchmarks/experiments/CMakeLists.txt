add_library(experiments STATIC EXCLUDE_FROM_ALL ifnet.cpp key_volume.cpp rivals.cpp warp_field.cpp)
target_include_directories(experiments PUBLIC . ../../src)
target_link_libraries(experiments PUBLIC vrecon::train vrecon_torch)

foreach(name IN ITEMS make_meshes train_rival)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(${name} PRIVATE experiments vrecon::io)
endforeach()

if(VRECON_SPECULAR)
  add_executable(trace_mirror EXCLUDE_FROM_ALL trace_mirror.cpp)
  target_include_directories(trace_mirror PRIVATE ../../src)
  target_link_libraries(trace_mirror PRIVATE vrecon::specular)
endif()
