# Reading and writing images.
vrecon_part(
  HEADERS io/images.hpp
  USES camera
  LINKS opencv_core opencv_imgcodecs libdeflate::libdeflate_shared)
