#pragma once

#include "pipeline/run/overview.hpp"
#include "pipeline/run/resume_plan.hpp"

namespace vrecon {

/// What the sinks of one folder share. All of it outlives them.
struct RunContext {
  OutputFolder& folder;
  const RunStart& run;
  const OutputOptions& options;

  /// Returns the cameras' true rate.
  float fps() const { return run.store != nullptr ? run.store->index().rate.fps : run.rig.fps; }

  /// Both are empty for live cameras.
  std::span<const std::int64_t> numbers() const {
    return run.store != nullptr ? std::span(run.store->index().numbers) : std::span<const std::int64_t>();
  }
  std::span<const std::int64_t> all_numbers() const {
    return run.store != nullptr ? std::span(run.store->index().all_numbers) : std::span<const std::int64_t>();
  }
};

struct RunOutcome {
  const RunOverview& whole;  ///< Of all frames that the folder has.
  const RunStatistics& own;  ///< Of those that this call made or kept.
  std::optional<std::string> stopped_by;
  std::vector<Warning> notes;  ///< The warnings that concern no single frame. Sinks add to them.
  bool has_new_take = false;
};

/// One kind of file in an output folder. These sinks share each frame's Record, so that a frame is done for all of them
/// or for none.
class RunSink {
 public:
  explicit RunSink(const RunContext& context) : context_(context), folder_(context.folder), out_(folder_.path()) {}
  virtual ~RunSink() = default;

  /// Returns the files that it may write for a frame.
  virtual std::vector<Path> files_of(std::int64_t /*number*/) const { return {}; }

  virtual void add(const MeshFrame& /*frame*/, Record& /*record*/) {}

  /// Writes what it has held back.
  virtual void flush(bool /*is_interrupted*/) {}

  /// Writes the files of the folder as a whole, under the journal's Lock.
  virtual void finish(RunOutcome& /*outcome*/) {}

 protected:
  const RunContext& context_;
  OutputFolder& folder_;
  const Path& out_;
};

/// Each of these throws an Error if a file that vrecon did not write is in the sink's way.
std::unique_ptr<RunSink> make_mesh_file_sink(const RunContext& context, std::vector<MeshFormat> formats);
std::unique_ptr<RunSink> make_usd_sink(const RunContext& context);
std::unique_ptr<RunSink> make_page_sink(const RunContext& context);
std::unique_ptr<RunSink> make_take_file_sink(const RunContext& context);

/// The report records `options` beside those of the context.
std::unique_ptr<RunSink> make_report_sink(const RunContext& context, Json options, const ResumePlan& plan);

/// This one adds the frames to the journal, so it must be the last sink.
std::unique_ptr<RunSink> make_take_recorder(const RunContext& context);

}  // namespace vrecon
