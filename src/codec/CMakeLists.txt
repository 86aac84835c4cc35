# Coding meshes compactly, for takes and the playback page.
vrecon_part(
  USES geometry
  LINKS meshoptimizer::meshoptimizer ZLIB::ZLIB)
