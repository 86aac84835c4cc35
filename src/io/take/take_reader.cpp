#include <optional>

#include "codec/mesh_codec.hpp"
#include "io/take/take_layout.hpp"
#include "io/take/texture_video.hpp"

namespace vrecon {
namespace {

/// Gives each vertex the colour of the texture at it, for programs that show no textures.
void color_from_texture(Mesh& mesh, const Texture& texture) {
  mesh.colors.resize(mesh.vertices.size());
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    for (int k = 0; k < 3; ++k) {
      const Vec2 at_px = float(texture.image.width) * texture.uvs[texture.faces[f][k]].array() - 0.5f;
      mesh.colors[mesh.faces[f][k]] = to_rgb(bilinear(texture.image, at_px.x(), at_px.y()));
    }
  }
}

}  // namespace

struct TakeReader::File {
  std::string name;
  BinaryFile bytes;
  TakeHeader header;
  std::vector<std::int64_t> keyframes, offsets;  ///< For each segment.

  explicit File(const Path& path) : name(path.string()), bytes(path) {
    std::int64_t at = 0;
    header = TakeHeader::read(bytes, at);
    std::int64_t number = header.info.first_frame;
    for (const SegmentEntry& segment : header.segments) {
      keyframes.push_back(std::exchange(number, number + segment.frames));
      offsets.push_back(std::exchange(at, at + segment.bytes));
    }
  }
};

class TakeReader::SegmentDecoder {
 public:
  SegmentDecoder(const File& file, std::size_t segment)
      : segment_(segment), bytes_(file.bytes.read(file.offsets[segment], file.header.segments[segment].bytes)) {
    const TakeHeader& header = file.header;
    if (checksum_of(bytes_) != header.segments[segment].checksum) throw Error("its part of the file is damaged");
    ByteReader boxes{bytes_};
    meshes_ = {take_own_box(boxes, kMeshBoxName)};
    if (!meshes_.rest.empty())
      video_.emplace(header.movie_boxes + std::string(boxes.rest), "mp4", header.info.texture_px);
  }

  bool can_reach(std::size_t segment, int index) const {
    return segment == segment_ && index >= position_ && (!video_ || video_->is_of_this_process());
  }

  TakeFrame read(int index) {
    TakeFrame frame{.is_keyframe = index == 0};
    if (!video_) return frame;
    for (; position_ <= index; ++position_) {
      geometry_.decode(meshes_.counted());
      if (geometry_.atlas().empty()) throw Error("a mesh has no texture coordinates");
      frame.texture.image = video_->next();
    }
    frame.mesh = geometry_.mesh();
    frame.texture.uvs = geometry_.atlas().uvs;
    frame.texture.faces = geometry_.atlas().faces;
    color_from_texture(frame.mesh, frame.texture);
    return frame;
  }

 private:
  std::size_t segment_;
  std::string bytes_;
  ByteReader meshes_;
  MeshDecoder geometry_;
  std::optional<TextureDecoder> video_;  ///< None if the frames are empty.
  int position_ = 0;                     ///< The number of frames decoded.
};

TakeReader::TakeReader(const Path& path) try : file_(std::make_shared<const File>(path)) {
} catch (const Error& error) {
  throw error.within(path.string());
}

TakeReader::TakeReader(const TakeReader& other) : file_(other.file_) {}
TakeReader::~TakeReader() = default;

const TakeInfo& TakeReader::info() const { return file_->header.info; }
const std::vector<std::int64_t>& TakeReader::keyframes() const { return file_->keyframes; }
std::uint32_t TakeReader::checksum() const { return file_->header.checksum; }

TakeFrame TakeReader::read(std::int64_t number) {
  const std::int64_t last = info().first_frame + info().frame_count - 1;
  if (number < info().first_frame || number > last)
    throw Error("{} has no frame {}; expected {} to {}", file_->name, number, info().first_frame, last);
  const std::size_t segment = std::ranges::upper_bound(keyframes(), number) - keyframes().begin() - 1;
  const int index = int(number - keyframes()[segment]);
  try {
    if (!decoder_ || !decoder_->can_reach(segment, index)) decoder_ = std::make_unique<SegmentDecoder>(*file_, segment);
    TakeFrame frame = decoder_->read(index);
    frame.number = number;
    return frame;
  } catch (const Error& error) {
    decoder_.reset();
    throw error.within(fmt::format("{}, frame {}", file_->name, number));
  }
}

}  // namespace vrecon
