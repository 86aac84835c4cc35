#include <optional>

#include "io/take/take_layout.hpp"
#include "io/take/texture_video.hpp"
#include "take/mesh_codec.hpp"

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

/// This decodes one segment's frames, in order.
class SegmentDecoder {  // NOLINT(misc-use-internal-linkage): GCC warns of a member whose type has internal linkage.
 public:
  SegmentDecoder(const TakeHeader& header, std::string bytes) : bytes_(std::move(bytes)) {
    ByteReader boxes{bytes_};
    meshes_ = {take_own_box(boxes, kMeshBoxName)};
    if (!meshes_.rest.empty()) video_.emplace(header.movie_boxes + std::string(boxes.rest), header.info.texture_px);
  }

  /// Returns how many frames have been decoded.
  int position() const { return position_; }

  /// Returns the frame at that place in the segment, which must not be before position().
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
  std::string bytes_;
  ByteReader meshes_;
  MeshDecoder geometry_;
  std::optional<TextureDecoder> video_;  ///< There is none if the frames are empty.
  int position_ = 0;
};

class TakeReader::Decoder {
 public:
  explicit Decoder(const Path& path) : name_(path.string()), file_(path) {
    std::int64_t at = 0;
    header_ = TakeHeader::read(file_, at);
    std::int64_t number = header_.info.first_frame;
    for (const SegmentEntry& segment : header_.segments) {
      keyframes_.push_back(std::exchange(number, number + segment.frames));
      offsets_.push_back(std::exchange(at, at + segment.bytes));
    }
  }

  const TakeInfo& info() const { return header_.info; }
  const std::vector<std::int64_t>& keyframes() const { return keyframes_; }

  TakeFrame read(std::int64_t number) {
    const std::int64_t last = info().first_frame + info().frame_count - 1;
    if (number < info().first_frame || number > last)
      throw Error("{} has no frame {}; expected {} to {}", name_, number, info().first_frame, last);
    const std::size_t segment = std::ranges::upper_bound(keyframes_, number) - keyframes_.begin() - 1;
    const int index = int(number - keyframes_[segment]);
    try {
      if (!decoder_ || segment != segment_ || index < decoder_->position()) open(segment);
      TakeFrame frame = decoder_->read(index);
      frame.number = number;
      return frame;
    } catch (const Error& error) {
      decoder_.reset();
      throw error.within(fmt::format("{}, frame {}", name_, number));
    }
  }

 private:
  void open(std::size_t segment) {
    std::string bytes = file_.read(offsets_[segment], header_.segments[segment].bytes);
    if (checksum_of(bytes) != header_.segments[segment].checksum) throw Error("its part of the file is damaged");
    decoder_ = std::make_unique<SegmentDecoder>(header_, std::move(bytes));
    segment_ = segment;
  }

  std::string name_;
  BinaryFile file_;
  TakeHeader header_;
  std::vector<std::int64_t> keyframes_, offsets_;  ///< These have an entry for each segment.
  std::size_t segment_ = 0;                        ///< This is the one that `decoder_` has.
  std::unique_ptr<SegmentDecoder> decoder_;
};

TakeReader::TakeReader(const Path& path) {
  try {
    decoder_ = std::make_unique<Decoder>(path);
  } catch (const Error& error) {
    throw error.within(path.string());
  }
}

TakeReader::~TakeReader() = default;

const TakeInfo& TakeReader::info() const { return decoder_->info(); }
const std::vector<std::int64_t>& TakeReader::keyframes() const { return decoder_->keyframes(); }
TakeFrame TakeReader::read(std::int64_t number) { return decoder_->read(number); }

}  // namespace vrecon
