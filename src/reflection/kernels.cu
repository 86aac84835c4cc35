#include "core/cuda/launch.cuh"
#include "reflection/likelihood.hpp"

namespace vrecon {

VRECON_KERNEL(specular::ScoreNormals);

}  // namespace vrecon
