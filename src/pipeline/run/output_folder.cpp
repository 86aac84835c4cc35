#include "pipeline/run/output_folder.hpp"

#include <unistd.h>

#include <vrecon/core/error.hpp>

#include "core/binary_file.hpp"
#include "core/digest.hpp"

namespace vrecon {
namespace {

/// What a file that is in the way holds, beside the bytes that are to be written.
enum class ExistingFile : std::uint8_t {
  kNothingToLose,  ///< The same bytes, or only their beginning, as a power cut or a full disk leaves it.
  kSameSize,       ///< Most likely the same file, damaged.
  kOther,
};

ExistingFile compare_with_existing(const FileContents& file) {
  if (!is_regular_file(file.path)) return is_taken(file.path) ? ExistingFile::kOther : ExistingFile::kNothingToLose;
  const std::string present = read_file(file.path);
  const std::string_view written = std::string_view(present).substr(0, present.find_last_not_of('\0') + 1);
  if (file.bytes.starts_with(written)) return ExistingFile::kNothingToLose;
  return present.size() == file.bytes.size() ? ExistingFile::kSameSize : ExistingFile::kOther;
}

Warning describe_move(const Path& folder, std::string_view reason) {
  return {WarningCode::kFilesMoved,
          fmt::format("an earlier run's files are moved to {} ({})", folder.string(), reason)};
}

/// A mesh that was made in real time has no digest of its input.
bool has_finished_meshes(const RunJournal& journal) {
  return std::ranges::any_of(journal.blocks(), [&](std::int64_t block) {
    return std::ranges::any_of(journal.records(block),
                               [](const auto& entry) { return entry.second.mesh && entry.second.input_digest; });
  });
}

}  // namespace

bool is_small_part(std::int64_t own_frames, std::int64_t folder_frames) {
  constexpr std::int64_t kShortCaptureFrames = 4 * RunJournal::kBlockFrames, kSmallPartsInCapture = 10;
  return folder_frames > kShortCaptureFrames + kSmallPartsInCapture * own_frames;
}

void check_writable(const Path& folder) {
  Path present = absolute(folder);
  while (!is_taken(present)) present = present.parent_path();
  if (!is_directory(present))
    throw Error("cannot create the folder {}: {} is not a folder", folder.string(), present.string());
  if (access(present.c_str(), W_OK) != 0)
    throw Error("cannot write into {}: {}", present.string(), std::generic_category().message(errno));
}

OutputFolder::OutputFolder(Path out, const RunStart& run, const OutputOptions& options)
    : out_(std::move(out)), store_(run.store), files_(out_), journal_(out_), identity_(run, options) {
  if (!exists(options.resume ? out_ : journal_.folder())) return;
  const RunJournal::Lock lock(out_);
  if (!journal_.identity() && files_.find_own_files().empty()) return;
  const std::optional<std::string> difference = difference_from_folder();
  if (difference && options.resume) {
    throw Error("cannot resume the run in {}: {}. Expected the same capture and options, or no resuming", out_.string(),
                *difference);
  }
  if (difference && run.is_real_time && has_finished_meshes(journal_)) {
    throw Error(
        "{} holds the finished meshes of another run ({}); choose another output folder to record what is watched",
        out_.string(), *difference);
  }
  joins_run_ = !difference;
  if (joins_run_) identity_.take_texture_px = journal_.identity().value_or(identity_).take_texture_px;
}

void OutputFolder::check_frame_files(const std::function<bool(std::int64_t, const Path&)>& is_wanted) {
  // A small part of a long capture does not list all that the other parts wrote. It checks each file as it replaces it.
  const std::int64_t recorded = RunJournal::kBlockFrames * std::ssize(journal_.blocks());
  if (store_ != nullptr && is_small_part(std::ssize(store_->index().numbers), recorded)) return;
  std::optional<std::int64_t> block;
  Records records;
  for (const auto& [number, file] : files_.find_frame_files()) {
    if (!is_wanted(number, file) || files_.is_own(file)) continue;
    if (std::exchange(block, RunJournal::block_of(number)) != RunJournal::block_of(number))
      records = journal_.records(RunJournal::block_of(number));
    // A file with a record may be only damaged, which is settled if it comes to be replaced.
    if (!records.contains(number)) files_.check_free(file);
  }
}

bool OutputFolder::is_intact(const Record& record) const {
  return std::ranges::all_of(record.files, [&](const auto& file) {
    const auto& [name, size] = file;
    std::error_code absent;
    if (std::filesystem::file_size(out_ / name, absent) != size) return false;
    return record.digests.contains(name) && Digest().add(read_file(out_ / name)).value() == record.digests.at(name);
  });
}

std::optional<std::string> OutputFolder::difference_from_folder() const {
  const std::optional<RunIdentity> present = journal_.identity();
  return present ? identity_.difference_from(*present, [this](std::int64_t number) { return input_digest(number); })
                 : "it has no record of how it was made, or one from before version 0.5.0";
}

void OutputFolder::acquire() {
  if (is_acquired_) {
    if (journal_.identity().value_or(RunIdentity()).id != identity_.id)
      throw Error("another run has taken over {}; expected one capture and one set of options", out_.string());
    return;
  }
  const RunJournal::Lock lock(out_);
  if (const std::optional<std::string> difference = difference_from_folder()) {
    std::vector<Path> files = files_.find_own_files();
    // The journal goes last, so that a kill before then leaves the earlier run in charge.
    if (exists(journal_.folder())) files.push_back(journal_.folder());
    if (!files.empty()) {
      const Path folder = files_.create_aside_folder();
      files_.move_aside(files, folder);
      moves_.push_back(describe_move(folder, *difference));
    }
    journal_.set_identity(identity_);
  } else {
    identity_ = journal_.identity().value_or(identity_);
  }
  if (prepare_) prepare_();
  is_acquired_ = true;
  for (const auto& [number, record] : appended_) journal_.append(record);
}

void OutputFolder::note_first_mesh(std::int64_t number) {
  const RunJournal::Lock lock(out_);
  acquire();
  identity_ = journal_.identity().value_or(identity_);
  if (identity_.first_mesh) return;
  identity_.first_mesh = {number, input_digest(number)};
  journal_.set_identity(identity_);
}

void OutputFolder::write_files(const std::vector<FileContents>& contents, std::vector<Path> earlier_files,
                               Record& record) {
  acquire();
  if (!identity_.first_mesh) note_first_mesh(record.number);
  bool differs = false;
  for (const FileContents& file : contents) {
    const ExistingFile existing = compare_with_existing(file);
    if (existing == ExistingFile::kOther) files_.check_free(file.path);
    differs = differs || existing != ExistingFile::kNothingToLose;
  }
  if (differs) {
    std::erase_if(earlier_files, [&](const Path& file) {
      return !exists(file) || (!files_.is_own(file) && std::ranges::count(contents, file, &FileContents::path) == 0);
    });
    move_aside(earlier_files, "they came from other images, or have changed since");
  }
  for (const FileContents& file : contents) {
    files_.remove_temporaries_of(file.path);
    write_file(file.path, file.bytes);
    const std::string name = file.path.lexically_relative(out_).string();
    record.files[name] = file.bytes.size();
    record.digests[name] = Digest().add(file.bytes).value();
  }
}

void OutputFolder::move_aside(std::span<const Path> files, std::string_view reason) {
  if (!replaced_folder_) replaced_folder_ = files_.create_aside_folder();
  files_.move_aside(files, *replaced_folder_);
  const Warning message = describe_move(*replaced_folder_, reason);
  if (std::ranges::count(moves_, message) == 0) moves_.push_back(message);
}

void OutputFolder::append(Record record) {
  if (is_acquired_) acquire();
  record.elapsed = since_record_.lap();
  if (is_acquired_) journal_.append(record);
  appended_[record.number] = std::move(record);
}

}  // namespace vrecon
