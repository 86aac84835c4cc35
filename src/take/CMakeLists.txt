# Tracking one mesh and its texture through a take.
vrecon_part(
  HEADERS take/tracker.hpp
  USES codec color fusion
  LINKS $<BUILD_INTERFACE:nanoflann::nanoflann>)
