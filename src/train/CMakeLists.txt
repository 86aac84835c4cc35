# Training the networks. No other part needs libtorch.
vrecon_part(
  HEADERS train/trainer.hpp
  USES metrics pipeline/reconstructor samples
  LINKS vrecon_torch)
