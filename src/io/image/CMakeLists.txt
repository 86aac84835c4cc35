# Reading and writing images.
vrecon_part(
  HEADERS io/images.hpp
  USES camera
  LINKS opencv_core opencv_imgcodecs opencv_imgproc)
