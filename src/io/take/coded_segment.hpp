#pragma once

#include "codec/mesh_codec.hpp"
#include "io/take/texture_video.hpp"

namespace vrecon {

/// A keyframe with its tracked frames. It needs nothing of any other segment, and may be cut short.
struct CodedSegment {
  std::int64_t first_frame = 0;
  std::vector<std::string> pictures;  ///< One for each frame.
  std::vector<std::string> meshes;    ///< Likewise, unless the frames are empty.

  std::int64_t end_frame() const { return first_frame + std::ssize(pictures); }

  void end_before(std::int64_t frame);

  /// Drops the frames before this one, which becomes the keyframe. The others then have to be coded again.
  void start_at(std::int64_t frame, int texture_px, float fps);
};

/// Segments as bytes and back, to be kept until the take is put together.
std::string encode_segments(std::span<const CodedSegment> segments);
std::vector<CodedSegment> decode_segments(std::string_view bytes);

}  // namespace vrecon
