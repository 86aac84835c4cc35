# What vrecon-rig does.
vrecon_part(
  HEADERS io/rig_jobs.hpp
  USES io/board sensor)
