# The playback page.
vrecon_part(
  USES codec io/mesh io/take
  LINKS assimp::assimp $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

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
target_include_directories(${part} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
