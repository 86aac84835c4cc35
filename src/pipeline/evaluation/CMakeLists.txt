# What vrecon-eval does.
vrecon_part(
  HEADERS io/evaluation.hpp
  USES io/mesh metrics
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
