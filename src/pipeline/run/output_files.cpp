#include "pipeline/run/output_files.hpp"

#include <fstream>
#include <vrecon/core/error.hpp>

#include "core/binary_file.hpp"
#include "io/mesh/mesh_formats.hpp"
#include "io/mesh/usd_scene.hpp"
#include "io/page/playback.hpp"
#include "io/take/take_layout.hpp"
#include "pipeline/run/journal.hpp"

namespace vrecon {
namespace {

namespace fs = std::filesystem;

std::optional<std::int64_t> frame_of(const Path& file) {
  const std::optional<std::int64_t> number = frame_number(file);
  return number && file.stem() == frame_name(*number) ? number : std::nullopt;
}

bool is_blank(const Path& file) {
  constexpr std::size_t kBlockBytes = 512;
  std::string opening(kBlockBytes, '\0');
  std::ifstream bytes(file, std::ios::binary);
  if (!bytes || !is_regular_file(file)) return false;
  bytes.read(opening.data(), std::ssize(opening));
  return opening.find_first_not_of('\0') == std::string::npos;
}

bool has_own_report(const Path& out) {
  // The opening spares each part of a long capture the parsing of its whole report.
  return file_starts_with(out / kReportFile, "{\n \"format\": \"vrecon-report-") || read_report(out).has_value();
}

/// Returns whether a folder's take.mp4 is one that vrecon wrote, even if it has been damaged since.
bool has_own_take(const Path& out) {
  constexpr std::int64_t kMovieBoxesBytes = 2048, kSearchedBytes = 1 << 16;
  const Path file = out / kTakeFile;
  if (!is_regular_file(file)) return false;
  if (is_take_file(file)) return true;
  const RunJournal journal(out);
  if (!exists(journal.folder())) return false;
  const Json written = journal.read<Json>(kTakeManifestFile).value_or(Json());
  if (written.contains("size") && written["size"] == file_size(file)) return true;
  // A power cut or a full disk may leave it ending, or zero, from before its header on.
  const std::string opening = BinaryFile(file).read(0, kSearchedBytes);
  return opening.find("ftyp") == sizeof(std::uint32_t) &&
         opening.find_first_not_of('\0', kMovieBoxesBytes) == std::string::npos;
}

}  // namespace

bool OutputFiles::is_own(const Path& file) const {
  if (!is_regular_file(file)) return false;
  if (file == out_ / kPreviewFile) return has_own_report(out_) || exists(RunJournal(out_).folder());
  if (file.parent_path().parent_path() == RunJournal(out_).folder()) return true;
  if (file == out_ / kTakeFile && has_own_take(out_)) return true;
  if (file == out_ / kReportFile ? has_own_report(out_) : has_own_mark(file)) return true;
  return is_blank(file) && exists(RunJournal(out_).folder());
}

void OutputFiles::check_free(const Path& file) const {
  // Another process may move an earlier run aside meanwhile, hence the second look.
  if (is_taken(file) && !is_own(file) && is_taken(file))
    throw Error("{} was not written by vrecon and would be overwritten; choose another output folder", file.string());
}

std::vector<Path> OutputFiles::list_entries() const {
  std::vector<Path> entries;
  for (const Path& folder : {out_, out_ / kUsdFolder, out_ / kPlaybackFolder}) {
    std::error_code absent;
    for (const Path& entry : fs::directory_iterator(folder, absent)) entries.push_back(entry);
  }
  return entries;
}

std::multimap<std::int64_t, Path> OutputFiles::find_frame_files() {
  std::multimap<std::int64_t, Path> found;
  for (const Path& file : list_entries()) {
    if (const std::optional<Path> target = target_of_temporary(file)) temporaries_.emplace(*target, file);
    if (const std::optional<std::int64_t> number = frame_of(file)) found.emplace(*number, file);
  }
  return found;
}

void OutputFiles::remove_temporaries_of(const Path& file) const {
  std::error_code gone;
  for (auto [left, end] = temporaries_.equal_range(file); left != end; ++left) fs::remove(left->second, gone);
}

std::vector<Path> OutputFiles::find_take_scripts() const {
  std::vector<Path> files = list_entries();
  std::erase_if(files, [&](const Path& file) {
    return file.parent_path() != out_ / kPlaybackFolder || file.extension() != ".js" || !frame_of(file);
  });
  return files;
}

std::vector<Path> OutputFiles::find_own_files() const {
  std::vector<Path> files = list_entries();
  std::erase_if(files, [](const Path& file) { return !frame_of(file); });
  for (const char* name : {kUsdStageFile, kUsdManifestFile, kBlenderScript, kTakeFile, kPlaybackPage, kReviewPage,
                           kSubjectsPicture, kPreviewFile, kReportFile})
    files.push_back(out_ / name);
  std::erase_if(files, [&](const Path& file) { return !is_own(file); });
  return files;
}

Path OutputFiles::create_aside_folder() const {
  for (int n = 1;; ++n) {
    Path folder = out_ / fmt::format("earlier-{}", n);
    std::error_code status;
    if (fs::create_directory(folder, status)) return folder;
    if (!is_taken(folder)) throw Error("cannot create {}: {}", folder.string(), status.message());
  }
}

void OutputFiles::move_aside(std::span<const Path> files, const Path& folder) const {
  for (const Path& file : files) {
    const Path target = folder / file.lexically_relative(out_);
    std::error_code status;
    fs::create_directories(target.parent_path(), status);
    fs::rename(file, target, status);
    // Another part of the run, whose range overlaps this one's, may have moved the file already.
    if (status && exists(file))
      throw Error("cannot move {} to {}: {}", file.string(), target.string(), status.message());
  }
}

}  // namespace vrecon
