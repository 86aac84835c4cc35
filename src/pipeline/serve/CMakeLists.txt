# The web server that shows meshes as they are made.
vrecon_part(
  APART mesh_server.cpp
  HEADERS mesh_server.hpp
  USES io/page pipeline/loop
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# cpp-httplib is one header. Its CMake package would add TLS and compression, which are not used.
find_path(VRECON_HTTPLIB_FOLDER httplib.h REQUIRED)
target_include_directories(${part} SYSTEM PRIVATE ${VRECON_HTTPLIB_FOLDER})
set_property(SOURCE mesh_server.cpp PROPERTY COMPILE_OPTIONS -O1)
