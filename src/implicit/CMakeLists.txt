# The PSDF encoder, GeoNet and ColorNet.
# Highway compiles a file once for each instruction set.
vrecon_part(
  APART cell_layers.cpp
  HEADERS implicit/colornet.hpp implicit/geonet.hpp implicit/observation.hpp implicit/psdf.hpp implicit/thin_parts.hpp 
  USES color nn
  LINKS hwy::hwy)
