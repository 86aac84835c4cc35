#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/sensor/alignment.hpp>
#include <vrecon/sensor/intake.hpp>
#include <vrecon/sensor/view_checks.hpp>

namespace vrecon {
namespace {

constexpr float kLargeDisagreementM = 0.015f;

const char* describe(Emptied step) {
  switch (step) {
    case Emptied::kDropped:
      return "no depth image for this frame";
    case Emptied::kByMask:
      return "the mask is empty";
    case Emptied::kByMissingDepth:
      return "no depth was measured inside the mask";
    default:
      return "all depth inside the mask was removed as flying pixels, specks or background";
  }
}

}  // namespace

Intake::Intake(const Rig& rig)
    : rig_(rig),
      upright_(rig),
      depth_proven_(rig.cameras.size()),
      pose_proven_(rig.cameras.size()),
      had_color_(rig.cameras.size()) {
  validate(rig);
  const Vec3 up = up_direction(rig), side = up.unitOrthogonal();
  world_from_upright_.linear() << side, up, side.cross(up);
  for (const Camera& camera : rig.cameras) {
    world_from_upright_.translation() += camera.world_from_depth.translation() / float(rig.cameras.size());
  }
  upright_.up = Vec3::UnitY();
  for (Camera& camera : upright_.cameras) {
    camera.world_from_depth = world_from_upright_.inverse() * camera.world_from_depth;
  }
}

Findings Intake::prepare(const FrameSet& frame, std::vector<DepthMap>& maps) {
  validate(frame, rig_);
  const int count = int(frame.views.size());
  Findings findings;
  maps.resize(count);
  std::vector<Emptied> steps(count);
  std::vector<std::optional<std::string>> doubts(count);
  parallel_for(count, [&](std::int64_t c) {
    doubts[c] = implausible_depth(frame.views[c], rig_.cameras[c]);
    steps[c] = prepare_depth(frame.views[c], upright_.cameras[c], maps[c]);
    maps[c].camera = int(c);
  });
  for (int c = 0; c < count; ++c) {
    const std::string& name = rig_.cameras[c].name;
    if (const std::optional<std::string>& doubt = doubts[c]) {
      if (!depth_proven_[c]) throw Error("{}", *doubt);
      findings.warnings.push_back(*doubt);
    } else if (steps[c] == Emptied::kNo) {
      depth_proven_[c] = true;
    }
    if (steps[c] != Emptied::kNo) findings.warnings.push_back(fmt::format("{}: {}", name, describe(steps[c])));
    if (!frame.views[c].color.empty()) {
      had_color_[c] = true;
    } else if (had_color_[c] && steps[c] == Emptied::kNo) {
      findings.warnings.push_back(name + ": no colour image for this frame");
    }
  }
  std::erase_if(maps, [&](const DepthMap& map) { return steps[map.camera] != Emptied::kNo; });
  check_fit(maps, findings);
  if (const auto* cut = find_cut_off(maps)) {
    findings.warnings.push_back(
        fmt::format("{}: the subject runs out of the image where no other camera sees it, so the mesh is cut off there",
                    rig_.cameras[cut->camera].name));
  }
  return findings;
}

void Intake::check_fit(std::span<const DepthMap> maps, Findings& findings) {
  const Alignment alignment = check_alignment(maps, rig_);
  if (alignment.misfit) {
    if (!std::ranges::all_of(alignment.compared, [&](int camera) { return pose_proven_[camera]; })) {
      throw Error("{}", *alignment.misfit);
    }
    findings.warnings.emplace_back("the cameras' views do not fit together, as they did earlier (did one move?)");
  } else {
    for (const int camera : alignment.compared) pose_proven_[camera] = true;
  }
  findings.disagreement_m.assign(rig_.cameras.size(), std::nullopt);
  for (std::size_t m = 0; m < maps.size(); ++m) {
    const int camera = maps[m].camera;
    findings.disagreement_m[camera] = alignment.disagreement_m[m];
    if (alignment.disagreement_m[m].value_or(0) > kLargeDisagreementM) {
      findings.warnings.push_back(
          fmt::format("{}: its surface is more than {:g} mm from the other cameras'; check its calibration and timing",
                      rig_.cameras[camera].name, 1000 * kLargeDisagreementM));
    }
  }
}

}  // namespace vrecon
