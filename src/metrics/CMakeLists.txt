# How far one mesh is from another.
vrecon_part(
  HEADERS metrics/comparison.hpp
  USES geometry
  LINKS $<BUILD_INTERFACE:nanoflann::nanoflann>)
