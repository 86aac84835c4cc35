# Mesh files and USD stages.
vrecon_part(
  HEADERS io/mesh_file.hpp
  USES io/image io/ply io/take
  LINKS assimp::assimp $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

vrecon_read_text(script tools/open_in_blender.py)
file(CONFIGURE OUTPUT blender_script.inc CONTENT "R\"script(@script@)script\"" @ONLY)
target_include_directories(${part} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
