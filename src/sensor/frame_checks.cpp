#include "sensor/frame_checks.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>

#include "calibration/alignment.hpp"
#include "depth/plausibility.hpp"
#include "depth/occlusion.hpp"

namespace vrecon {
namespace {

constexpr float kLargeDisagreementM = 0.015f;

Warning describe(Emptied step, const std::string& camera, bool mask_given) {
  switch (step) {
    case Emptied::kDropped:
      return camera_warning(WarningCode::kMissingView, camera, "no depth image for this frame");
    case Emptied::kByMask:
      return camera_warning(WarningCode::kEmptyMask, camera,
                            mask_given ? "the mask is empty" : "it sees no subject on the stage, or within the bounds");
    case Emptied::kByMissingDepth:
      return camera_warning(WarningCode::kNoDepthInMask, camera, "no depth was measured inside the mask");
    default:
      return camera_warning(WarningCode::kDepthRemoved, camera,
                            "all depth inside the mask was removed as flying pixels, specks or background");
  }
}

}  // namespace

FrameDiagnostics FrameChecks::check(const FrameSet& given, const Rig& rig, std::span<const Emptied> steps,
                            std::span<const DepthMap> maps) {
  if (given.number == 0) proof_.clear();  // It only stands in for the frames before a range.
  FrameDiagnostics findings;
  for (std::size_t c = 0; c < steps.size(); ++c) check_view(given.views[c], c, rig, steps[c], findings);
  check_fit(maps, rig, findings);
  if (const DepthMap* cut = find_cut_off(maps)) {
    findings.warnings.push_back(
        camera_warning(WarningCode::kCutOff, rig.cameras[cut->camera].name,
                       "the subject runs out of the image where no other camera sees it, so the mesh is cut off there"));
  }
  return findings;
}

void FrameChecks::consult_proof(const Rig& rig) {
  for (const FrameSet& frame : std::exchange(proof_, {})) {
    const std::vector<DepthMap> maps = prepare_with_occlusions(frame, rig);
    for (const DepthMap& map : maps) {
      if (!implausible_depth(frame.views[map.camera], rig.cameras[map.camera])) depth_proven_[map.camera] = true;
    }
    const Alignment alignment = check_alignment(maps, rig);
    if (alignment.misfit) continue;
    for (const int camera : alignment.compared) pose_proven_[camera] = true;
  }
}

void FrameChecks::check_view(const View& view, std::size_t camera, const Rig& rig, Emptied step, FrameDiagnostics& findings) {
  const std::string& name = rig.cameras[camera].name;
  if (const std::optional<std::string> doubt = implausible_depth(view, rig.cameras[camera])) {
    consult_proof(rig);
    if (!depth_proven_[camera]) throw Error("{}", *doubt);
    findings.warnings.push_back({WarningCode::kImplausibleDepth, *doubt, name});
  } else if (step == Emptied::kNo) {
    depth_proven_[camera] = true;
  }
  if (step != Emptied::kNo)
    findings.warnings.push_back(describe(step, name, !view.mask.empty()));
  if (!view.color.empty()) {
    had_color_[camera] = true;
  } else if (had_color_[camera] && step == Emptied::kNo) {
    findings.warnings.push_back(camera_warning(WarningCode::kMissingPhoto, name, "no colour image for this frame"));
  }
}

void FrameChecks::check_fit(std::span<const DepthMap> maps, const Rig& rig, FrameDiagnostics& findings) {
  const Alignment alignment = check_alignment(maps, rig);
  findings.disagreement_m.assign(rig.cameras.size(), std::nullopt);
  for (std::size_t m = 0; m < maps.size(); ++m) findings.disagreement_m[maps[m].camera] = alignment.disagreement_m[m];
  if (alignment.misfit) {
    consult_proof(rig);
    if (!std::ranges::all_of(alignment.compared, [&](int camera) { return pose_proven_[camera]; }))
      throw Error("{}", *alignment.misfit);
    findings.warnings.push_back(
        camera_warning(WarningCode::kNoOverlap, rig.cameras[alignment.odd_camera].name,
                       "its view does not overlap the others', as it does in other frames (did it move?)"));
    return;
  }
  for (const int camera : alignment.compared) pose_proven_[camera] = true;

  // One camera that is off raises its neighbours' disagreement too, but its own the most.
  const auto worst = std::ranges::max_element(findings.disagreement_m);
  if (*worst > kLargeDisagreementM) {
    findings.warnings.push_back(
        camera_warning(WarningCode::kDisagreement, rig.cameras[worst - findings.disagreement_m.begin()].name,
                       fmt::format("its surface is more than {:g} mm from the other cameras'; check its calibration and timing",
                                   1000 * kLargeDisagreementM)));
  }
}

}  // namespace vrecon
