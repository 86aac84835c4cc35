# Training the networks. No other part needs libtorch.
# The mock GPU of the tests replaces torch_device.cpp.
vrecon_part(
  APART torch_device.cpp
  HEADERS train/trainer.hpp
  USES metrics pipeline/reconstructor samples
  LINKS vrecon_torch)
