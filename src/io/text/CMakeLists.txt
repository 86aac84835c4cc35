# Reading JSON and lines of text, with errors that say where the fault is.
vrecon_part(
  USES core
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
