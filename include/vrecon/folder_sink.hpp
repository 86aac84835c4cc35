#pragma once

#include <vrecon/io/mesh_file.hpp>
#include <vrecon/mesh_sink.hpp>
#include <vrecon/take/tracker.hpp>

namespace vrecon {

class MeshServer;

struct OutputOptions {
  MeshFormat format = MeshFormat::kPly;

  /// Keep the frames that the folder already has. It is an Error if they are of another capture or other options.
  bool resume = false;

  /// For a take: a sound file, or a video with sound. Without one, the run keeps the sound that it has, or else uses a
  /// recording's own.
  std::optional<Path> audio;

  /// The sound starts this long after frame 0, or before it if this is negative. Unless it is set, it is 0 for new
  /// `audio`, and otherwise stays as the run has it.
  std::optional<double> audio_offset_ms;

  /// For fuse(): it shows each mesh as well, in real time unless a take is made. The frames that come too late are then
  /// left out of the folder too. Meshes that the run has already stay.
  MeshServer* server = nullptr;

  std::vector<MeshFormat> also;  ///< Further formats, which are written beside the first.
  bool page = true;              ///< index.html, which plays the take if there is one, and else the meshes.
  bool report = true;            ///< report.json and preview.png.
  TakeTrackingOptions take;

  bool writes(MeshFormat asked) const { return format == asked || std::ranges::count(also, asked) > 0; }
};

/// Returns the options of both as the programs, Python and the report know them. Both must outlive the result.
std::vector<Option> option_table(ReconstructorOptions& reconstruction, OutputOptions& output);

struct FuseSummary {
  std::int64_t frames = 0, meshes = 0;
  double seconds = 0;
  std::vector<Warning> warnings;    ///< Each once, with the frames that it concerns.
  std::vector<std::string> errors;  ///< One for each cause that frames had to be skipped for.
  std::int64_t kept = 0;            ///< Of the frames, those that a resumed run found done.
};

/// Writes a run into a folder: mesh files, a USD scene, a take, a page and a report, in any combination
/// (docs/programs.md). Runs with the same capture and options, even on several machines at once, add to one result. Any
/// other result is first moved into a subfolder. It throws at the start if a file that vrecon did not write is in the
/// way. Link vrecon::vrecon.
class FolderSink : public MeshSink {
 public:
  /// The report also records the values that `reported` have now.
  explicit FolderSink(Path out, OutputOptions options = {}, std::span<const Option> reported = {});
  ~FolderSink() override;

  FrameNeeds needs() const override;
  void start(const RunStart& run) override;
  bool has_frame(std::int64_t number) override;
  void add(const MeshFrame& frame) override;
  void finish(const RunEnd& end) override;

  /// Of the frames that were added or kept, once the run has finished.
  const FuseSummary& summary() const { return summary_; }

 private:
  struct Run;
  Path out_;
  OutputOptions options_;
  std::string reported_;  ///< As JSON.
  Stopwatch since_start_;
  std::unique_ptr<Run> run_;
  FuseSummary summary_;
};

}  // namespace vrecon
