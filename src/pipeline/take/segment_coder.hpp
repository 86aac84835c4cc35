#pragma once

#include "io/take/coded_segment.hpp"

namespace vrecon {

/// A take is tracked in groups of frames, each of which starts with a keyframe. A group ends before each frame whose
/// number is a multiple of this.
inline constexpr std::int64_t kGroupFrames = 25;

/// Codes the consecutive frames of one segment. The textures are coded as they come, and the meshes at the end, once
/// their motion has been steadied.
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
