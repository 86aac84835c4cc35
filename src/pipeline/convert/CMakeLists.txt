# What vrecon-convert does.
vrecon_part(
  HEADERS convert.hpp
  USES pipeline/run
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
