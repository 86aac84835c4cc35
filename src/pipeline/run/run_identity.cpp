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

/// Two captures are one if at least half of the frames that can be compared are equal. So one stays itself when a
/// few of its images are mended, and two stay apart though they share an opening.
bool is_same_capture(const RunIdentity& present, const RunIdentity& earlier, const DigestOf& input_digest_of) {
  int equal = 0, unequal = 0;
  for (const auto& [number, digest] : present.surveyed) {
    const auto found = earlier.surveyed.find(number);
    ++(found != earlier.surveyed.end() && found->second == digest ? equal : unequal);
  }
  if (earlier.first_mesh && !present.surveyed.contains(earlier.first_mesh->first)) {
    const auto [number, digest] = *earlier.first_mesh;
    ++(digest != 0 && digest == input_digest_of(number) ? equal : unequal);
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

/// Returns the options that decide what is written, as far as they are plain values.
Json describe_deciding_options(ReconstructorOptions options, OutputOptions output) {
  options.device = resolve(options.device);
  std::vector<Option> table = option_table(options, output);
  std::erase_if(table, [](const Option& option) { return !option.decides_output; });
  Json described = describe_options(table);
  described["field"] = options.field ? "the caller's" : "vrecon's";
  return described;
}

}  // namespace

std::uint64_t random_number() { return std::uint64_t{std::random_device()()} << 32U | std::random_device()(); }

RunIdentity::RunIdentity(const RunStart& run, const OutputOptions& output)
    : id(random_number()),
      settings(describe_deciding_options(run.options, output)),
      surveyed(run.survey.frames),
      take_texture_px(run.options.texture_px.value_or(take_texture_px_for(run.survey.silhouette_m2))) {
  const ReconstructorOptions& options = run.options;
  Digest weights, room;
  for (const char* name : {kGeoNetFile, kColorNetFile, kPersonNetFile}) {
    if (options.weights_folder && exists(*options.weights_folder / name))
      weights.add(read_file(*options.weights_folder / name));
  }
  if (const std::optional<Box>& bounds_m = options.subjects.bounds_m) room.add(std::array{*bounds_m});
  for (const Image<std::uint16_t>& depth : options.subjects.empty_room) room.add(depth.pixels);
  settings["vrecon's version"] = kSameMeshesSince;
  settings["digests"] = {{"the rig", Digest().add(rig_json(to_partial(run.rig))).value()},
                         {"the set of weights", weights.value()},
                         {"the background or the bounds", room.value()},
                         {"the capture", run.survey.outcome}};
}

std::optional<std::string> RunIdentity::difference_from(const RunIdentity& earlier,
                                                        const DigestOf& input_digest_of) const {
  // An option that an earlier version lacked had its default. But 0.5.0 had "keep" without recording it, which then
  // shows only in the digest of the capture.
  Json unrecorded = describe_deciding_options({}, {});
  unrecorded["keep"] = settings.at("keep");
  for (const auto& [key, value] : settings.items()) {
    const Json before = earlier.settings.value(key, unrecorded.value(key, Json()));
    if (before == value) continue;
    if (key != "digests") return fmt::format("{} was {}, and is {}", key, dump(before), dump(value));
    for (const auto& [part, digest] : value.items()) {
      if (!before.contains(part) || before[part] != digest) return part + " differs";
    }
  }
  if (is_same_capture(*this, earlier, input_digest_of)) return std::nullopt;
  return "the capture differs";
}

}  // namespace vrecon
