# The PSDF encoder, GeoNet and ColorNet.
vrecon_part(
  HEADERS implicit/colornet.hpp implicit/geonet.hpp implicit/observation.hpp implicit/psdf.hpp implicit/weights.hpp
  USES color nn
  LINKS hwy::hwy)
vrecon_embed(weights.cpp geonet.safetensors colornet.safetensors)
