#include "sensor/frame_checks.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>

#include "calibration/alignment.hpp"
#include "depth/occlusion.hpp"
#include "depth/plausibility.hpp"

namespace vrecon {
namespace {

constexpr float kLargeDisagreementM = 0.015f;

Warning describe(PrepareStatus status, const std::string& camera, bool mask_given) {
  switch (status) {
    case PrepareStatus::kDropped:
      return camera_warning(WarningCode::kMissingView, camera, "no depth image for this frame");
    case PrepareStatus::kEmptyMask:
      return camera_warning(WarningCode::kEmptyMask, camera,
                            mask_given ? "the mask is empty" : "it sees no subject in the capture volume");
    case PrepareStatus::kNoDepthInMask:
      return camera_warning(WarningCode::kNoDepthInMask, camera, "no depth was measured inside the mask");
    default:
      return camera_warning(WarningCode::kDepthRemoved, camera,
                            "all depth inside the mask was removed as flying pixels, specks or background");
  }
}

}  // namespace

FrameDiagnostics FrameChecks::check(const FrameSet& given, const Rig& rig, std::span<const PrepareStatus> statuses,
                                    std::span<const DepthMap> maps) {
  if (given.number == 0) reference_frames_.clear();  // They only stand in for the frames before a range.
  FrameDiagnostics diagnostics;
  for (std::size_t c = 0; c < statuses.size(); ++c) check_view(given.views[c], c, rig, statuses[c], diagnostics);
  check_fit(maps, rig, diagnostics);
  if (const DepthMap* cut = find_cut_off(maps)) {
    diagnostics.warnings.push_back(camera_warning(
        WarningCode::kCutOff, rig.cameras[cut->camera].name,
        "the subject runs out of the image where no other camera sees it, so the mesh is cut off there"));
  }
  return diagnostics;
}

void FrameChecks::check_reference_frames(const Rig& rig) {
  for (const FrameSet& frame : std::exchange(reference_frames_, {})) {
    const std::vector<DepthMap> maps = prepare_with_occlusions(frame, rig);
    for (const DepthMap& map : maps) {
      if (!implausible_depth(frame.views[map.camera], rig.cameras[map.camera])) depth_verified_[map.camera] = true;
    }
    const Alignment alignment = check_alignment(maps, rig);
    if (alignment.misfit) continue;
    for (const int camera : alignment.compared) pose_verified_[camera] = true;
  }
}

void FrameChecks::check_view(const View& view, std::size_t camera, const Rig& rig, PrepareStatus status,
                             FrameDiagnostics& diagnostics) {
  const std::string& name = rig.cameras[camera].name;
  if (const std::optional<std::string> message = implausible_depth(view, rig.cameras[camera])) {
    check_reference_frames(rig);
    if (!depth_verified_[camera]) throw Error("{}", *message);
    diagnostics.warnings.push_back({WarningCode::kImplausibleDepth, *message, name});
  } else if (status == PrepareStatus::kOk) {
    depth_verified_[camera] = true;
  }
  if (status != PrepareStatus::kOk) diagnostics.warnings.push_back(describe(status, name, !view.mask.empty()));
  if (!view.color.empty()) {
    had_color_[camera] = true;
  } else if (had_color_[camera] && status == PrepareStatus::kOk) {
    diagnostics.warnings.push_back(camera_warning(WarningCode::kMissingPhoto, name, "no colour image for this frame"));
  }
}

void FrameChecks::check_fit(std::span<const DepthMap> maps, const Rig& rig, FrameDiagnostics& diagnostics) {
  const Alignment alignment = check_alignment(maps, rig);
  diagnostics.disagreement_m.assign(rig.cameras.size(), std::nullopt);
  for (std::size_t m = 0; m < maps.size(); ++m)
    diagnostics.disagreement_m[maps[m].camera] = alignment.disagreement_m[m];
  if (alignment.misfit) {
    check_reference_frames(rig);
    if (!std::ranges::all_of(alignment.compared, [&](int camera) { return pose_verified_[camera]; }))
      throw Error("{}", *alignment.misfit);
    diagnostics.warnings.push_back(
        camera_warning(WarningCode::kNoOverlap, rig.cameras[alignment.odd_camera].name,
                       "its view does not overlap the others', as it does in other frames (did it move?)"));
    return;
  }
  for (const int camera : alignment.compared) pose_verified_[camera] = true;

  // One camera that is off raises its neighbours' disagreement too, but its own the most.
  const auto worst = std::ranges::max_element(diagnostics.disagreement_m);
  if (*worst > kLargeDisagreementM) {
    diagnostics.warnings.push_back(camera_warning(
        WarningCode::kDisagreement, rig.cameras[worst - diagnostics.disagreement_m.begin()].name,
        fmt::format("its surface is more than {:g} mm from the other cameras'; check its calibration and timing",
                    1000 * kLargeDisagreementM)));
  }
}

}  // namespace vrecon
