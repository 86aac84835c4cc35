# The whole job of vrecon-specular: it reads a capture, runs the solver, and writes the mesh and a report.
vrecon_part(
  HEADERS specular/job.hpp
  USES io/mesh io/photos options specular
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
vrecon_use_version(report.cpp)
