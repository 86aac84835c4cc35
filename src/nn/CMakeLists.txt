# The layers and weight files that all networks share.
vrecon_part(
  HEADERS nn/tensor_file.hpp
  USES core
  LINKS hwy::hwy $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
