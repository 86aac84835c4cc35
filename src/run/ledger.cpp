#include "run/ledger.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <vrecon/core/digest.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/implicit/weights.hpp>
#include <vrecon/io/rig_file.hpp>

namespace vrecon {
namespace {

constexpr const char* kFormat = "vrecon-run-1";
constexpr const char* kIdentityFile = "run.json";

std::uint64_t random_number() { return std::uint64_t{std::random_device()()} << 32U | std::random_device()(); }

}  // namespace

Json describe_options(const ReconstructorOptions& options, MeshFormat format) {
  return {{"window", options.window},
          {"look_ahead", options.look_ahead},
          {"surface", name_of(options.surface, kSurfaceNames)},
          {"color", name_of(options.color, kColorNames)},
          {"voxel_mm", std::round(1e6 * options.voxel_m) / 1e3},
          {"refine_poses", options.refine_poses},
          {"format", name_of(format, kMeshFormatNames)},
          {"faces", or_null(options.faces)},
          {"texture_px", or_null(options.texture_px)},
          {"device", name_of(resolve(options.device), kDeviceNames)}};
}

RunIdentity::RunIdentity(const Rig& rig, const ReconstructorOptions& options, MeshFormat format, const Survey& survey)
    : settings(describe_options(options, format)), surveyed(survey.frames) {
  Digest weights, stage;
  for (const char* name : {kGeoNetFile, kColorNetFile}) {
    if (options.weights_folder && exists(*options.weights_folder / name))
      weights.add(read_file(*options.weights_folder / name));
  }
  if (const std::optional<Box>& bounds_m = options.stage.bounds_m) stage.add(std::array{*bounds_m});
  for (const Image<std::uint16_t>& depth : options.stage.empty_room) stage.add(depth.pixels);
  settings["vrecon's version"] = VRECON_VERSION;
  settings["digests"] = {{"the rig", Digest().add(rig_json(facts_of(rig))).value()},
                         {"the set of weights", weights.value()},
                         {"the background or the bounds", stage.value()},
                         {"the capture", survey.outcome}};
  if (surveyed.empty()) surveyed[0] = random_number();  // Nothing could show that the capture is an earlier run's.
}

std::optional<std::string> RunIdentity::difference_from(const RunIdentity& earlier) const {
  for (const auto& [key, value] : settings.items()) {
    const Json before = earlier.settings.value(key, Json());
    if (before == value) continue;
    if (!value.is_object()) return fmt::format("{} was {}, and is {}", key, dump(before), dump(value));
    for (const auto& [part, digest] : value.items()) {
      if (!before.contains(part) || before[part] != digest) return part + " differs";
    }
  }
  for (const auto& [number, digest] : surveyed) {
    const auto found = earlier.surveyed.find(number);
    if (found != earlier.surveyed.end() && found->second == digest) return std::nullopt;
  }
  return "the capture differs";
}

Ledger::Ledger(const Path& out)
    : folder_(out / ".vrecon"), journal_(folder_ / fmt::format("{:016x}.jsonl", random_number())) {}

std::optional<RunIdentity> Ledger::identity() const {
  if (!exists(folder_ / kIdentityFile)) return std::nullopt;
  RunIdentity identity;
  try {
    const Json stored = Json::parse(read_file(folder_ / kIdentityFile, 1U << 16U));
    if (stored.at("format") != kFormat || !stored.at("settings").is_object()) return std::nullopt;
    identity.settings = stored.at("settings");
    stored.at("surveyed").get_to(identity.surveyed);
  } catch (const Json::exception&) {
    return std::nullopt;
  }
  return identity;
}

void Ledger::begin(const RunIdentity& identity) const {
  const Json stored = {{"format", kFormat}, {"settings", identity.settings}, {"surveyed", identity.surveyed}};
  write_file(folder_ / kIdentityFile, dump(stored, 1) + "\n");
}

Records Ledger::records() const {
  Records latest;
  if (!exists(folder_)) return latest;
  const auto rank = [](const Record& record) { return std::pair(!record.error, record.written_ns); };
  for (const Path& journal : list_files(folder_, {".jsonl"})) {
    std::ifstream lines(journal);
    for (std::string line; std::getline(lines, line);) {
      const std::optional<Record> record = Record::parse(line);
      if (!record) continue;
      const auto [held, fresh] = latest.try_emplace(record->number, *record);
      if (!fresh && rank(*record) >= rank(held->second)) held->second = *record;
    }
  }
  return latest;
}

void Ledger::append(Record record) const {
  record.written_ns = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  // The line break comes first, so that a line which was cut off does not spoil the next.
  if (!(std::ofstream(journal_, std::ios::app) << "\n" + record.line() << std::flush))
    throw Error("cannot write {}: {}", journal_.string(), std::generic_category().message(errno));
}

Ledger::Lock::Lock(const Path& out) {
  const Path file = out / ".vrecon.lock";
  temporary_name(file);  // Creates the folder.
  file_ = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file_ < 0) throw Error("cannot write {}: {}", file.string(), std::generic_category().message(errno));
  while (flock(file_, LOCK_EX) != 0 && errno == EINTR) continue;
}

Ledger::Lock::~Lock() { close(file_); }

}  // namespace vrecon
