#pragma once

#include <vrecon/io/capture.hpp>
#include <vrecon/reconstructor.hpp>

namespace vrecon {

/// The meshes of a capture, in order, each made as it is asked for. Link vrecon::vrecon.
///
///     MeshStream meshes({"capture"});
///     while (const std::optional<FrameResult> result = meshes.next()) show(*result);
///
/// It surveys the capture first, reads the next frame while one is computed (unless `frames_at_once` is set to 1, for
/// the least delay), and goes on past a damaged frame. A range of frames gives the same meshes as the whole capture
/// does there.
class MeshStream {
 public:
  /// Opens whatever open_capture takes. `background` is a capture of the empty room, and may be left out.
  explicit MeshStream(const std::vector<Path>& capture, const ReconstructorOptions& options = {},
                      const OpenOptions& reading = {}, const std::vector<Path>& background = {});

  /// `source` must outlive this. It is read on another thread from the first call of next() on.
  explicit MeshStream(FrameSource& source, const ReconstructorOptions& options = {});

  ~MeshStream();
  MeshStream(const MeshStream&) = delete;
  MeshStream& operator=(const MeshStream&) = delete;

  const Rig& rig() const;
  const Survey& survey() const;

  /// Returns what has been noticed about the capture as a whole, in opening and in surveying it.
  std::vector<Warning> warnings() const;

  /// Returns the next frame's result, or nothing at the end. A frame that had to be skipped has an `error`, and may
  /// come before the results of earlier frames. After an Error that ends the capture, the frames that were read before
  /// it are still given, and only then is it thrown.
  std::optional<FrameResult> next();

  /// Returns whether such an Error is waiting. The results that still come were made without their later neighbours.
  bool is_failing() const;

 private:
  std::unique_ptr<FrameSource> owned_;
  std::unique_ptr<class MeshProducer> producer_;
};

/// Returns the options with the empty room that the capture `background` shows, if one is given.
ReconstructorOptions with_background(ReconstructorOptions options, std::span<const Path> background, const Rig& rig);

/// Returns the options with photos decoded no larger than vertex colours need, unless a texture is to be baked.
OpenOptions with_color_spacing(OpenOptions reading, const ReconstructorOptions& options);

}  // namespace vrecon
