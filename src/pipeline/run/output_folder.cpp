#include "pipeline/run/output_folder.hpp"

#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>

#include "core/digest.hpp"
#include "geometry/render.hpp"
#include "io/mesh/mesh_formats.hpp"
#include "io/mesh/playback.hpp"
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
  if (!exists(file.path)) return Occupant::kNothingToLose;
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

}  // namespace

OutputFolder::OutputFolder(Path out, const Rig& rig, const ReconstructorOptions& options, const OutputOptions& output,
                           StampOf stamp_of)
    : out_(std::move(out)),
      rig_(rig),
      options_(options),
      output_(output),
      stamp_of_(std::move(stamp_of)),
      files_(out_, output.format, options.texture_px.has_value()),
      journal_(out_),
      report_(rig, describe_options(options, output.format)) {}

void OutputFolder::open(const Survey& survey, double survey_seconds, std::optional<std::int64_t> frame_count) {
  identity_ = {rig_, options_, output_.format, survey};
  up_ = survey.up;
  subjects_picture_ = survey.subjects_picture;
  report_.add(survey, survey_seconds);
  for (const Path& file : files_.of_take()) files_.check_free(file);
  if (!exists(out_)) return;

  // A small part of a long take does not list all that the other parts wrote. It checks each file as it replaces it.
  const std::int64_t recorded = RunJournal::kBlockFrames * std::ssize(journal_.blocks());
  if (!frame_count || !is_small_part(*frame_count, recorded)) inspect_files();

  if (!output_.resume) return;
  const RunJournal::Lock lock(out_);
  if (!journal_.identity() && files_.find_own_files().empty()) return;
  if (const std::optional<std::string> difference = difference_from_folder()) {
    throw Error("cannot resume the run in {}: {}. Expected the same capture and options, or no resuming", out_.string(),
                *difference);
  }
  journal_.migrate();
  is_resumed_ = true;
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
  constexpr std::size_t kTailBytes = 512;
  return std::ranges::all_of(record.files, [&](const auto& file) {
    const auto& [name, size] = file;
    std::error_code absent;
    if (std::filesystem::file_size(out_ / name, absent) != size) return false;
    const std::string bytes = read_file(out_ / name);
    if (record.digests.contains(name)) return Digest().add(bytes).value() == record.digests.at(name);
    // A record from vrecon-run-1 has no digest. What a power cut leaves is still known by its tail of zeros.
    return has_own_mark(out_ / name) && bytes.find_last_not_of('\0') + kTailBytes > bytes.size();
  });
}

std::optional<std::string> OutputFolder::difference_from_folder() const {
  const std::optional<RunIdentity> present = journal_.identity();
  return present ? identity_.difference_from(*present, stamp_of_) : "it has no record of how it was made";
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
    journal_.migrate();
    identity_ = journal_.identity().value_or(identity_);
  }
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
    if (!replaced_folder_) {
      replaced_folder_ = files_.create_aside_folder();
      moves_.push_back(describe_move(*replaced_folder_, "they came from other images, or have changed since"));
    }
    std::erase_if(earlier_files, [&](const Path& file) {
      return !exists(file) || (!files_.is_own(file) && std::ranges::count(contents, file, &FileContents::path) == 0);
    });
    files_.move_aside(earlier_files, *replaced_folder_);
  }
  for (const FileContents& file : contents) {
    files_.remove_temporaries_of(file.path);
    write_file(file.path, file.bytes);
    const std::string name = file.path.lexically_relative(out_).string();
    record.files[name] = file.bytes.size();
    record.digests[name] = Digest().add(file.bytes).value();
  }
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

void OutputFolder::add_group(std::vector<Record> records, std::string bytes) {
  const std::string file = GroupSpan{records.front().number, records.back().number}.file();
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
  if (outdated.empty()) return;
  if (!replaced_folder_) replaced_folder_ = files_.create_aside_folder();
  files_.move_aside(outdated, *replaced_folder_);
  moves_.push_back(describe_move(*replaced_folder_, "their frames' images have changed, and now give no mesh"));
}

bool OutputFolder::write_subjects_picture(std::vector<std::string>& notes) const {
  const Path file = out_ / kSubjectsPicture;
  if (subjects_picture_.empty()) return false;
  if (exists(file) && !files_.is_own(file)) {
    notes.push_back(file.string() + " was not written by vrecon, so it stays, and no picture shows what was kept");
    return false;
  }
  write_file(file, encode_marked_jpeg(subjects_picture_));
  return true;
}

void OutputFolder::write_take_file(std::int64_t own_frames, std::int64_t recorded_frames,
                                   std::vector<std::string>& notes) const {
  if (!take_) return;
  if (recorded_frames < take_->capture_frames && is_small_part(own_frames, recorded_frames)) {
    notes.push_back(
        fmt::format("{} is left as it was, for the last part of the take or a resumed run to renew", kTakeFile));
    return;
  }
  const TakeInfo info{.fps = rig_.fps, .texture_px = take_->texture_px, .up = up_, .front = toward_first_camera(rig_)};
  if (!assemble_take(out_, journal_, info, take_->sound, notes)) return;
  encode_take_scripts(out_, [&](const FileContents& script) {
    files_.check_free(script.path);
    write_file(script.path, script.bytes);
  });
}

void OutputFolder::write_page(std::span<const std::string_view> entries, std::vector<std::string>& notes) const {
  const bool has_subjects_picture = write_subjects_picture(notes);
  if (const Path page = out_ / kPlaybackPage; exists(page) && !files_.is_own(page)) {
    notes.push_back(page.string() + " was not written by vrecon, so it stays, and there is no playback page");
    return;
  }
  const Playback playback{.title = (absolute(out_) / "").lexically_normal().parent_path().filename().string(),
                          .fps = rig_.fps,
                          .up = up_,
                          .front = toward_first_camera(rig_),
                          .has_subjects_picture = has_subjects_picture,
                          .is_take = take_.has_value()};
  write_playback_page(out_, playback, entries);
}

FuseSummary OutputFolder::finish(const Records& kept, std::vector<std::string> notes,
                                 const std::optional<std::string>& stopped_by) {
  claim();
  const RunJournal::Lock lock(out_);
  move_outdated_frames_aside();
  notes.insert(notes.end(), moves_.begin(), moves_.end());

  Records own_records = kept;
  for (const auto& [number, record] : added_) own_records[number] = record;
  std::set<std::int64_t> own_blocks;
  for (const auto& [number, record] : own_records) own_blocks.insert(RunJournal::block_of(number));
  const TakeOverview overview(out_, journal_, own_blocks);
  const Tally& whole = overview.tally();
  write_take_file(std::ssize(own_records), whole.frames.count(), notes);
  write_page(overview.page_entries(), notes);
  if (!whole.usd_clips.empty()) {
    for (const FileContents& file : encode_usd_stage(out_, whole.usd_clips, rig_.fps, /*has_sound=*/false))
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
