# Cleaning depth images, checking that they can be right, and finding occlusions and the room's planes in them.
# Highway compiles a file once for each instruction set.
vrecon_part(
  APART depth_filter.cpp
  HEADERS depth/confidence.hpp depth/depth_map.hpp
  USES geometry
  LINKS hwy::hwy)
