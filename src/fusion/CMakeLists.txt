# Deformation graphs, tracking, sliding fusion and TSDF fusion.
vrecon_part(
  HEADERS fusion/sliding_fusion.hpp fusion/tsdf.hpp
  USES depth)
