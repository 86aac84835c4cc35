# The take file: tracked meshes, their texture as a video, and sound, in one MP4.
vrecon_part(
  HEADERS io/take_file.hpp
  USES codec
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ZLIB::ZLIB)

find_program(VRECON_FFMPEG ffmpeg REQUIRED)
set_property(SOURCE ffmpeg.cpp PROPERTY COMPILE_DEFINITIONS VRECON_FFMPEG="${VRECON_FFMPEG}")
