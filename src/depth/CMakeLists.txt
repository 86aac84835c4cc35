# Cleaning one depth image, and checking that it can be right.
# Highway compiles a file once for each instruction set.
vrecon_part(
  APART depth_filter.cpp
  HEADERS depth/depth_map.hpp
  USES geometry
  LINKS hwy::hwy)
