# The likelihood of a normal, given what a mirror reflects. It is separate from specular/ so that a GPU machine can
# build it without that part's dependencies.
vrecon_part(
  USES core
  LINKS hwy::hwy)
