# Making a rig out of recordings and calibration files.
vrecon_part(
  HEADERS io/rig_import.hpp
  USES io/recordings
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
