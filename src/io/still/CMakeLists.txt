# Data sets of a still scene from a moving camera.
vrecon_part(
  HEADERS io/still_sequence.hpp
  USES io/import
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
