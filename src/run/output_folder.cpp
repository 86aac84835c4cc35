#include "run/output_folder.hpp"

#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/playback.hpp>
#include <vrecon/io/usd_take.hpp>
#include <vrecon/surface/render.hpp>

namespace vrecon {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReportFile = "report.json";
constexpr const char* kPreviewFile = "preview.png";

/// What lies in `out` and in the subfolders that a run writes to, hidden or not.
std::vector<Path> list_entries(const Path& out) {
  std::vector<Path> entries;
  for (const Path& folder : {out, out / kUsdFolder, out / kPlaybackFolder}) {
    std::error_code absent;
    for (const Path& entry : fs::directory_iterator(folder, absent)) entries.push_back(entry);
  }
  return entries;
}

std::optional<std::int64_t> frame_of(const Path& file) {
  const std::optional<std::int64_t> number = frame_number(file);
  return number && file.stem() == frame_name(*number) ? number : std::nullopt;
}

}  // namespace

OutputFolder::OutputFolder(Path out, const Rig& rig, const ReconstructorOptions& options, const OutputOptions& output)
    : out_(std::move(out)),
      rig_(rig),
      options_(options),
      output_(output),
      ledger_(out_),
      report_(rig, describe_options(options, output.format)) {
  const Records records = ledger_.records();
  for (const Path& file : list_entries(out_)) {
    if (const std::optional<Path> target = target_of_temporary(file)) temporaries_.emplace(*target, file);
    // Files with a record are checked if they come to be replaced, which spares each part of a long take reading all.
    const std::optional<std::int64_t> number = frame_of(file);
    if (number && !records.contains(*number) && std::ranges::count(frame_files(*number), file) > 0) check_free(file);
  }
  for (const char* name : {kReportFile, kPreviewFile}) check_free(out_ / name);
  if (output.format != MeshFormat::kUsd) return;
  for (const char* name : {kUsdStageFile, kUsdManifestFile}) check_free(out_ / name);
}

std::vector<Path> OutputFolder::frame_files(std::int64_t number) const {
  const bool usd = output_.format == MeshFormat::kUsd;
  const std::string name = frame_name(number);
  const Path folder = usd ? out_ / kUsdFolder : out_;
  std::vector<Path> files = {
      folder / fmt::format("{}.{}", name, usd ? "usda" : name_of(output_.format, kMeshFormatNames)),
      out_ / kPlaybackFolder / (name + ".js")};
  if (options_.texture_px && output_.format != MeshFormat::kGlb) files.push_back(folder / (name + ".jpg"));
  if (options_.texture_px && output_.format == MeshFormat::kObj) files.push_back(folder / (name + ".mtl"));
  return files;
}

bool OutputFolder::is_own(const Path& file) const {
  if (file == out_ / kPreviewFile) return RunReport::is_own(out_ / kReportFile) || exists(ledger_.folder());
  return file == out_ / kReportFile ? RunReport::is_own(file) : has_own_mark(file);
}

void OutputFolder::check_free(const Path& file) const {
  // Another process may move an earlier run aside meanwhile, hence the second look.
  if (exists(file) && !is_own(file) && exists(file))
    throw Error("{} was not written by vrecon and would be overwritten; choose another output folder", file.string());
}

std::vector<Path> OutputFolder::own_files() const {
  std::vector<Path> files = list_entries(out_);
  std::erase_if(files, [](const Path& file) { return !frame_of(file); });
  for (const char* name : {kUsdStageFile, kUsdManifestFile, kPlaybackPage, kPreviewFile, kReportFile})
    files.push_back(out_ / name);
  std::erase_if(files, [&](const Path& file) { return !is_regular_file(file) || !is_own(file); });
  return files;
}

Records OutputFolder::open(const Survey& survey, double survey_seconds) {
  identity_ = {rig_, options_, output_.format, survey};
  up_ = survey.up;
  warnings_ = survey.warnings;
  report_.add(survey, survey_seconds);
  if (!output_.resume || !exists(out_)) return {};
  const Ledger::Lock lock(out_);
  if (!ledger_.identity() && own_files().empty()) return {};
  if (const auto difference = difference_from_folder()) {
    throw Error("cannot resume the run in {}: {}. Expected the same capture and options, or no resuming", out_.string(),
                *difference);
  }
  return ledger_.records();
}

bool OutputFolder::is_intact(const Record& record) const {
  return std::ranges::all_of(record.files, [&](const auto& file) {
    std::error_code absent;
    return fs::file_size(out_ / file.first, absent) == file.second;
  });
}

std::optional<std::string> OutputFolder::difference_from_folder() const {
  const std::optional<RunIdentity> present = ledger_.identity();
  return present ? identity_.difference_from(*present) : "it has no record of how it was made";
}

void OutputFolder::set_aside(const std::vector<Path>& files, const std::string& reason) {
  if (files.empty()) return;
  Path aside;
  for (int n = 1; aside.empty() || exists(aside); ++n) aside = out_ / fmt::format("earlier-{}", n);
  for (const Path& file : files) {
    const Path target = aside / file.lexically_relative(out_);
    std::error_code status;
    fs::create_directories(target.parent_path(), status);
    fs::rename(file, target, status);
    if (status) throw Error("cannot move {} to {}: {}", file.string(), target.string(), status.message());
  }
  moves_.push_back(fmt::format("an earlier run's files are moved to {} ({})", aside.string(), reason));
}

void OutputFolder::claim() {
  if (claimed_) {
    if (difference_from_folder())
      throw Error("another run has taken over {}; expected one capture and one set of options", out_.string());
    return;
  }
  const Ledger::Lock lock(out_);
  if (const auto difference = difference_from_folder()) {
    std::vector<Path> files = own_files();
    if (exists(ledger_.folder())) files.push_back(ledger_.folder());  // Last: until then, a kill leaves it in charge.
    set_aside(files, *difference);
    ledger_.begin(identity_);
  }
  claimed_ = true;
  for (const auto& [number, record] : added_) ledger_.append(record);
}

void OutputFolder::add(Record record, const FrameResult& result) {
  const Stopwatch clock;
  const Mesh& mesh = result.mesh;
  const std::vector<Path> files = frame_files(record.number);
  if (claimed_ || !mesh.faces.empty()) claim();
  if (claimed_ && !record.error) {
    for (const Path& file : files) {
      check_free(file);
      std::error_code gone;
      for (auto [left, end] = temporaries_.equal_range(file); left != end; ++left) fs::remove(left->second, gone);
    }
  }
  if (!mesh.faces.empty()) {
    std::vector<Path> written = output_.format == MeshFormat::kUsd
                                    ? write_usd_frame(out_, record.number, mesh, result.texture, up_)
                                    : write_mesh(files[0], mesh, result.texture, up_);
    written.push_back(write_playback_frame(out_, record.number, mesh, up_));
    record.mesh = files[0].lexically_relative(out_).string();
    for (const Path& file : written) record.files[file.lexically_relative(out_).string()] = fs::file_size(file);
  }
  record.writing = clock.seconds();
  record.elapsed = since_record_.lap();
  if (claimed_) ledger_.append(record);
  added_[record.number] = std::move(record);
}

void OutputFolder::add_preview(const Mesh& mesh) {
  claim();
  const Vec3 front = rig_.cameras[0].world_from_depth.translation() - bounds(mesh).center();
  write_image(out_ / kPreviewFile, render_preview(mesh, up_, front));
}

void OutputFolder::write_page(const Records& records, std::vector<std::string>& warnings) const {
  if (const Path page = out_ / kPlaybackPage; exists(page) && !is_own(page)) {
    warnings.push_back(page.string() + " was not written by vrecon, so it stays, and there is no playback page");
    return;
  }
  Playback playback{(fs::absolute(out_) / "").lexically_normal().parent_path().filename().string(), rig_.fps, up_,
                    -rig_.cameras[0].world_from_depth.linear().col(2)};
  for (const auto& [number, record] : records) {
    playback.frames.push_back(
        {number, record.mesh.has_value(), record.error ? std::vector{*record.error} : record.warnings});
  }
  write_playback_page(out_, playback);
}

FuseSummary OutputFolder::finish(const Records& kept, const std::vector<std::string>& warnings,
                                 const std::optional<std::string>& stopped_by) {
  claim();
  const Ledger::Lock lock(out_);
  std::vector<Path> outdated;
  for (const auto& [number, record] : added_) {
    if (record.mesh || record.error) continue;
    std::ranges::copy_if(frame_files(number), std::back_inserter(outdated),
                         [&](const Path& file) { return is_own(file); });
  }
  set_aside(outdated, "their frames' images have changed, and now give no mesh");
  Records all = ledger_.records();
  std::erase_if(all, [&](const auto& entry) { return entry.second.mesh && !exists(out_ / *entry.second.mesh); });
  std::vector<std::string> notes = warnings_;
  notes.insert(notes.end(), moves_.begin(), moves_.end());
  notes.insert(notes.end(), warnings.begin(), warnings.end());
  write_page(all, notes);
  std::vector<UsdFrame> clips;
  for (const auto& [number, record] : all) {
    if (record.mesh && output_.format == MeshFormat::kUsd) clips.push_back({number, record.vertices, record.textured});
  }
  if (!clips.empty()) write_usd_stage(out_, clips, rig_.fps);

  Records own = kept;
  for (const auto& [number, record] : added_) own[number] = record;
  FuseSummary summary = summarize(own, notes), whole = summarize(all, notes);
  for (const std::string& error : summary.errors) {
    if (std::ranges::count(whole.errors, error) == 0) whole.errors.push_back(error);
  }
  if (stopped_by) whole.errors.push_back("the run stopped: " + *stopped_by);
  report_.write(out_ / kReportFile, whole, all);
  summary.moves = moves_;
  summary.kept = std::ssize(kept);
  summary.seconds = since_start_.seconds();
  return summary;
}

}  // namespace vrecon
