# Frames in, meshes out.
vrecon_part(
  HEADERS reconstructor.hpp
  USES fusion implicit sensor)
