#include "pipeline/run/output_folder.hpp"

#include <unistd.h>

#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>

#include "core/digest.hpp"
#include "geometry/render.hpp"
#include "io/mesh/mesh_formats.hpp"
#include "io/page/playback.hpp"
#include "pipeline/run/take_overview.hpp"

namespace vrecon {
namespace {

/// What a file that is in the way holds, beside the bytes that are to be written.
enum class Occupant : std::uint8_t {
  kNothingToLose,  ///< The same bytes, or only their beginning, as a power cut or a full disk leaves it.
  kSameSize,       ///< Most likely the same file, damaged.
  kOther,
};

Occupant compare_with_occupant(const FileContents& file) {
  if (!is_regular_file(file.path)) return is_taken(file.path) ? Occupant::kOther : Occupant::kNothingToLose;
  const std::string present = read_file(file.path);
  const std::string_view written = std::string_view(present).substr(0, present.find_last_not_of('\0') + 1);
  if (file.bytes.starts_with(written)) return Occupant::kNothingToLose;
  return present.size() == file.bytes.size() ? Occupant::kSameSize : Occupant::kOther;
}

/// Returns whether a run is so small beside its folder's take that it should do no work for each frame of the take.
bool is_small_part(std::int64_t own_frames, std::int64_t take_frames) {
  constexpr std::int64_t kShortTakeFrames = 4 * RunJournal::kBlockFrames, kSmallPartsInTake = 10;
  return take_frames > kShortTakeFrames + kSmallPartsInTake * own_frames;
}

std::string describe_move(const Path& folder, std::string_view reason) {
  return fmt::format("an earlier run's files are moved to {} ({})", folder.string(), reason);
}

/// A mesh that was made while it was watched has no stamp.
bool has_finished_meshes(const RunJournal& journal) {
  return std::ranges::any_of(journal.blocks(), [&](std::int64_t block) {
    return std::ranges::any_of(journal.records(block),
                               [](const auto& entry) { return entry.second.mesh && entry.second.stamp; });
  });
}

void check_writable(const Path& folder) {
  Path present = absolute(folder);
  while (!is_taken(present)) present = present.parent_path();
  if (!is_directory(present))
    throw Error("cannot create the folder {}: {} is not a folder", folder.string(), present.string());
  if (access(present.c_str(), W_OK) != 0)
    throw Error("cannot write into {}: {}", present.string(), std::generic_category().message(errno));
}

}  // namespace

OutputFolder::OutputFolder(Path out, const Rig& rig, float fps, FuseJob job, StampOf stamp_of)
    : out_(std::move(out)),
      rig_(rig),
      fps_(fps),
      job_(std::move(job)),
      stamp_of_(std::move(stamp_of)),
      files_(out_, job_.output.format, job_.reconstruction.texture_px.has_value()),
      journal_(out_),
      report_(rig, fps, job_) {
  check_writable(out_);
}

void OutputFolder::open(const Survey& survey, double survey_seconds, std::optional<std::int64_t> frame_count) {
  identity_ = {rig_, job_.reconstruction, job_.output.format, survey};
  up_ = survey.up;
  subjects_picture_ = survey.subjects_picture;
  report_.add(survey, survey_seconds);
  for (const Path& file : files_.of_take()) files_.check_free(file);
  if (!exists(out_)) return;

  // A small part of a long take does not list all that the other parts wrote. It checks each file as it replaces it.
  const std::int64_t recorded = RunJournal::kBlockFrames * std::ssize(journal_.blocks());
  if (!frame_count || !is_small_part(*frame_count, recorded)) inspect_files();

  if (!job_.output.resume && !exists(journal_.folder())) return;
  const RunJournal::Lock lock(out_);
  if (!journal_.identity() && files_.find_own_files().empty()) return;
  const std::optional<std::string> difference = difference_from_folder();
  if (difference && job_.output.resume) {
    throw Error("cannot resume the run in {}: {}. Expected the same capture and options, or no resuming", out_.string(),
                *difference);
  }
  if (difference && job_.output.server != nullptr && has_finished_meshes(journal_)) {
    throw Error(
        "{} holds the finished meshes of another run ({}); choose another output folder to record what is watched",
        out_.string(), *difference);
  }
  joins_run_ = !difference;
  if (joins_run_) identity_.take_texture_px = journal_.identity().value_or(identity_).take_texture_px;
}

void OutputFolder::open_take(std::span<const std::int64_t> numbers, std::span<const std::int64_t> all_numbers,
                             const std::optional<SoundSource>& recorded_sound) {
  std::set<std::int64_t> ends;
  if (!numbers.empty()) ends = {numbers.front(), numbers.back()};
  if (const std::vector<std::int64_t> blocks = journal_.blocks(); joins_run_ && !blocks.empty()) {
    for (const std::int64_t block : {blocks.front(), blocks.back()}) {
      for (const auto& [number, record] : journal_.records(block)) ends.insert(number);
    }
  }
  check_take_limits(fps_, ends.empty() ? 0 : *ends.rbegin() - *ends.begin() + 1);
  for (const Path& script : files_.find_take_scripts()) files_.check_free(script);
  const TakeInfo info{.fps = fps_, .texture_px = take_texture_px(), .up = up_, .front = toward_first_camera(rig_)};
  take_.emplace(out_, info, rig_.fps, all_numbers, RunSound(out_, joins_run_, job_.output, recorded_sound));
}

void OutputFolder::inspect_files() {
  std::optional<std::int64_t> block;
  Records records;
  for (const auto& [number, file] : files_.find_frame_files()) {
    if (files_.is_own(file)) continue;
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
  return present ? identity_.difference_from(*present, stamp_of_)
                 : "it has no record of how it was made, or one from before version 0.5.0";
}

void OutputFolder::claim() {
  if (is_claimed_) {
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
  if (take_) take_->sound().store(journal_);
  is_claimed_ = true;
  for (const auto& [number, record] : added_) journal_.append(record);
}

void OutputFolder::set_witness(std::int64_t number) {
  const RunJournal::Lock lock(out_);
  claim();
  identity_ = journal_.identity().value_or(identity_);
  if (identity_.witness) return;
  identity_.witness = {number, stamp_of_(number)};
  journal_.set_identity(identity_);
}

void OutputFolder::write_files(const std::vector<FileContents>& contents, std::vector<Path> earlier_files,
                               Record& record) {
  claim();
  if (!identity_.witness) set_witness(record.number);
  bool differs = false;
  for (const FileContents& file : contents) {
    const Occupant occupant = compare_with_occupant(file);
    if (occupant == Occupant::kOther) files_.check_free(file.path);
    differs = differs || occupant != Occupant::kNothingToLose;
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
  const std::string message = describe_move(*replaced_folder_, reason);
  if (std::ranges::count(moves_, message) == 0) moves_.push_back(message);
}

void OutputFolder::enter(std::vector<Record> records) {
  if (is_claimed_) claim();
  for (Record& record : records) {
    record.elapsed = since_record_.lap();
    if (is_claimed_) journal_.append(record);
    added_[record.number] = std::move(record);
  }
}

void OutputFolder::add(Record record, const FrameResult& result) {
  const Stopwatch clock;
  if (!result.mesh.faces.empty()) {
    const std::vector<Path> files = files_.of_frame(record.number);
    write_files(files_.encode(result, up_), files, record);
    record.mesh = files[0].lexically_relative(out_).string();
  }
  record.writing = clock.seconds();
  enter({std::move(record)});
}

void OutputFolder::add_group(const GroupSpan& group, std::vector<Record> records, std::string bytes) {
  const std::string file = group.file();
  Record written{.number = records.front().number};
  write_files({{out_ / file, std::move(bytes)}}, {out_ / file}, written);
  for (Record& record : records) {
    record.mesh = file;
    record.files = written.files;
    record.digests = written.digests;
  }
  enter(std::move(records));
}

void OutputFolder::add_preview(const Mesh& mesh) {
  claim();
  const Vec3 front = rig_.cameras[0].world_from_depth.translation() - bounds(mesh).center();
  write_image(out_ / kPreviewFile, render_preview(mesh, up_, front));
}

void OutputFolder::move_outdated_frames_aside() {
  std::vector<Path> outdated;
  for (const auto& [number, record] : added_) {
    if (record.mesh || record.error) continue;
    std::ranges::copy_if(files_.of_frame(number), std::back_inserter(outdated),
                         [&](const Path& file) { return exists(file) && files_.is_own(file); });
  }
  if (!outdated.empty()) move_aside(outdated, "their frames' images have changed, and now give no mesh");
}

bool OutputFolder::write_subjects_picture(std::vector<std::string>& notes) const {
  const Path file = out_ / kSubjectsPicture;
  if (subjects_picture_.empty()) return false;
  if (is_taken(file) && !files_.is_own(file)) {
    notes.push_back(file.string() + " was not written by vrecon, so it stays, and no picture shows what was kept");
    return false;
  }
  write_file(file, encode_marked_jpeg(subjects_picture_));
  return true;
}

void OutputFolder::write_take_file(std::int64_t own_frames, std::int64_t recorded_frames,
                                   std::vector<std::string>& notes) {
  if (!take_) return;
  if (recorded_frames < take_->capture_frames() && is_small_part(own_frames, recorded_frames)) {
    notes.push_back(
        fmt::format("{} is left as it was, for the last part of the take or a resumed run to renew", kTakeFile));
    return;
  }
  const auto move_take_aside = [&] {
    files_.check_free(out_ / kTakeFile);
    std::vector<Path> files = files_.find_take_scripts();
    files.insert(files.end(), {out_ / kPlaybackPage, out_ / kTakeFile});
    std::erase_if(files, [&](const Path& file) { return !files_.is_own(file); });
    move_aside(files, fmt::format("the new {} differs", kTakeFile));
  };
  files_.remove_temporaries_of(out_ / kTakeFile);
  if (!take_->write(journal_, move_take_aside, notes)) return;
  encode_take_scripts(out_, [&](const FileContents& script) {
    files_.check_free(script.path);
    write_file(script.path, script.bytes);
  });
}

void OutputFolder::write_page(std::span<const std::string_view> entries, std::vector<std::string>& notes) const {
  const bool has_subjects_picture = write_subjects_picture(notes);
  Playback playback{.title = (absolute(out_) / "").lexically_normal().parent_path().filename().string(),
                    .fps = fps_,
                    .up = up_,
                    .front = toward_first_camera(rig_),
                    .is_take = take_.has_value()};
  const auto write = [&](const char* name) {
    if (const Path page = out_ / name; is_taken(page) && !files_.is_own(page)) {
      notes.push_back(page.string() + " was not written by vrecon, so it stays, and there is no playback page");
    } else {
      write_playback_page(page, playback);
    }
  };
  // A take's own page is for the public, who are not to see the room or the warnings.
  if (take_) write(kPlaybackPage);
  playback.has_subjects_picture = has_subjects_picture;
  playback.entries = entries;
  write(take_ ? kReviewPage : kPlaybackPage);
}

FuseSummary OutputFolder::finish(const Records& kept, std::vector<std::string> notes,
                                 const std::optional<std::string>& stopped_by) {
  claim();
  const RunJournal::Lock lock(out_);
  move_outdated_frames_aside();

  Records own_records = kept;
  for (const auto& [number, record] : added_) own_records[number] = record;
  std::set<std::int64_t> own_blocks;
  for (const auto& [number, record] : own_records) own_blocks.insert(RunJournal::block_of(number));
  const TakeOverview overview(out_, journal_, own_blocks);
  const Tally& whole = overview.tally();
  write_take_file(std::ssize(own_records), whole.frames.count(), notes);
  notes.insert(notes.end(), moves_.begin(), moves_.end());
  write_page(overview.page_entries(), notes);
  if (!whole.usd_clips.empty()) {
    for (const FileContents& file : encode_usd_stage(out_, whole.usd_clips, fps_, /*sound=*/""))
      write_file(file.path, file.bytes);
  }

  // An error does not undo an earlier mesh of its frame, so the journal may not show this call's errors.
  const Tally own(own_records);
  Occurrences errors = whole.errors;
  errors.causes.insert(own.errors.causes.begin(), own.errors.causes.end());
  FuseSummary reported = whole.summarize(notes);
  reported.errors = errors.describe_as_errors();
  if (stopped_by) reported.errors.push_back("the run stopped: " + *stopped_by);
  report_.write(out_ / kReportFile, reported, whole, overview.report_entries());

  FuseSummary summary = own.summarize(notes);
  summary.moves = moves_;
  summary.kept = std::ssize(kept);
  summary.seconds = since_start_.seconds();
  return summary;
}

}  // namespace vrecon
