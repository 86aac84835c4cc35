#include <vrecon/core/parallel.hpp>

#include "io/take/muxer.hpp"
#include "pipeline/run/sinks/run_sink.hpp"

namespace vrecon {
namespace {

/// Adds each frame to the journal as soon as the sinks before it have written their files.
class JournalSink : public RunSink {
 public:
  using RunSink::RunSink;
  void add(const MeshFrame& /*frame*/, Record& record) override { folder_.append(std::move(record)); }
};

/// Returns the sinks that the options ask for, in the order in which they work.
std::vector<std::unique_ptr<RunSink>> make_sinks(const RunContext& context, Json reported, const ResumePlan& plan) {
  const OutputOptions& options = context.options;
  std::vector<MeshFormat> file_formats;
  for (const MeshFormat format : {options.format, MeshFormat::kPly, MeshFormat::kObj, MeshFormat::kGlb}) {
    const bool is_file = format != MeshFormat::kUsd && format != MeshFormat::kTake;
    if (is_file && options.writes(format) && std::ranges::count(file_formats, format) == 0)
      file_formats.push_back(format);
  }
  std::vector<std::unique_ptr<RunSink>> sinks;
  if (!file_formats.empty()) sinks.push_back(make_mesh_file_sink(context, file_formats));
  // The first sink that writes a mesh names it in the record.
  if (options.writes(MeshFormat::kUsd))
    sinks.insert(options.format == MeshFormat::kUsd ? sinks.begin() : sinks.end(), make_usd_sink(context));
  if (options.writes(MeshFormat::kTake)) sinks.push_back(make_take_file_sink(context));
  if (options.page) sinks.push_back(make_page_sink(context));
  if (options.report) sinks.push_back(make_report_sink(context, std::move(reported), plan));
  sinks.push_back(options.writes(MeshFormat::kTake) ? make_take_recorder(context)
                                                    : std::make_unique<JournalSink>(context));
  return sinks;
}

}  // namespace

struct FolderSink::Run {
  Run(const Path& out, const RunStart& start, const OutputOptions& options, const Json& reported)
      : folder(out, start, options),
        context{folder, start, options},
        plan(folder, context.all_numbers(), window_reach(start.options), options.resume, start.is_real_time),
        sinks(make_sinks(context, reported, plan)) {
    folder.check_frame_files(
        [&](std::int64_t number, const Path& file) { return std::ranges::count(files_of(number), file) > 0; });
  }

  std::vector<Path> files_of(std::int64_t number) const {
    std::vector<Path> files;
    for (const auto& sink : sinks) std::ranges::move(sink->files_of(number), std::back_inserter(files));
    return files;
  }

  void move_outdated_frames_aside() {
    std::vector<Path> outdated;
    for (const auto& [number, record] : folder.appended()) {
      if (record.mesh || record.error) continue;
      std::ranges::copy_if(files_of(number), std::back_inserter(outdated),
                           [&](const Path& file) { return exists(file) && folder.files().is_own(file); });
    }
    if (!outdated.empty()) folder.move_aside(outdated, "their frames' images have changed, and now give no mesh");
  }

  FuseSummary finish(RunEnd end) {
    folder.acquire();
    const RunJournal::Lock lock(folder.path());
    move_outdated_frames_aside();
    Records records = plan.kept();
    for (const auto& [number, record] : folder.appended()) records[number] = record;
    std::set<std::int64_t> own_blocks;
    for (const auto& [number, record] : records) own_blocks.insert(RunJournal::block_of(number));
    const RunOverview whole(folder.path(), folder.journal(), own_blocks);
    const RunStatistics own(records);
    RunOutcome outcome{whole, own, std::move(end.stopped_by), std::move(end.warnings)};
    if (const FrameStore* store = context.run.store; store != nullptr && !context.options.writes(MeshFormat::kTake)) {
      if (const std::optional<RecordedSound>& sound = store->index().sound)
        outcome.notes.push_back(
            {WarningCode::kSound, sound->file.string() + " has sound, which only the format take keeps"});
    }
    for (const auto& sink : sinks) sink->finish(outcome);
    std::ranges::copy(folder.moves(), std::back_inserter(outcome.notes));
    FuseSummary summary = own.summarize(outcome.notes);
    summary.kept = plan.kept_count();
    return summary;
  }

  OutputFolder folder;
  RunContext context;
  ResumePlan plan;
  std::vector<std::unique_ptr<RunSink>> sinks;
};

FolderSink::FolderSink(Path out, OutputOptions options, std::span<const Option> reported)
    : out_(std::move(out)), options_(std::move(options)), reported_(dump(describe_options(reported))) {
  const double offset_ms = options_.audio_offset_ms.value_or(0);
  check_sound_offset(offset_ms);
  check_settings(options_.take);
  if (options_.writes(MeshFormat::kTake)) {
    check_ffmpeg();
  } else if (options_.audio || offset_ms != 0) {
    throw Error("only a take has sound; expected the format take").about("format");
  }
  check_writable(out_);
}

FolderSink::~FolderSink() = default;

FrameNeeds FolderSink::needs() const {
  const bool has_take = options_.writes(MeshFormat::kTake);
  const auto is_written = [&](const auto& named) {
    return named.second != MeshFormat::kTake && options_.writes(named.second);
  };
  return {.mesh = std::ranges::any_of(kMeshFormatNames, is_written), .painter = has_take, .every_frame = has_take};
}

void FolderSink::start(const RunStart& run) {
  run_ = std::make_unique<Run>(out_, run, options_, Json::parse(reported_));
}

bool FolderSink::has_frame(std::int64_t number) { return run_ && run_->plan.keeps(number); }

void FolderSink::add(const MeshFrame& frame) {
  if (!run_) throw Error("the folder has not started, or has finished; expected start() before a frame");
  // Tracking is most of a take's work, while writing files is little.
  const ThreadCount threads(needs().painter ? thread_count() : 1);
  Record record = Record::of(frame);
  const std::optional<std::uint64_t> digest = run_->plan.pop_input_digest(frame.number);
  if (!frame.error && !frame.lacks_neighbours) record.input_digest = digest;
  for (const Stopwatch clock; const auto& sink : run_->sinks) {
    record.writing = clock.seconds();
    sink->add(frame, record);
  }
}

void FolderSink::finish(const RunEnd& given) {
  const std::unique_ptr<Run> run = std::move(run_);
  if (!run) return;
  RunEnd end = given;
  std::exception_ptr failure;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      if (!failure) failure = std::current_exception();
      end.stop(error.what());
    }
  };
  for (const auto& sink : run->sinks) attempt([&] { sink->flush(end.stopped_by.has_value()); });
  if (!end.stopped_by || run->folder.is_acquired()) attempt([&] { summary_ = run->finish(end); });
  summary_.seconds = since_start_.seconds();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace vrecon
