#include "pipeline/run/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

constexpr const char* kFormat = "vrecon-run-2";
constexpr const char* kIdentityFile = "run.json";

std::vector<Path> record_files_in(const Path& folder) {
  return exists(folder) ? list_files(folder, {".jsonl"}) : std::vector<Path>();
}

Records read_records(const std::vector<Path>& files) {
  Records latest;
  const auto rank = [](const Record& record) { return std::pair(!record.error, record.written_ns); };
  for (const Path& file : files) {
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) {
      const std::optional<Record> record = line.empty() ? std::nullopt : Record::parse(line);
      if (!record) continue;
      const auto [held, is_first] = latest.try_emplace(record->number, *record);
      if (!is_first && rank(*record) >= rank(held->second)) held->second = *record;
    }
  }
  return latest;
}

void flush_to_disk(const Path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  fsync(file);
  close(file);
}

}  // namespace

RunJournal::RunJournal(const Path& out)
    : folder_(out / ".vrecon"), own_name_(fmt::format("{:016x}.jsonl", random_number())) {}

std::optional<RunIdentity> RunJournal::identity() const try {
  const Json stored = read<Json>(kIdentityFile).value_or(Json());
  if (stored.at("format") != kFormat || !stored.at("settings").is_object()) return std::nullopt;
  RunIdentity identity;
  identity.id = stored.value("id", std::uint64_t{0});
  identity.settings = stored.at("settings");
  stored.at("surveyed").get_to(identity.surveyed);
  stored.value("witness", Json()).get_to(identity.first_mesh);
  // In version 0.5.0 the side was the one that was asked for, or else the default.
  const Json asked_px = identity.settings.value("texture_px", Json());
  identity.take_texture_px = stored.value("take_texture_px", asked_px.is_null() ? kTakeTexturePx : asked_px.get<int>());
  return identity;
} catch (const Json::exception&) {
  return std::nullopt;
}

void RunJournal::set_identity(const RunIdentity& identity) const {
  const Json stored = {{"format", kFormat},
                       {"id", identity.id},
                       {"settings", identity.settings},
                       {"surveyed", identity.surveyed},
                       {"witness", identity.first_mesh},
                       {"take_texture_px", identity.take_texture_px}};
  write(kIdentityFile, stored);
}

void RunJournal::write(const char* name, const Json& contents) const {
  write_file(folder_ / name, dump(contents, 1) + "\n");
  flush_to_disk(folder_ / name);
}

std::vector<std::int64_t> RunJournal::blocks() const {
  std::vector<std::int64_t> found;
  std::error_code absent;
  for (const Path& entry : std::filesystem::directory_iterator(folder_ / "blocks", absent)) {
    if (const std::optional<std::int64_t> block = frame_number(entry)) found.push_back(*block);
  }
  std::ranges::sort(found);
  return found;
}

Records RunJournal::records(std::int64_t block) const { return read_records(record_files_in(block_folder(block))); }

std::uintmax_t RunJournal::size_of(std::int64_t block) const {
  std::uintmax_t size = 0;
  for (const Path& file : record_files_in(block_folder(block))) size += file_size(file);
  return size;
}

void RunJournal::append(Record record) const {
  record.written_ns = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  const Path file = block_folder(block_of(record.number)) / own_name_;
  std::error_code reported_below;
  create_directories(file.parent_path(), reported_below);
  // The line break comes first, so that a line which was cut off does not spoil the next.
  if (!(std::ofstream(file, std::ios::app) << "\n" + record.line() << std::flush))
    throw Error("cannot write {}: {}", file.string(), std::generic_category().message(errno));
}

RunJournal::Lock::Lock(const Path& out) {
  const Path file = out / ".vrecon.lock";
  temporary_name(file);  // This creates the folder.
  file_ = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file_ < 0) throw Error("cannot write {}: {}", file.string(), std::generic_category().message(errno));
  while (flock(file_, LOCK_EX) != 0 && errno == EINTR) continue;
}

RunJournal::Lock::~Lock() { close(file_); }

}  // namespace vrecon
