# Casting rays at a mesh.
vrecon_part(
  USES geometry
  LINKS embree)
