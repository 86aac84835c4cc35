# Deformation graphs, tracking, sliding fusion, view alignment and TSDF fusion.
vrecon_part(
  HEADERS fusion/sliding_fusion.hpp fusion/tsdf.hpp fusion/view_alignment.hpp
  USES depth)
