#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/still_sequence.hpp>

#include "io/still/still_layouts.hpp"

namespace vrecon {

View StillSequence::read(const Shot& shot) const {
  constexpr std::uint16_t kSevenScenesNone = 65535;  // 7-Scenes marks unmeasured pixels with this, not with 0.
  FrameSet frame{.number = shot.number};
  View& view = frame.views.emplace_back(read_depth(shot.depth, camera));
  std::ranges::replace(view.depth.pixels, kSevenScenesNone, 0);
  if (shot.color) view.color = read_color(*shot.color);
  validate(frame, Rig{.cameras = {camera}});
  return std::move(view);
}

bool is_still_sequence(const Path& folder) {
  return is_directory(folder) && (is_tum(folder) || is_seven_scenes(folder) || is_open3d(folder));
}

StillSequence open_still_sequence(const Path& folder, const CaptureOptions& options) {
  if (!is_still_sequence(folder)) throw Error("{} is not in the TUM, 7-Scenes or Open3D layout", folder.string());
  StillSequence sequence{.camera = {.name = "camera"}};
  if (is_tum(folder)) {
    read_tum(folder, sequence);
  } else if (is_seven_scenes(folder)) {
    read_seven_scenes(folder, sequence);
  } else {
    read_open3d(folder, sequence, /*needs_lens=*/!options.rig_file);
  }
  std::erase_if(sequence.shots, [&](const StillSequence::Shot& shot) { return !options.frames.contains(shot.number); });
  if (sequence.shots.empty()) throw Error("{} has no frame with a pose in the range asked for", folder.string());

  Camera& camera = sequence.camera;
  if (options.rig_file) {
    const PartialCamera given = read_first_camera(*options.rig_file);
    camera.depth = given.depth.value_or(Lens{});
    camera.depth_unit_m = given.depth_unit_m.value_or(camera.depth_unit_m);
  }
  if (camera.depth.fx == 0)
    throw Error("{} does not say which lens it has; expected a calibration file as the rig", folder.string())
        .about("rig");
  adopt_depth_format(camera, sequence.shots.size(), [&](int place) { return sequence.shots[place].depth; });
  if (camera.depth.width == 0) {
    const Image<std::uint16_t> first = read_depth(sequence.shots[0].depth, camera);
    camera.depth.width = first.width;
    camera.depth.height = first.height;
  }
  validate(Rig{.cameras = {camera}});
  return sequence;
}

}  // namespace vrecon
