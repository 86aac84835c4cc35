# rig.json, and other tools' calibration files.
vrecon_part(
  HEADERS io/partial_rig.hpp io/rig_file.hpp
  USES camera io/text
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> pugixml::pugixml yaml-cpp::yaml-cpp)
