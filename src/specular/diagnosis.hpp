#pragma once

#include "specular/appearance.hpp"

/// Tells the captures that the method cannot handle from those that it can, and names what is wrong with them.
namespace vrecon::specular {

/// Throws an Error if the object is matte, varies in colour or stood on a turntable. The scene must be calibrated.
void check_appearance(const Scene& scene, const Appearance& appearance);

/// Returns the least ReflectionComparison::agreement at which a finished mesh can be trusted.
float min_agreement(const Scene& scene);

/// Returns a sentence that gives the likely causes of an agreement below `expected`.
std::string explain_disagreement(const Scene& scene, float agreement, float expected);

/// Throws an Error that gives this cause, and points to the visual hull as a way out.
[[noreturn]] void refuse(std::string_view cause);

}  // namespace vrecon::specular
