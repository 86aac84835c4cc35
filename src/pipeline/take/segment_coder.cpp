#include "pipeline/take/segment_coder.hpp"

#include "take/steadying.hpp"

namespace vrecon {

SegmentCoder::SegmentCoder(std::int64_t first_frame, const Mesh& keyframe, const Texture& texture, float fps)
    : first_frame_(first_frame), geometry_(keyframe, texture), video_(texture.image.width, fps) {}

void SegmentCoder::add(const Mesh& mesh, const Texture& texture) {
  meshes_.push_back(mesh);
  repeat(texture);
}

void SegmentCoder::repeat(const Texture& texture) {
  video_.add(texture.image, first_frame_ + std::ssize(mesh_of_frame_));
  mesh_of_frame_.push_back(meshes_.size() - 1);
}

CodedSegment SegmentCoder::finish() {
  CodedSegment segment{.first_frame = first_frame_};
  steady_motion(meshes_);
  for (const std::size_t index : mesh_of_frame_) segment.meshes.push_back(geometry_.encode(meshes_[index]));
  segment.pictures = video_.finish();
  return segment;
}

}  // namespace vrecon
