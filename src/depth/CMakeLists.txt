# Cleaning one depth image, and checking that it can be right.
vrecon_part(
  HEADERS depth/depth_map.hpp
  USES geometry
  LINKS hwy::hwy)
