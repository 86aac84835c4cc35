# The likelihood of a normal, given what a mirror reflects. It is separate from specular/ so that a GPU machine can
# build it without that part's dependencies.
# Highway compiles a file once for each instruction set.
vrecon_part(
  APART likelihood.cpp
  USES core
  LINKS hwy::hwy)
