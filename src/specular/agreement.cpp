#include "specular/agreement.hpp"

#include <vrecon/core/error.hpp>

namespace vrecon::specular {

void check_agreement(const Scene& scene, float agreement, float strictness) {
  // Any two places with sky above and ground below agree to about 0.35. So more is needed if the backgrounds have not
  // confirmed that the panorama shows the right place.
  constexpr float kMinWithBackgrounds = 0.25f;
  constexpr float kMinWithoutBackgrounds = 0.5f;
  const bool backgrounds_match = scene.backgrounds_match_panorama();
  const float threshold = strictness * (backgrounds_match ? kMinWithBackgrounds : kMinWithoutBackgrounds);
  if (agreement >= threshold) return;

  const char* causes =
      backgrounds_match
          ? "although the photos' backgrounds do: the object is matte or rough, its masks are far off, or it mirrors "
            "things close by that the panorama lacks"
          : "nor do the photos' backgrounds: the panorama is of another place or time, or the object stood on a "
            "turntable; it and its surroundings must stay still";
  throw Error(
      "the object's reflections do not match the panorama (agreement {:.2f}; expected at least {:.2f}), {}. The "
      "method \"hull\" gives the shape that the masks alone show",
      agreement, threshold, causes)
      .about("method");
}

}  // namespace vrecon::specular
