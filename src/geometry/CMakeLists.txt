# Meshes and volumes: the BVH, marching cubes, simplifying and rasterising.
vrecon_part(
  HEADERS geometry/cleanup.hpp geometry/device_mesh.hpp geometry/field.hpp geometry/field_sampling.hpp
          geometry/heads.hpp geometry/marching_cubes.hpp geometry/mesh.hpp geometry/simplify.hpp geometry/texture.hpp
          geometry/voxel_grid.hpp
  USES camera
  LINKS meshoptimizer::meshoptimizer)
