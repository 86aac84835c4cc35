# PLY files, which need no other library.
vrecon_part(
  HEADERS io/ply_file.hpp
  USES geometry)
