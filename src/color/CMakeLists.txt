# Sampling and blending the photos on a mesh, and baking them into a texture.
vrecon_part(
  HEADERS color/baking.hpp color/coloring.hpp color/painter.hpp
  USES depth)
