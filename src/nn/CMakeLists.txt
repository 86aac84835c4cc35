# The layers and weight files that all networks share.
vrecon_part(
  HEADERS nn/tensor_file.hpp nn/weights.hpp
  USES core
  LINKS hwy::hwy $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
vrecon_embed(weights.cpp colornet.safetensors geonet.safetensors personnet.safetensors)
