# Frames in, meshes out.
vrecon_part(
  HEADERS frame_maker.hpp reconstructor.hpp
  USES fusion implicit options sensor)
