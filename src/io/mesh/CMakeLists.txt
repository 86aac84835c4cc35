# Mesh files, USD stages and the playback page.
vrecon_part(
  HEADERS io/mesh_file.hpp
  USES io/capture io/image io/take
  LINKS assimp::assimp $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Sets OUT to the text of a file of the project, and has CMake run again when that changes.
function(vrecon_read_text out file)
  file(READ ${PROJECT_SOURCE_DIR}/${file} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# A page on disk may not import modules, so they are joined into its one script, each after those that it imports.
set(modules "")
foreach(name IN ITEMS bytes mesh_codec orbit renderer frame_player live_player take_file take_feeder take_player page)
  vrecon_read_text(module web/${name}.js)
  string(APPEND modules "\n${module}")
endforeach()
string(REGEX REPLACE "\nimport [^\n]*" "" modules "${modules}")
string(REPLACE "\nexport " "\n" modules "${modules}")
vrecon_read_text(page web/playback.html)
string(REPLACE "// MODULES" "${modules}" page "${page}")
file(CONFIGURE OUTPUT playback_page.inc CONTENT "R\"page(@page@)page\"" @ONLY)

vrecon_read_text(script tools/open_in_blender.py)
file(CONFIGURE OUTPUT blender_script.inc CONTENT "R\"script(@script@)script\"" @ONLY)
set_property(SOURCE blender_script.cpp playback.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
