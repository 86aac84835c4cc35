# Kinect and RealSense recordings, and live cameras.
vrecon_part(
  HEADERS io/capture.hpp
  USES io/capture options
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> opencv_core opencv_imgproc realsense2::realsense2
        vrecon_containers)
vrecon_use_version(image_index.cpp)
