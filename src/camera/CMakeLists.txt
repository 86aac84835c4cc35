# Lenses, rigs, frames and photos.
vrecon_part(
  HEADERS camera/frame.hpp camera/lens.hpp camera/photo.hpp camera/rig.hpp
  USES core)
