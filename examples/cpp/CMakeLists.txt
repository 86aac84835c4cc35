# A project of its own, built against an installed vrecon (docs/cpp.md).
cmake_minimum_required(VERSION 3.25)
project(vrecon_examples LANGUAGES C CXX)

find_package(vrecon REQUIRED)
add_executable(meshes meshes.cpp)
target_link_libraries(meshes PRIVATE vrecon::vrecon)

add_executable(stream stream.cpp)
target_link_libraries(stream PRIVATE vrecon::vrecon)

add_executable(sinks sinks.cpp)
target_link_libraries(sinks PRIVATE vrecon::vrecon)

add_executable(stages stages.cpp)
target_link_libraries(stages PRIVATE vrecon::implicit vrecon::io)

if(TARGET vrecon::specular)
  add_executable(mirror mirror.cpp)
  target_link_libraries(mirror PRIVATE vrecon::specular)

  add_executable(mirror_stages mirror_stages.cpp)
  target_link_libraries(mirror_stages PRIVATE vrecon::specular)
endif()
