# Lenses, rigs, frames and photos.
vrecon_part(
  HEADERS camera/frame.hpp camera/frame_source.hpp camera/lens.hpp camera/photo.hpp camera/rig.hpp
  USES core)
