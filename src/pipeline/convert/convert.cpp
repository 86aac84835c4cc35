#include <vrecon/convert.hpp>

#include "io/mesh/blender_script.hpp"
#include "io/mesh/mesh_formats.hpp"
#include "io/mesh/usd_take.hpp"
#include "io/take/take_writer.hpp"
#include "pipeline/convert/stored_meshes.hpp"

namespace vrecon {
namespace {

constexpr const char* kAnimatedGlbFile = "take.glb";

/// Writes files, of which none may be there already with other contents.
void write_new(const std::vector<FileContents>& files) {
  for (const FileContents& file : files) {
    if (exists(file.path) && read_file(file.path) != file.bytes)
      throw Error("{} is there already, and would be overwritten; choose another output folder", file.path.string());
  }
  for (const FileContents& file : files) write_file(file.path, file.bytes);
}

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
    return {meshes_, stored_.warnings()};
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

  /// Writes the sound from this frame to the last, if there is any.
  void write_sound(std::int64_t first) const {
    if (stored_.info().has_sound)
      write_new({{out_ / kSoundFile, extract_sound(stored_.take_file(), stored_.info(), first, numbers_.back() + 1)}});
  }

  void write_frames(std::string_view extension) {
    while (const std::optional<TakeFrame> frame = next_frame()) {
      write_new(
          encode_mesh(out_ / fmt::format("{}.{}", frame_name(frame->number), extension), frame->mesh, frame->texture));
      if (meshes_ == 1) write_sound(frame->number);
    }
  }

  void write_glb() {
    if (numbers_.empty()) return;
    TakeInfo info = stored_.info();
    info.first_frame = numbers_.front();
    info.frame_count = numbers_.back() - numbers_.front() + 1;
    std::vector<FileContents> files(1, {.path = out_ / kAnimatedGlbFile});
    files[0].bytes = encode_animated_glb(info, [&] { return next_frame(); });
    if (meshes_ == 0) return;
    files.push_back(encode_blender_script(
        out_, {.file = kAnimatedGlbFile, .fps = info.fps, .last = info.frame_count - 1, .has_sound = info.has_sound}));
    write_new(files);
    write_sound(info.first_frame);
  }

  void write_usd() {
    std::vector<UsdFrame> frames;
    UsdClip clip(out_, stored_.info().up);
    while (const std::optional<TakeFrame> frame = next_frame()) {
      if (frame->is_keyframe && !frames.empty()) write_new({std::exchange(clip, {out_, stored_.info().up}).finish()});
      write_new(clip.add(frame->number, frame->mesh, frame->texture));
      frames.push_back({frame->number, std::ssize(frame->mesh.vertices), !frame->texture.empty(), frame->is_keyframe});
    }
    if (frames.empty()) return;
    write_new({clip.finish()});
    write_new(encode_usd_stage(out_, frames, stored_.info().fps, stored_.info().has_sound));
    write_sound(frames.front().number);
  }

  StoredMeshes stored_;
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
