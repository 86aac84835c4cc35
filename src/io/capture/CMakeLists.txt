# Capture folders, and pairing images into frames.
vrecon_part(
  HEADERS io/capture_folder.hpp io/stored_capture.hpp
  USES io/calibration io/image)
