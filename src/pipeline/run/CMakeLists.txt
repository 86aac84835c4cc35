# What vrecon-fuse does. An OutputFolder owns the folder and keeps its journal; sinks/ and take/ write the files.
vrecon_part(
  HEADERS folder_sink.hpp fuse.hpp
  USES fusion io/mesh io/still pipeline/serve pipeline/take
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
vrecon_use_version(overview.cpp sinks/report.cpp)
