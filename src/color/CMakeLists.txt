# Sampling and blending the photos on a mesh, and baking them into a texture.
vrecon_part(
  USES depth)
