# The solver for mirror-like objects. It reads no files. reconstruct.cpp runs its stages in order.
# Its folders are one part, so that the hot loops of one can inline the functions of another.
# CGAL takes longer to compile than all the rest.
vrecon_part(
  APART meshing/remeshing.cpp
  HEADERS specular/environment.hpp specular/environment_map.hpp specular/hull.hpp specular/normal_distribution.hpp
          specular/radiometry.hpp specular/reconstruct.hpp specular/refinement.hpp specular/rendering.hpp
          specular/table.hpp specular/tone.hpp specular/tone_curve.hpp specular/views.hpp
  USES rays reflection
  LINKS vrecon_healpix)

# CGAL's own CMake package would change the whole project's compiler flags, and its headers are all that is needed.
find_path(CGAL_INCLUDE_DIR CGAL/version.h REQUIRED)
find_path(HEALPIX_INCLUDE_DIR healpix_cxx/healpix_base.h REQUIRED)
target_include_directories(${part} SYSTEM PRIVATE ${CGAL_INCLUDE_DIR} ${HEALPIX_INCLUDE_DIR})
target_compile_definitions(${part} PRIVATE CGAL_DISABLE_GMP)

# Without this, position-independent code could not inline the functions of one file into the hot loops of another.
target_compile_options(${part} PRIVATE -fno-semantic-interposition)
