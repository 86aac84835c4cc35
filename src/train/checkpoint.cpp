#include "train/checkpoint.hpp"

#include <vrecon/core/error.hpp>

namespace vrecon {

void CheckpointFiles::save(const Module& network, const Optimizer& optimizer, int step) const {
  TensorFile file;
  file.metadata = {{"format", format}, {"settings", settings}};
  file.set<std::int32_t>("step", std::array{step});
  store(network.parameters(), file);
  store(optimizer.state(), file);
  file.write(state);
  network.save(weights);
}

int CheckpointFiles::resume(const Module& network, const Optimizer& optimizer) const {
  const std::string folder = state.parent_path().string();
  if (!exists(state)) {
    if (!exists(weights)) return 0;
    throw Error("{} holds weights that training would overwrite; choose another folder", folder);
  }
  TensorFile file = TensorFile::read(state);
  file.expect_format(format);
  if (file.metadata["settings"] != settings) {
    throw Error("{} holds a run with {}, not {}; give those options to go on with it, or choose another folder", folder,
                file.metadata["settings"], settings);
  }
  restore(network.parameters(), file);
  restore(optimizer.state(), file);
  network.save(weights);
  return file.get<std::int32_t>("step").at(0);
}

}  // namespace vrecon
