# What vrecon-specular does.
vrecon_part(
  HEADERS specular/job.hpp
  USES io/mesh io/photos specular
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
vrecon_use_version(job.cpp)
