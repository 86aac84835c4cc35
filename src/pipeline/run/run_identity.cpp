#include "pipeline/run/run_identity.hpp"

#include <random>
#include <vrecon/io/rig_file.hpp>
#include <vrecon/nn/weights.hpp>

#include "core/digest.hpp"

namespace vrecon {
namespace {

/// The oldest release that makes the same meshes as this one. Only runs that agree in it may be resumed or added to, so
/// it must be raised with any change to the method or to the weights that come with vrecon.
constexpr const char* kSameMeshesSince = "0.5.0";

/// Two captures are one if at least half of the frames that can be compared are equal. So a take stays itself when a
/// few of its images are mended, and two takes stay apart though they share an opening.
bool is_same_capture(const RunIdentity& present, const RunIdentity& earlier, const StampOf& stamp_of) {
  int equal = 0, unequal = 0;
  for (const auto& [number, digest] : present.surveyed) {
    const auto found = earlier.surveyed.find(number);
    ++(found != earlier.surveyed.end() && found->second == digest ? equal : unequal);
  }
  if (earlier.witness && !present.surveyed.contains(earlier.witness->first)) {
    const auto [number, stamp] = *earlier.witness;
    ++(stamp != 0 && stamp == stamp_of(number) ? equal : unequal);
  }
  return equal >= unequal;
}

/// Returns the side that gives the subjects about as many texels for their area as kTakeTexturePx gives one person.
int take_texture_px_for(float silhouette_m2) {
  constexpr float kPersonM2 = 0.6f, kLargePersonM2 = 0.9f;
  constexpr int kLargestPx = 2816;  // H.264's level 5.1 ends here at 30 frames a second, and most decoders with it.
  constexpr int kStepPx = 64;
  if (silhouette_m2 < kLargePersonM2) return kTakeTexturePx;
  return kStepPx *
         round_int(std::min<float>(kTakeTexturePx * std::sqrt(silhouette_m2 / kPersonM2), kLargestPx) / kStepPx);
}

}  // namespace

std::uint64_t random_number() { return std::uint64_t{std::random_device()()} << 32U | std::random_device()(); }

Json describe_options(const ReconstructorOptions& options, MeshFormat format) {
  return {{"window", options.window},
          {"look_ahead", options.look_ahead},
          {"surface", name_of(options.surface, kSurfaceNames)},
          {"color", name_of(options.color, kColorNames)},
          {"voxel_mm", std::round(1e6 * options.voxel_m) / 1e3},
          {"depth_pixel_mm", std::round(1e6 * options.depth_pixel_m) / 1e3},
          {"refine_poses", options.refine_poses},
          {"keep", name_of(options.subjects.keep, kKeepNames)},
          {"format", name_of(format, kMeshFormatNames)},
          {"faces", or_null(options.faces)},
          {"texture_px", or_null(options.texture_px)},
          {"device", name_of(resolve(options.device), kDeviceNames)}};
}

RunIdentity::RunIdentity(const Rig& rig, const ReconstructorOptions& options, MeshFormat format, const Survey& survey)
    : id(random_number()),
      settings(describe_options(options, format)),
      surveyed(survey.frames),
      take_texture_px(options.texture_px.value_or(take_texture_px_for(survey.silhouette_m2))) {
  Digest weights, stage;
  for (const char* name : {kGeoNetFile, kColorNetFile, kPersonNetFile}) {
    if (options.weights_folder && exists(*options.weights_folder / name))
      weights.add(read_file(*options.weights_folder / name));
  }
  if (const std::optional<Box>& bounds_m = options.subjects.bounds_m) stage.add(std::array{*bounds_m});
  for (const Image<std::uint16_t>& depth : options.subjects.empty_room) stage.add(depth.pixels);
  settings["vrecon's version"] = kSameMeshesSince;
  settings["digests"] = {{"the rig", Digest().add(rig_json(to_partial(rig))).value()},
                         {"the set of weights", weights.value()},
                         {"the background or the bounds", stage.value()},
                         {"the capture", survey.outcome}};
}

std::optional<std::string> RunIdentity::difference_from(const RunIdentity& earlier, const StampOf& stamp_of) const {
  for (const auto& [key, value] : settings.items()) {
    // Version 0.5.0 did not record "keep", which then shows only in the digest of the capture.
    const Json before = earlier.settings.value(key, key == "keep" ? value : Json());
    if (before == value) continue;
    if (!value.is_object()) return fmt::format("{} was {}, and is {}", key, dump(before), dump(value));
    for (const auto& [part, digest] : value.items()) {
      if (!before.contains(part) || before[part] != digest) return part + " differs";
    }
  }
  if (is_same_capture(*this, earlier, stamp_of)) return std::nullopt;
  return "the capture differs";
}

}  // namespace vrecon
