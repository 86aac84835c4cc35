#include "specular/diagnosis.hpp"

#include <vrecon/core/error.hpp>

namespace vrecon::specular {

void refuse(std::string_view cause) {
  throw Error("{}. The method \"hull\" gives the shape that the masks alone show", cause).about("method");
}

void check_appearance(const Scene& scene, const Appearance& appearance) {
  // On simulated mirrors that stood still, none of the other figures led the direction's by more than 0.01, and the
  // place never explained more than 0.04 of what the direction left.
  constexpr float kMatteLead = 0.08f, kMinMatteShare = 0.45f;
  constexpr float kTurntableLead = 0.01f;
  constexpr float kMaxSharePainted = 0.11f;
  const float by_surface = std::max(appearance.by_place, appearance.by_normal);
  if (by_surface > std::max(appearance.by_direction + kMatteLead, kMinMatteShare)) {
    refuse("the object is matte: each of its points looks the same in all photos, and expected was a polished one");
  }
  // A flash also moves with the camera, so the backgrounds must speak for a turntable too.
  if (appearance.by_bearing > appearance.by_direction + kTurntableLead && !scene.backgrounds_match) {
    refuse(
        "the object stood on a turntable: its reflections turn with the camera. It and its surroundings must stay "
        "still while the camera moves");
  }
  if (appearance.by_place_too > kMaxSharePainted) {
    refuse("the object's colour varies from place to place, as paint or tarnish does; expected metal of one colour");
  }
}

float min_agreement(const Scene& scene) {
  // Any two places with sky above and ground below agree to about 0.35. So more is needed of a given panorama if the
  // backgrounds have not confirmed that it shows the right place.
  constexpr float kOfRightPlace = 0.25f;
  constexpr float kOfUnconfirmedPlace = 0.5f;
  return scene.backgrounds_match || scene.surroundings.is_estimated() ? kOfRightPlace : kOfUnconfirmedPlace;
}

std::string explain_disagreement(const Scene& scene, float agreement, float expected) {
  const std::string figures = fmt::format("(agreement {:.2f}; expected at least {:.2f})", agreement, expected);
  if (scene.surroundings.is_estimated()) {
    return fmt::format(
        "the object shows no clear reflection of its surroundings {}: it is too rough or too finely embossed to be a "
        "mirror, or its poses or masks are far off",
        figures);
  }
  return fmt::format("the object's reflections do not match the panorama {}, {}", figures,
                     scene.backgrounds_match
                         ? "although the photos' backgrounds do: the object is rough, its masks are far off, or it "
                           "mirrors things close by that the panorama lacks"
                         : "nor do the photos' backgrounds: the panorama is of another place or time. Without one, the "
                           "surroundings are estimated from the photos");
}

}  // namespace vrecon::specular
