# Tracking one mesh and its texture through a take, and coding meshes compactly.
vrecon_part(
  USES color fusion
  LINKS meshoptimizer::meshoptimizer $<BUILD_INTERFACE:nanoflann::nanoflann> ZLIB::ZLIB)
