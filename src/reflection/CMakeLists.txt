# The likelihood of a normal, given what a mirror reflects. It is apart from specular/ so that a GPU machine can build it.
vrecon_part(
  USES core
  LINKS hwy::hwy)
