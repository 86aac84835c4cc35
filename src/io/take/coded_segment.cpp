#include "io/take/coded_segment.hpp"

#include <numeric>

namespace vrecon {

void CodedSegment::end_before(std::int64_t frame) {
  const auto count = std::size_t(std::clamp(frame, first_frame, end_frame()) - first_frame);
  pictures.resize(count);
  meshes.resize(std::min(count, meshes.size()));
}

void CodedSegment::start_at(std::int64_t frame, int texture_px, float fps) {
  if (frame <= first_frame) return;
  TextureDecoder old_video(std::accumulate(pictures.begin(), pictures.end(), std::string()), "h264", texture_px);
  MeshDecoder old_geometry;
  TextureEncoder video(texture_px, fps);
  std::optional<MeshEncoder> geometry;
  CodedSegment rest{.first_frame = frame};
  for (std::int64_t number = first_frame; number < end_frame(); ++number) {
    const Image<Rgb> texture = old_video.next();
    old_geometry.decode(meshes[number - first_frame]);
    if (number < frame) continue;
    video.add(texture, number);
    const Mesh mesh = old_geometry.mesh();
    if (!geometry) geometry.emplace(mesh, old_geometry.atlas());
    rest.meshes.push_back(geometry->encode(mesh));
  }
  rest.pictures = video.finish();
  *this = std::move(rest);
}

std::string encode_segments(std::span<const CodedSegment> segments) {
  ByteWriter writer;
  for (const CodedSegment& segment : segments) {
    writer.put(segment.first_frame);
    writer.put(segment.end_frame());
    for (std::size_t i = 0; i < segment.pictures.size(); ++i) {
      writer.put_counted(segment.pictures[i]);
      writer.put_counted(segment.meshes[i]);
    }
  }
  return std::move(writer.bytes);
}

std::vector<CodedSegment> decode_segments(std::string_view bytes) {
  std::vector<CodedSegment> segments;
  for (ByteReader reader{bytes}; !reader.rest.empty();) {
    CodedSegment& segment = segments.emplace_back(reader.get<std::int64_t>());
    for (const auto end = reader.get<std::int64_t>(); segment.end_frame() < end;) {
      segment.pictures.emplace_back(reader.counted());
      segment.meshes.emplace_back(reader.counted());
    }
  }
  return segments;
}

}  // namespace vrecon
