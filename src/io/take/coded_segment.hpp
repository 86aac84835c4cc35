#pragma once

#include "io/take/texture_video.hpp"
#include "codec/mesh_codec.hpp"

namespace vrecon {

/// This is a keyframe with its tracked frames. It needs nothing of any other segment, and may be cut short.
struct CodedSegment {
  std::int64_t first_frame = 0;
  std::vector<std::string> pictures;  ///< There is one for each frame.
  std::vector<std::string> meshes;    ///< So there is here, unless the frames are empty.

  std::int64_t end_frame() const { return first_frame + std::ssize(pictures); }

  /// Drops the frames from this one on.
  void end_before(std::int64_t frame);

  /// Drops the frames before this one, which becomes the keyframe. The others then have to be coded again.
  void start_at(std::int64_t frame, int texture_px, float fps);
};

/// These turn segments into bytes and back, to be kept until the take is put together.
std::string encode_segments(std::span<const CodedSegment> segments);
std::vector<CodedSegment> decode_segments(std::string_view bytes);

/// This codes the consecutive frames of one segment. The textures are coded as they come, and the meshes at the end,
/// once their motion has been steadied.
class SegmentCoder {
 public:
  SegmentCoder(std::int64_t first_frame, const Mesh& keyframe, const Texture& texture, float fps);

  /// Adds the next frame, beginning with the keyframe.
  void add(const Mesh& mesh, const Texture& texture);

  /// Adds a frame that shows the last mesh again, with this texture.
  void repeat(const Texture& texture);

  CodedSegment finish();

 private:
  std::int64_t first_frame_;
  std::vector<Mesh> meshes_;
  std::vector<std::size_t> mesh_of_frame_;
  MeshEncoder geometry_;
  TextureEncoder video_;
};

}  // namespace vrecon
