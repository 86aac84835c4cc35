#pragma once

#include <memory>
#include <vrecon/core/files.hpp>
#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/texture.hpp>

/// Reads the take.mp4 that `vrecon-fuse --format take` writes (docs/take-format.md). Link vrecon::files.
///
///     TakeReader take("out/take.mp4");
///     const TakeFrame frame = take.read(take.info().first_frame);
namespace vrecon {

/// What a take file says about itself.
struct TakeInfo {
  float fps = 30;
  std::int64_t first_frame = 0;  ///< The number that its first frame has in the capture.
  std::int64_t frame_count = 0;  ///< The frames are numbered on from there, without gaps.
  int texture_px = 0;            ///< The side of the texture.
  Vec3 up = Vec3::UnitY();       ///< The world's upward direction.
  Vec3 front = Vec3::UnitZ();    ///< The direction from the subject toward the first camera.
  bool has_sound = false;
};

struct TakeFrame {
  std::int64_t number = 0;  ///< Its number in the capture.
  bool is_keyframe = true;  ///< Any other frame has the faces and texture coordinates of the one before.
  Mesh mesh;                ///< In the rig's world, with colours from the texture. Empty if nobody is in the frame.
  Texture texture;          ///< Empty if the mesh is.
};

/// Gives the frames of a take file in any order. Reading them in rising order is quickest; any other frame is decoded
/// from its keyframe on. The textures are decoded by the program ffmpeg. After fork(), both processes may read on.
class TakeReader {
 public:
  /// Reads the header. Throws an Error if the file is no take, or is damaged, cut off or beyond the format's limits.
  explicit TakeReader(const Path& path);
  ~TakeReader();

  /// Makes another reader of the same open file, for another thread. `other` may be reading meanwhile.
  TakeReader(const TakeReader& other);
  TakeReader& operator=(const TakeReader&) = delete;

  const TakeInfo& info() const;

  /// Returns the numbers of the keyframes. A stretch of empty frames begins with one too.
  const std::vector<std::int64_t>& keyframes() const;

  /// Returns a checksum of the whole take, which its header holds.
  std::uint32_t checksum() const;

  /// Returns a frame. Throws an Error if the take has none of that number, or if its part of the file is damaged.
  TakeFrame read(std::int64_t number);

 private:
  struct File;
  class SegmentDecoder;
  std::shared_ptr<const File> file_;
  std::unique_ptr<SegmentDecoder> decoder_;  ///< Of the segment that was read last.
};

}  // namespace vrecon
