#include <vrecon/reconstructor.hpp>

#include "options/option_makers.hpp"

namespace vrecon {
namespace {

Option make_preset_option(ReconstructorOptions& options) {
  Option option = name_option("preset", std::string(name_of(Preset::kDefault, kPresetNames)),
                              "live is the fastest that still looks right", list_names(kPresetNames, "|"));
  option.set = [&options](const OptionValue& word) {
    options = preset_options(value_of(std::get<std::string>(word), kPresetNames, "preset"));
  };
  return option;
}

Option make_bounds_option(std::optional<Box>& bounds_m) {
  using Corners = std::array<double, 6>;
  Option option =
      name_option("bounds_m", Corners(), "Look for subjects only from X Y Z to X Y Z, in metres", "X,Y,Z,X,Y,Z");
  option.flag = "--bounds";
  option.may_be_unset = true;
  option.get = [&bounds_m] {
    if (!bounds_m) return OptionValue();
    Corners corners{};
    for (int i = 0; i < 6; ++i) corners[i] = std::round(1e6 * (i < 3 ? bounds_m->min() : bounds_m->max())[i % 3]) / 1e6;
    return OptionValue(corners);
  };
  option.set = [&bounds_m](const OptionValue& value) {
    bounds_m.reset();
    if (const auto* corners = std::get_if<Corners>(&value))
      bounds_m =
          Box(Eigen::Vector3d(corners->data()).cast<float>(), Eigen::Vector3d(corners->data() + 3).cast<float>());
  };
  return option;
}

}  // namespace

Settings ReconstructorOptions::settings() {
  return join_settings({{"subjects", subjects.selection.settings()},
                        {"fusion", fusion.settings()},
                        {"alignment", alignment.settings()},
                        {"thin_parts", thin_parts.settings()},
                        {"confidence", confidence.settings()},
                        {"cleanup", cleanup.settings()},
                        {"coloring", coloring.settings()},
                        {"heads", heads.settings()},
                        {"baking", baking.settings()}});
}

std::vector<Option> option_table(ReconstructorOptions& options) {
  // Options take effect in this order, so the others override the preset.
  return {
      make_preset_option(options),
      deciding_output(make_option("window", options.window, "Frames fused into each mesh: 1, 3, 5 or 7")),
      deciding_output(make_option("look_ahead", options.look_ahead, "Fuse only earlier frames, as live use would")),
      deciding_output(
          make_option("surface", options.surface, kSurfaceNames, "tsdf leaves open what no camera measured")),
      deciding_output(make_option("color", options.color, kColorNames, "blend uses fixed weights instead of ColorNet")),
      deciding_output(make_length_option("voxel_mm", options.voxel_m, "About the length of a mesh edge, from 1 to 20")),
      deciding_output(make_length_option("depth_pixel_mm", options.depth_pixel_m,
                                         "Depth is binned to pixels of about this width, from 2 to 20")),
      deciding_output(with_flag(
          make_option("refine_poses", options.refine_poses, "Use the poses exactly as they are given"), "--no-refine")),
      deciding_output(make_option("keep", options.subjects.keep, kKeepNames,
                                  "Without masks: all is whatever is not floor, wall or --background")),
      make_bounds_option(options.subjects.bounds_m),
      deciding_output(
          make_option("faces", options.faces, "Simplify each mesh to this many faces; engines want about 40000")),
      deciding_output(with_flag(
          make_option("texture_px", options.texture_px, "Bake a texture of this many pixels a side, such as 2048"),
          "--texture")),
      deciding_output(make_option("device", options.device, kDeviceNames, "auto is the CPU")),
      make_option("weights", options.weights_folder, "A folder written by vrecon-train", "DIR"),
      make_option("frames_at_once", options.frames_at_once,
                  "Frames made side by side, from 1 to 16; fewer need less memory"),
      make_settings_option(options.settings(), ReconstructorOptions().settings())};
}

ReconstructorOptions preset_options(Preset preset) {
  if (preset == Preset::kDefault) return {};
  return {.window = 1, .color = ColorMethod::kBlend, .voxel_m = 0.012f, .depth_pixel_m = 0.01f};
}

WindowReach window_reach(const ReconstructorOptions& options) {
  const int ahead = options.look_ahead ? options.window / 2 : 0;
  return {options.window - 1 - ahead, ahead};
}

void validate(const ReconstructorOptions& options) {
  if (options.window < 1 || options.window > kMaxWindow || options.window % 2 == 0) {
    throw Error("the window is {} frames; expected an odd number from 1 to {}", options.window, kMaxWindow);
  }
  if (!(options.voxel_m > 0.000999f && options.voxel_m < 0.020001f)) {
    throw Error("the voxel size is {:g} mm; expected 1 to 20", 1000 * options.voxel_m);
  }
  check_depth_pixel(options.depth_pixel_m);
  if (options.faces) check_face_count(*options.faces);
  if (options.texture_px) check_texture_side(*options.texture_px);
  if (options.frames_at_once && (*options.frames_at_once < 1 || *options.frames_at_once > 16))
    throw Error("{} frames are to be made at once; expected 1 to 16", *options.frames_at_once);
  if (options.field && options.surface != SurfaceMethod::kNetwork)
    throw Error("a field of your own takes GeoNet's place; expected the surface \"network\"").about("surface");
  check_settings(options);
  resolve(options.device);
}

}  // namespace vrecon
