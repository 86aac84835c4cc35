#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/sensor/intake.hpp>

#include "calibration/alignment.hpp"
#include "calibration/registration.hpp"
#include "camera/upright.hpp"
#include "core/digest.hpp"
#include "depth/plausibility.hpp"
#include "segmentation/subject_segmenter.hpp"

namespace vrecon {
namespace {

constexpr float kLargeDisagreementM = 0.015f;

bool lacks_masks(const FrameSet& frame) {
  return std::ranges::any_of(frame.views, [](const View& view) { return !view.depth.empty() && view.mask.empty(); });
}

bool shows_something(const View& view) {
  for (std::size_t i = 0; i < view.depth.pixels.size(); ++i) {
    if (view.depth.pixels[i] != 0 && (view.mask.empty() || view.mask.pixels[i] != 0)) return true;
  }
  return false;
}

std::vector<std::string> describe_furniture(const SubjectSegmenter& stage) {
  std::vector<std::string> lines;
  for (const Vec3& p : stage.furniture_m()) {
    lines.push_back(
        fmt::format("something that stands still at ({:.1f}, {:.1f}, {:.1f}) is left out as furniture; a recording of "
                    "the empty room would settle what belongs to it",
                    p.x(), p.y(), p.z()));
  }
  return lines;
}

const char* describe(Emptied step, bool mask_given) {
  switch (step) {
    case Emptied::kDropped:
      return "no depth image for this frame";
    case Emptied::kByMask:
      return mask_given ? "the mask is empty"
                        : "it sees no subject in the space that the cameras share, or within the bounds";
    case Emptied::kByMissingDepth:
      return "no depth was measured inside the mask";
    default:
      return "all depth inside the mask was removed as flying pixels, specks or background";
  }
}

}  // namespace

Intake::Intake(const Rig& rig, StageOptions options, Device device)
    : rig_(rig),
      stage_options_(std::move(options)),
      device_(resolve(device)),
      depth_proven_(rig.cameras.size()),
      pose_proven_(rig.cameras.size()),
      had_color_(rig.cameras.size()) {
  validate(rig);
  set_upright();
}

void Intake::set_upright() {
  upright_ = rig_;
  world_from_upright_.setIdentity();
  const Vec3 up = up_direction(rig_);
  world_from_upright_.linear() = upright_from_world(up, up.unitOrthogonal()).transpose();
  for (const Camera& camera : rig_.cameras) {
    world_from_upright_.translation() += camera.world_from_depth.translation() / float(rig_.cameras.size());
  }
  upright_.up = Vec3::UnitY();
  for (Camera& camera : upright_.cameras) {
    camera.world_from_depth = world_from_upright_.inverse() * camera.world_from_depth;
  }
}

Survey Intake::survey(std::vector<FrameSet> frames, bool correct_poses) {
  Survey found{std::vector<float>(rig_.cameras.size())};
  std::vector<std::uint64_t> digests;
  for (const FrameSet& frame : frames) {
    validate(frame, rig_);
    Digest digest;
    for (const View& view : frame.views) digest.add(view.depth.pixels).add(view.mask.pixels);
    digests.push_back(digest.value());
  }
  for (std::size_t f = 0; f < frames.size(); ++f) {
    if (std::ranges::any_of(frames[f].views, shows_something) && std::ranges::count(digests, digests[f]) == 1)
      found.frames[frames[f].number] = digests[f];
  }
  Digest outcome;
  if (std::ranges::any_of(frames, lacks_masks)) {
    const SubjectSegmenter& stage = *(stage_ = std::make_shared<SubjectSegmenter>(rig_, frames, stage_options_));
    if (const std::optional<Plane>& floor = stage.floor(); floor && !rig_.up) rig_.up = floor->normal();
    found.warnings = describe_furniture(stage);
    for (const std::uint64_t digest : digests) outcome.add(std::array{digest});
  } else if (!frames.empty() && (stage_options_.bounds_m || !stage_options_.empty_room.empty())) {
    throw Error(
        "bounds and an empty room serve to find the subjects, but this capture has masks; expected one or the other");
  }
  if (correct_poses && rig_.cameras.size() > 1) {
    std::vector<Moment> moments(frames.size());
    parallel_for(std::ssize(frames), [&](std::int64_t f) {
      if (stage_) stage_->find_subjects(frames[f]);
      moments[f] = scan_frame(frames[f], rig_);
    });
    found.corrections_m = refine_poses(rig_, moments);
    if (stage_) stage_->set_poses(rig_);
  }
  set_upright();
  found.up = up_direction(rig_);
  found.outcome = outcome.add(found.corrections_m).value();
  surveyed_ = std::move(frames);
  return found;
}

/// Lets the survey's frames prove what they can, so that a range of frames is not refused where a whole run goes on.
void Intake::consult_survey() {
  std::vector<DepthMap> maps;
  for (FrameSet& frame : std::exchange(surveyed_, {})) {
    if (stage_) stage_->find_subjects(frame);
    prepare_views(frame, upright_, maps);
    for (const DepthMap& map : maps) {
      if (!implausible_depth(frame.views[map.camera], rig_.cameras[map.camera])) depth_proven_[map.camera] = true;
    }
    const Alignment alignment = check_alignment(maps, rig_);
    if (alignment.misfit) continue;
    for (const int camera : alignment.compared) pose_proven_[camera] = true;
  }
}

Findings Intake::prepare(const FrameSet& given, std::vector<DepthMap>& maps) {
  validate(given, rig_);
  if (given.number == 0) surveyed_.clear();  // They only stand in for the frames before a range.
  Findings findings;
  if (lacks_masks(given)) {
    if (!stage_)
      findings.warnings = describe_furniture(
          *(stage_ = std::make_shared<SubjectSegmenter>(rig_, std::span(&given, 1), stage_options_)));
    stage_->find_subjects(masked_ = given);
  }
  const FrameSet& frame = lacks_masks(given) ? masked_ : given;
  const int count = int(frame.views.size());
  const std::vector<Emptied> steps = prepare_views(frame, upright_, maps, device_);
  for (int c = 0; c < count; ++c) {
    const std::string& name = rig_.cameras[c].name;
    if (const std::optional<std::string> doubt = implausible_depth(given.views[c], rig_.cameras[c])) {
      consult_survey();
      if (!depth_proven_[c]) throw Error("{}", *doubt);
      findings.warnings.push_back(*doubt);
    } else if (steps[c] == Emptied::kNo) {
      depth_proven_[c] = true;
    }
    if (steps[c] != Emptied::kNo)
      findings.warnings.push_back(fmt::format("{}: {}", name, describe(steps[c], !given.views[c].mask.empty())));
    if (!frame.views[c].color.empty()) {
      had_color_[c] = true;
    } else if (had_color_[c] && steps[c] == Emptied::kNo) {
      findings.warnings.push_back(name + ": no colour image for this frame");
    }
  }
  std::vector<DepthMap> copies;
  for (const DepthMap& map : maps) {
    if (device_ == Device::kCuda) copies.push_back(map.to(Device::kCpu));
  }
  const std::span<const DepthMap> checked = device_ == Device::kCuda ? copies : maps;
  check_fit(checked, findings);
  if (const auto* cut = find_cut_off(checked)) {
    findings.warnings.push_back(
        fmt::format("{}: the subject runs out of the image where no other camera sees it, so the mesh is cut off there",
                    rig_.cameras[cut->camera].name));
  }
  return findings;
}

void Intake::check_fit(std::span<const DepthMap> maps, Findings& findings) {
  const Alignment alignment = check_alignment(maps, rig_);
  if (alignment.misfit) {
    consult_survey();
    if (!std::ranges::all_of(alignment.compared, [&](int camera) { return pose_proven_[camera]; })) {
      throw Error("{}", *alignment.misfit);
    }
    findings.warnings.emplace_back(
        "the cameras' views do not fit together, as they do in other frames (did one move?)");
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
