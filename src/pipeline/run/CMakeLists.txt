# What vrecon-fuse does: the stream of a capture's meshes, and the folder that they are written to.
vrecon_part(
  HEADERS fuse.hpp mesh_stream.hpp
  USES io/still pipeline/serve
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
vrecon_use_version(report.cpp take_overview.cpp)
