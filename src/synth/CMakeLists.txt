# Simulated figures, rooms and cameras.
vrecon_part(
  NOT_INSTALLED
  USES io/board io/capture io/mesh io/photos metrics rays samples
  LINKS assimp::assimp vrecon_ffmpeg $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
