#include "io/mesh/mesh_formats.hpp"
#include "io/mesh/usd_scene.hpp"
#include "pipeline/run/sinks/run_sink.hpp"

namespace vrecon {
namespace {

/// PLY, OBJ and GLB files. They are one sink, since two of them may share a frame's .jpg.
class MeshFileSink : public RunSink {
 public:
  MeshFileSink(const RunContext& context, std::vector<MeshFormat> formats)
      : RunSink(context), formats_(std::move(formats)) {}

  std::vector<Path> files_of(std::int64_t number) const override {
    std::set<Path> files;
    for (const MeshFormat format : formats_) {
      files.insert(out_ / name_in(format, number));
      if (!context_.run.options.texture_px) continue;
      if (format != MeshFormat::kGlb) files.insert(out_ / (frame_name(number) + ".jpg"));
      if (format == MeshFormat::kObj) files.insert(out_ / (frame_name(number) + ".mtl"));
    }
    return {files.begin(), files.end()};
  }

  void add(const MeshFrame& frame, Record& record) override {
    if (frame.mesh.faces.empty()) return;
    std::vector<FileContents> files;
    for (const MeshFormat format : formats_) {
      const Path path = out_ / name_in(format, frame.number);
      std::ranges::move(encode_mesh(path, frame.mesh, frame.texture, context_.run.survey.up),
                        std::back_inserter(files));
    }
    folder_.write_files(files, files_of(frame.number), record);
    if (!record.mesh) record.mesh = name_in(formats_[0], frame.number);
  }

 private:
  static std::string name_in(MeshFormat format, std::int64_t number) {
    return fmt::format("{}.{}", frame_name(number), name_of(format, kMeshFormatNames));
  }

  std::vector<MeshFormat> formats_;
};

class UsdSink : public RunSink {
 public:
  explicit UsdSink(const RunContext& context) : RunSink(context) {
    for (const char* name : {kUsdStageFile, kUsdManifestFile, kBlenderScript}) folder_.files().check_free(out_ / name);
  }

  std::vector<Path> files_of(std::int64_t number) const override {
    std::vector<Path> files = {out_ / clip_of(number)};
    if (context_.run.options.texture_px) files.push_back(Path(files[0]).replace_extension(".jpg"));
    return files;
  }

  void add(const MeshFrame& frame, Record& record) override {
    if (frame.mesh.faces.empty()) return;
    folder_.write_files(encode_usd_frame(out_, frame.number, frame.mesh, frame.texture, context_.run.survey.up),
                        files_of(frame.number), record);
    if (!record.mesh) record.mesh = clip_of(frame.number);
  }

  void finish(RunOutcome& outcome) override {
    const std::vector<UsdFrame>& clips = outcome.whole.statistics().usd_clips;
    if (clips.empty()) return;
    for (const FileContents& file : encode_usd_stage(out_, clips, context_.fps(), /*sound=*/""))
      write_file(file.path, file.bytes);
  }

 private:
  static std::string clip_of(std::int64_t number) { return fmt::format("{}/{}.usda", kUsdFolder, frame_name(number)); }
};

}  // namespace

std::unique_ptr<RunSink> make_mesh_file_sink(const RunContext& context, std::vector<MeshFormat> formats) {
  return std::make_unique<MeshFileSink>(context, std::move(formats));
}

std::unique_ptr<RunSink> make_usd_sink(const RunContext& context) { return std::make_unique<UsdSink>(context); }

}  // namespace vrecon
