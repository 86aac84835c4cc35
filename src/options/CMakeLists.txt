# What the jobs' tables of options are made of.
vrecon_part(
  HEADERS option_table.hpp
  USES camera)
