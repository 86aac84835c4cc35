#include "camera/lens_checks.hpp"

#include <fmt/format.h>

namespace vrecon {
namespace {

/// A real lens is centred to within a few hundredths of the image, though some modes are cropped to one side. The
/// lens of another mode is off along both axes the same way, or far along one.
bool is_off_center(const Lens& lens) {
  constexpr float kMostAlongOne = 0.115f, kMostAlongBoth = 0.06f;
  const Vec2 off(lens.cx / float(lens.width) - 0.5f, lens.cy / float(lens.height) - 0.5f);
  return off.cwiseAbs().maxCoeff() > kMostAlongOne || off.minCoeff() > kMostAlongBoth ||
         off.maxCoeff() < -kMostAlongBoth;
}

}  // namespace

std::vector<Warning> check_lenses(std::string_view camera, const std::optional<Lens>& depth,
                                  const std::optional<Lens>& color) {
  std::vector<Warning> warnings;
  for (const auto& [kind, lens] : {std::pair{"depth", depth}, std::pair{"colour", color}}) {
    if (!lens || !is_off_center(*lens)) continue;
    warnings.push_back(
        {WarningCode::kDoubtfulLens,
         fmt::format("the {} lens of {} has cx {:.0f} and cy {:.0f}, far from the centre of its {} x {} images; unless "
                     "those are cropped, it is the calibration of another mode or resolution, and bends the mesh",
                     kind, camera, lens->cx, lens->cy, lens->width, lens->height),
         std::string(camera)});
  }
  return warnings;
}

}  // namespace vrecon
