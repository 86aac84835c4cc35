# The layers and weight files that all networks share.
# Highway compiles a file once for each instruction set.
vrecon_part(
  APART layers.cpp quantised_linear.cpp
  HEADERS nn/tensor_file.hpp nn/weights.hpp
  USES core
  LINKS hwy::hwy $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
vrecon_embed(weights.cpp colornet.safetensors geonet.safetensors personnet.safetensors)
