# Folders of posed photos.
vrecon_part(
  HEADERS io/photo_folder.hpp
  USES io/image io/text
  LINKS opencv_core opencv_imgproc vrecon_heif $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
