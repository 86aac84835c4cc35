# A project that fills its own frames. It needs none of the libraries that vrecon reads files with (docs/cpp.md).
cmake_minimum_required(VERSION 3.25)
project(vrecon_light_example LANGUAGES CXX)

find_package(vrecon REQUIRED COMPONENTS core implicit)
add_executable(ball ball.cpp)
target_link_libraries(ball PRIVATE vrecon::core vrecon::implicit)
