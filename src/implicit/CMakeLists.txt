# The PSDF encoder, GeoNet and ColorNet.
vrecon_part(
  HEADERS implicit/colornet.hpp implicit/geonet.hpp implicit/observation.hpp implicit/psdf.hpp 
  USES color nn
  LINKS hwy::hwy)
