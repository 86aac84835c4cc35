#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <vrecon/core/error.hpp>
#include <vrecon/io/partial_rig.hpp>

namespace vrecon {
namespace {

/// Removes what rounding to a few digits left in a rotation.
void make_rigid(Pose& pose) {
  for (int step = 0; step < 3; ++step) {
    const Eigen::Matrix3f error = pose.linear().transpose() * pose.linear() - Eigen::Matrix3f::Identity();
    if (error.cwiseAbs().maxCoeff() > 1e-6f) pose.linear() -= 0.5f * pose.linear() * error;
  }
}

/// The fields that a camera lacks, and what each should hold.
std::vector<std::pair<const char*, const char*>> missing_from(const PartialCamera& camera) {
  std::vector<std::pair<const char*, const char*>> missing;
  if (!camera.depth_unit_m)
    missing.emplace_back("depth_unit_m", "the metres in one step of the depth image, such as 0.001");
  if (!camera.world_from_depth)
    missing.emplace_back("world_from_depth", "4 rows of 4 numbers, which vrecon-rig calibrate can find");
  if (!camera.depth) missing.emplace_back("depth", "the lens: width, height, fx, fy, cx and cy");
  for (const auto& [lens, width, height] : {std::tuple{&camera.depth, "depth.width", "depth.height"},
                                            std::tuple{&camera.color, "color.width", "color.height"}}) {
    if (*lens && (*lens)->width == 0) missing.emplace_back(width, "a number of pixels");
    if (*lens && (*lens)->height == 0) missing.emplace_back(height, "a number of pixels");
  }
  if (camera.color && !camera.color_from_depth)
    missing.emplace_back("color_from_depth", "4 rows of 4 numbers, since there is a \"color\" lens");
  return missing;
}

bool overlap(const PartialCamera& a, const PartialCamera& b) {
  return (a.world_from_depth && b.world_from_depth) || (a.depth && b.depth) ||
         (a.color_from_depth && b.color_from_depth) || (!a.serial.empty() && !b.serial.empty());
}

void fill(PartialCamera& camera, const PartialCamera& more) {
  if (camera.name.empty()) camera.name = more.name;
  if (camera.serial.empty()) camera.serial = more.serial;
  if (!camera.world_from_depth)
    camera.world_from_depth = more.world_from_depth, camera.pose_of_color = more.pose_of_color;
  if (!camera.depth_unit_m) camera.depth_unit_m = more.depth_unit_m;
  if (!camera.depth) camera.depth = more.depth;
  if (!camera.color) camera.color = more.color;
  if (!camera.color_from_depth) camera.color_from_depth = more.color_from_depth;
  camera.resolve_pose();
}

/// The place of each camera under its name and its serial number.
std::map<std::string, std::size_t> index_of(const PartialRig& facts) {
  std::map<std::string, std::size_t> places;
  for (std::size_t c = 0; c < facts.cameras.size(); ++c)
    places.insert({{facts.cameras[c].name, c}, {facts.cameras[c].serial, c}});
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
  PartialRig facts{{}, rig.fps, rig.up};
  for (const Camera& c : rig.cameras) {
    const float unit_m = c.float_depth_unit_m.value_or(c.depth_unit_m);
    facts.cameras.push_back({c.name, c.serial, unit_m, c.world_from_depth, c.depth, c.color, c.color_from_depth});
  }
  return facts;
}

Rig complete(const PartialRig& facts) {
  Rig rig{{}, facts.fps.value_or(Rig{}.fps), facts.up};
  for (const PartialCamera& c : facts.cameras) {
    if (const auto missing = missing_from(c); !missing.empty())
      throw Error("{}: {} is missing; expected {}", c.name, missing[0].first, missing[0].second);
    const Pose offset = c.color_from_depth.value_or(Pose::Identity());
    if (!c.color && !offset.matrix().isIdentity()) {
      throw Error("{}: color is missing; expected the colour camera's lens, since color_from_depth is given", c.name);
    }
    rig.cameras.push_back({c.name, c.depth_unit_m.value_or(0), c.world_from_depth.value_or(Pose::Identity()),
                           c.depth.value_or(Lens{}), c.color, offset, c.serial});
  }
  validate(rig);
  for (Camera& camera : rig.cameras) {
    make_rigid(camera.world_from_depth);
    make_rigid(camera.color_from_depth);
  }
  return rig;
}

std::vector<std::string> list_unknowns(const PartialRig& facts) {
  constexpr std::size_t kNamed = 8;
  std::map<std::string, std::vector<std::string>> cameras_by_field;
  for (const PartialCamera& camera : facts.cameras) {
    for (const auto& [field, expected] : missing_from(camera)) cameras_by_field[field].push_back(camera.name);
    if (camera.pose_of_color)
      cameras_by_field["color_from_depth (the pose is the colour camera's until it is known)"].push_back(camera.name);
  }
  std::vector<std::string> lines;
  lines.reserve(cameras_by_field.size());
  for (const auto& [field, names] : cameras_by_field) {
    lines.push_back(fmt::format("{} is unknown for {}{}", field,
                                fmt::join(std::span(names).first(std::min(kNamed, names.size())), ", "),
                                names.size() > kNamed ? fmt::format(" and {} more", names.size() - kNamed) : ""));
  }
  return lines;
}

void merge(PartialRig& rig, const PartialRig& more) {
  const auto poses_in = [](const PartialRig& facts) {
    return std::ranges::any_of(facts.cameras,
                               [](const PartialCamera& camera) { return camera.world_from_depth.has_value(); });
  };
  if (!poses_in(rig) && !rig.up) rig.up = more.up;  // Up belongs to the world of the poses.
  if (!rig.fps) rig.fps = more.fps;
  rig.notes.insert(rig.notes.end(), more.notes.begin(), more.notes.end());
  const std::map<std::string, std::size_t> places = index_of(rig);
  const std::size_t known = rig.cameras.size();
  std::size_t next = 0;
  for (const PartialCamera& camera : more.cameras) {
    if (const auto same = places.find(places.contains(camera.serial) ? camera.serial : camera.name);
        same != places.end()) {
      PartialCamera& first = rig.cameras[same->second];
      if ((first.depth && camera.depth) || (first.world_from_depth && camera.world_from_depth)) {
        rig.notes.push_back(fmt::format("{}: two files give its lens or pose, and the earlier one counts", first.name));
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

void name_cameras(PartialRig& facts) {
  std::map<std::string, std::size_t> taken = index_of(facts);
  for (std::size_t c = 0; c < facts.cameras.size(); ++c) {
    if (!facts.cameras[c].name.empty()) continue;
    std::string name = fmt::format("cam{}", c);
    while (taken.contains(name)) name += '_';
    facts.cameras[c].name = name;
  }
}

void pick_cameras(PartialRig& facts, const std::vector<std::string>& names) {
  const std::map<std::string, std::size_t> places = index_of(facts);
  std::vector<PartialCamera> picked;
  std::set<std::size_t> taken;
  for (const std::string& name : names) {
    const auto found = places.find(name);
    if (found == places.end()) {
      throw Error("there is no camera {:?}; the {} cameras are named from {} to {}", name, facts.cameras.size(),
                  facts.cameras.front().name, facts.cameras.back().name);
    }
    if (!taken.insert(found->second).second) throw Error("the camera {} is picked twice", name);
    picked.push_back(facts.cameras[found->second]);
  }
  facts.cameras = picked;
}

}  // namespace vrecon
