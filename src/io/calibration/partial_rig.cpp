#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <vrecon/core/error.hpp>
#include <vrecon/io/partial_rig.hpp>

namespace vrecon {
namespace {

/// Makes a rotation orthonormal again after a file rounded it to a few digits. Each step is R -= R (R^T R - I) / 2,
/// the Newton-Schulz iteration for the nearest rotation. One that is exact already keeps its bits.
void make_rigid(Pose& pose) {
  constexpr int kSteps = 3;
  constexpr float kTolerance = 1e-6f;
  for (int step = 0; step < kSteps; ++step) {
    const Eigen::Matrix3f error = pose.linear().transpose() * pose.linear() - Eigen::Matrix3f::Identity();
    if (error.cwiseAbs().maxCoeff() > kTolerance) pose.linear() -= 0.5f * pose.linear() * error;
  }
}

struct MissingField {
  std::string name;      ///< The field's name in rig.json.
  std::string expected;  ///< What it should hold.
};

std::vector<MissingField> missing_from(const PartialCamera& camera) {
  std::vector<MissingField> missing;
  if (!camera.depth_unit_m)
    missing.emplace_back("depth_unit_m", "the metres in one step of the depth image, such as 0.001");
  if (!camera.world_from_depth)
    missing.emplace_back("world_from_depth", "4 rows of 4 numbers; calibrate the rig to find them");
  if (!camera.depth) missing.emplace_back("depth", "the lens: width, height, fx, fy, cx and cy");
  const auto check_size = [&](const std::optional<Lens>& lens, const std::string& name) {
    if (lens && lens->width == 0) missing.emplace_back(name + ".width", "a number of pixels");
    if (lens && lens->height == 0) missing.emplace_back(name + ".height", "a number of pixels");
  };
  check_size(camera.depth, "depth");
  check_size(camera.color, "color");
  if (camera.color && !camera.color_from_depth)
    missing.emplace_back("color_from_depth", "4 rows of 4 numbers, since there is a \"color\" lens");
  return missing;
}

/// Returns whether both give the same kind of thing. Unless their names match, they are then different cameras.
bool overlap(const PartialCamera& a, const PartialCamera& b) {
  return (a.world_from_depth && b.world_from_depth) || (a.depth && b.depth) ||
         (a.color_from_depth && b.color_from_depth) || (!a.serial.empty() && !b.serial.empty());
}

void fill(PartialCamera& camera, const PartialCamera& more) {
  if (camera.name.empty()) camera.name = more.name;
  if (camera.serial.empty()) camera.serial = more.serial;
  if (!camera.world_from_depth) {
    camera.world_from_depth = more.world_from_depth;
    camera.pose_of_color = more.pose_of_color;
  }
  if (!camera.depth_unit_m) camera.depth_unit_m = more.depth_unit_m;
  if (!camera.depth) camera.depth = more.depth;
  if (!camera.color) camera.color = more.color;
  if (!camera.color_from_depth) camera.color_from_depth = more.color_from_depth;
  camera.resolve_pose();
}

/// Returns the index of each camera, under both its name and its serial number.
std::map<std::string, std::size_t> index_of(const PartialRig& partial) {
  std::map<std::string, std::size_t> places;
  for (std::size_t c = 0; c < partial.cameras.size(); ++c)
    places.insert({{partial.cameras[c].name, c}, {partial.cameras[c].serial, c}});
  places.erase("");
  return places;
}

}  // namespace

void PartialCamera::resolve_pose() {
  if (!pose_of_color || !world_from_depth || !color_from_depth) return;
  world_from_depth = *world_from_depth * *color_from_depth;
  pose_of_color = false;
}

PartialRig to_partial(const Rig& rig) {
  PartialRig partial{.fps = rig.fps, .up = rig.up};
  for (const Camera& camera : rig.cameras) {
    partial.cameras.push_back({.name = camera.name,
                               .serial = camera.serial,
                               .depth_unit_m = camera.float_depth_unit_m.value_or(camera.depth_unit_m),
                               .world_from_depth = camera.world_from_depth,
                               .depth = camera.depth,
                               .color = camera.color,
                               .color_from_depth = camera.color_from_depth});
  }
  return partial;
}

Rig complete(const PartialRig& partial) {
  Rig rig{.up = partial.up};
  if (partial.fps) rig.fps = *partial.fps;
  for (const PartialCamera& camera : partial.cameras) {
    if (const std::vector<MissingField> missing = missing_from(camera); !missing.empty())
      throw Error("{}: {} is missing; expected {}", camera.name, missing[0].name, missing[0].expected);
    const Pose color_from_depth = camera.color_from_depth.value_or(Pose::Identity());
    if (!camera.color && !color_from_depth.matrix().isIdentity()) {
      throw Error("{}: color is missing; expected the colour camera's lens, since color_from_depth is given",
                  camera.name);
    }
    rig.cameras.push_back({.name = camera.name,
                           .depth_unit_m = camera.depth_unit_m.value_or(0),
                           .world_from_depth = camera.world_from_depth.value_or(Pose::Identity()),
                           .depth = camera.depth.value_or(Lens{}),
                           .color = camera.color,
                           .color_from_depth = color_from_depth,
                           .serial = camera.serial});
  }
  validate(rig);
  for (Camera& camera : rig.cameras) {
    make_rigid(camera.world_from_depth);
    make_rigid(camera.color_from_depth);
  }
  return rig;
}

std::vector<std::string> list_unknowns(const PartialRig& partial) {
  constexpr std::size_t kMostNamed = 8;  // Further cameras are only counted.
  std::map<std::string, std::vector<std::string>> cameras_by_field;
  for (const PartialCamera& camera : partial.cameras) {
    for (const MissingField& field : missing_from(camera)) cameras_by_field[field.name].push_back(camera.name);
    if (camera.pose_of_color)
      cameras_by_field["color_from_depth (the pose is the colour camera's until it is known)"].push_back(camera.name);
  }
  std::vector<std::string> lines;
  lines.reserve(cameras_by_field.size());
  for (const auto& [field, names] : cameras_by_field) {
    const std::span named = std::span(names).first(std::min(kMostNamed, names.size()));
    std::string line = fmt::format("{} is unknown for {}", field, fmt::join(named, ", "));
    if (named.size() < names.size()) line += fmt::format(" and {} more", names.size() - named.size());
    lines.push_back(line);
  }
  return lines;
}

void merge(PartialRig& rig, const PartialRig& more) {
  // The up direction belongs to the same world as the poses, so it comes from the file that gives those first.
  const auto has_pose = [](const PartialCamera& camera) { return camera.world_from_depth.has_value(); };
  if (!rig.up && std::ranges::none_of(rig.cameras, has_pose)) rig.up = more.up;
  if (!rig.fps) rig.fps = more.fps;
  rig.notes.insert(rig.notes.end(), more.notes.begin(), more.notes.end());
  const std::map<std::string, std::size_t> places = index_of(rig);
  const std::size_t known = rig.cameras.size();
  std::size_t next = 0;  // Matching by order goes on from this camera.
  for (const PartialCamera& camera : more.cameras) {
    const auto same = places.find(places.contains(camera.serial) ? camera.serial : camera.name);
    if (same != places.end()) {
      PartialCamera& first = rig.cameras[same->second];
      if ((first.depth && camera.depth) || (first.world_from_depth && camera.world_from_depth)) {
        rig.notes.push_back(camera_warning(WarningCode::kCalibrationFile, first.name,
                                           "two files give its lens or pose, and the earlier one counts"));
      }
      fill(first, camera);
      continue;
    }
    while (next < known && overlap(rig.cameras[next], camera)) ++next;
    if (next < known) {
      fill(rig.cameras[next++], camera);
    } else {
      rig.cameras.push_back(camera);
    }
  }
}

void name_cameras(PartialRig& partial) {
  std::map<std::string, std::size_t> taken = index_of(partial);
  for (std::size_t c = 0; c < partial.cameras.size(); ++c) {
    if (!partial.cameras[c].name.empty()) continue;
    std::string name = fmt::format("cam{}", c);
    while (taken.contains(name)) name += '_';
    partial.cameras[c].name = name;
  }
}

void pick_cameras(PartialRig& partial, const std::vector<std::string>& names) {
  const std::map<std::string, std::size_t> places = index_of(partial);
  std::vector<PartialCamera> picked;
  std::set<std::size_t> taken;
  for (const std::string& name : names) {
    const auto found = places.find(name);
    if (found == places.end()) {
      throw Error("there is no camera {:?}; the {} cameras are named from {} to {}", name, partial.cameras.size(),
                  partial.cameras.front().name, partial.cameras.back().name);
    }
    if (!taken.insert(found->second).second) throw Error("the camera {} is picked twice", name);
    picked.push_back(partial.cameras[found->second]);
  }
  partial.cameras = picked;
}

}  // namespace vrecon
