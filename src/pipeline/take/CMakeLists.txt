# Tracking and coding meshes into a take file.
vrecon_part(
  HEADERS take/writer.hpp
  USES io/take take)
