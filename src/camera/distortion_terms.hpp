#pragma once

#include <vrecon/camera/lens.hpp>
#include <vrecon/core/names.hpp>

namespace vrecon {

/// The coefficients of a Distortion, by the names that rig.json and Python give them.
inline constexpr Names<float Distortion::*, 10> kDistortionTerms = {{{"k1", &Distortion::k1},
                                                                     {"k2", &Distortion::k2},
                                                                     {"p1", &Distortion::p1},
                                                                     {"p2", &Distortion::p2},
                                                                     {"k3", &Distortion::k3},
                                                                     {"k4", &Distortion::k4},
                                                                     {"k5", &Distortion::k5},
                                                                     {"k6", &Distortion::k6},
                                                                     {"codx", &Distortion::codx},
                                                                     {"cody", &Distortion::cody}}};

}  // namespace vrecon
