#include <utility>
#include <vrecon/convert.hpp>

#include "io/mesh/mesh_formats.hpp"
#include "io/mesh/usd_scene.hpp"
#include "io/take/sound.hpp"
#include "pipeline/convert/staged_files.hpp"
#include "pipeline/convert/stored_meshes.hpp"

namespace vrecon {
namespace {

constexpr const char* kAnimatedGlbFile = "take.glb";

class Conversion {
 public:
  Conversion(const Path& source, Path out, const FrameRange& range, const Progress& progress)
      : stored_(source), out_(std::move(out)), progress_(progress) {
    std::ranges::copy_if(stored_.numbers(), std::back_inserter(numbers_),
                         [&](std::int64_t n) { return range.contains(n); });
  }

  ConvertSummary run(MeshFormat format) {
    if (format == MeshFormat::kUsd) {
      write_usd();
    } else if (format == MeshFormat::kGlb) {
      write_glb();
    } else {
      write_frames(name_of(format, kMeshFormatNames));
    }
    if (meshes_ == 0) throw Error("none of the frames that are asked for has a mesh").about("frames");
    files_.commit();
    return {meshes_, warnings_};
  }

 private:
  /// Returns the next frame that has a mesh. The first counts as a keyframe.
  std::optional<TakeFrame> next_frame() {
    while (done_ < std::ssize(numbers_)) {
      TakeFrame frame = stored_.read(numbers_[done_++]);
      if (progress_) progress_(done_, std::ssize(numbers_));
      if (frame.mesh.faces.empty()) continue;
      if (meshes_++ == 0) frame.is_keyframe = true;
      return frame;
    }
    return std::nullopt;
  }

  /// Adds a file that goes with the meshes, and returns its name. That of another conversion may be in its way.
  std::string add_companion(const FileContents& file) {
    const Path name = files_.add_under_free_name(file);
    if (name != file.path.filename())
      warnings_.push_back({WarningCode::kForeignFile, fmt::format("{} is there already, so the new one is called {}",
                                                                  file.path.string(), name.string())});
    return name.string();
  }

  /// Adds the sound from this frame to the last, and returns its name. That is empty if there is none.
  std::string add_sound(std::int64_t first) {
    if (!stored_.info().has_sound) return "";
    return add_companion(
        {out_ / kSoundFile, extract_sound(stored_.take_file(), stored_.info(), first, numbers_.back() + 1)});
  }

  void write_frames(std::string_view extension) {
    while (const std::optional<TakeFrame> frame = next_frame()) {
      files_.add(
          encode_mesh(out_ / fmt::format("{}.{}", frame_name(frame->number), extension), frame->mesh, frame->texture));
      if (meshes_ == 1) add_sound(frame->number);
    }
  }

  void write_glb() {
    if (numbers_.empty()) return;
    TakeInfo info = stored_.info();
    info.first_frame = numbers_.front();
    info.frame_count = numbers_.back() - numbers_.front() + 1;
    std::vector<FileContents> glb(1, {.path = out_ / kAnimatedGlbFile});
    glb[0].bytes = encode_animated_glb(info, [&] { return next_frame(); });
    if (meshes_ == 0) return;
    files_.add(glb);
    add_companion(encode_blender_script(out_, {.file = kAnimatedGlbFile,
                                               .fps = info.fps,
                                               .last = info.frame_count - 1,
                                               .sound = add_sound(info.first_frame)}));
  }

  void write_usd() {
    std::vector<UsdFrame> frames;
    UsdClip clip(out_, stored_.info().up);
    while (const std::optional<TakeFrame> frame = next_frame()) {
      if (frame->is_keyframe && !frames.empty()) files_.add({std::exchange(clip, {out_, stored_.info().up}).finish()});
      files_.add(clip.add(frame->number, frame->mesh, frame->texture));
      frames.push_back({frame->number, std::ssize(frame->mesh.vertices), !frame->texture.empty(), frame->is_keyframe});
    }
    if (frames.empty()) return;
    files_.add({clip.finish()});
    std::vector<FileContents> stage =
        encode_usd_stage(out_, frames, stored_.info().fps, add_sound(frames.front().number));
    add_companion(stage.back());
    stage.pop_back();
    files_.add(stage);
  }

  StoredMeshes stored_;
  std::vector<Warning> warnings_ = stored_.warnings();
  StagedFiles files_;
  Path out_;
  const Progress& progress_;
  std::vector<std::int64_t> numbers_;
  std::int64_t done_ = 0, meshes_ = 0;
};

}  // namespace

ConvertSummary convert(const Path& source, const Path& out, const ConvertOptions& options, const Progress& progress) {
  if (options.format == MeshFormat::kTake)
    throw Error("a take is made from the capture's photos; expected another format to convert to").about("format");
  return Conversion(source, out, options.frames, progress).run(options.format);
}

}  // namespace vrecon
