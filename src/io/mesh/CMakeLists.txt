# Mesh files, USD stages and the playback page.
vrecon_part(
  HEADERS io/mesh_file.hpp
  USES geometry io/capture io/image
  LINKS assimp::assimp $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

set(page_file ${PROJECT_SOURCE_DIR}/web/playback.html)
file(READ ${page_file} page)
file(CONFIGURE OUTPUT playback_page.inc CONTENT "R\"page(@page@)page\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_file})
set_property(SOURCE playback.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
