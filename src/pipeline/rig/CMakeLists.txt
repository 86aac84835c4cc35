# What vrecon-rig does.
vrecon_part(
  HEADERS io/rig_jobs.hpp
  USES calibration io/board)
