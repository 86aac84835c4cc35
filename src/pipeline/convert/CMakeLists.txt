# What vrecon-convert does.
vrecon_part(
  HEADERS convert.hpp
  USES io/page
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
