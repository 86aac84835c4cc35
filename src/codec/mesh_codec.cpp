#include "codec/mesh_codec.hpp"

#include <meshoptimizer.h>
#include <zlib.h>

#include <bit>
#include <vrecon/core/error.hpp>

#include "core/binary_file.hpp"
#include "geometry/corners.hpp"

namespace vrecon {
namespace {

constexpr int kShapeChannels = 4;    ///< x, y, z and the confidence.
constexpr int kColoredChannels = 7;  ///< Red, green and blue may follow.
constexpr float kConfidenceSteps = 15, kUvSteps = 8192;
constexpr std::uint32_t kMostInflatedBytes = 128U << 20U;

/// Appends 7 bits a byte, the lowest first. The top bit says that more follow.
void put_varint(std::string& bytes, std::uint32_t value) {
  for (; value >= 128; value >>= 7U) bytes += char(value | 128U);
  bytes += char(value);
}

std::uint32_t read_varint(ByteReader& bytes) {
  std::uint32_t value = 0;
  for (unsigned shift = 0; shift < 32; shift += 7) {
    const auto byte = bytes.get<std::uint8_t>();
    value |= (byte & 127U) << shift;
    if (byte < 128) return value;
  }
  throw Error("a number is too long");
}

int read_count(ByteReader& bytes, std::uint32_t most, const char* what) {
  const std::uint32_t count = read_varint(bytes);
  if (count > most) throw Error("it claims {} {}; expected at most {}", count, what, most);
  return int(count);
}

/// The parents of an index are the lower ones in the first face that has any. Otherwise it has the index before it,
/// which is -1 for the first.
Parents find_parents(std::span<const Vec3i> faces, int count) {
  Parents parents(count, {-1, -1});
  for (const Vec3i& face : faces) {
    for (int k = 0; k < 3; ++k) {
      const int own = face[k], next = face[(k + 1) % 3], last = face[(k + 2) % 3];
      if (parents[own][0] < 0 && std::min(next, last) < own)
        parents[own] = {next < own ? next : last, last < own ? last : next};
    }
  }
  for (int i = 0; i < count; ++i) {
    if (parents[i][0] < 0) parents[i] = {i - 1, i - 1};
  }
  return parents;
}

/// Returns the mean of the parents' changes. The arithmetic wraps around, so that no bytes can overflow it.
std::uint32_t predict(std::span<const std::uint32_t> changes, const std::array<int, 2>& parents) {
  return parents[0] < 0 ? 0 : std::uint32_t(int(changes[parents[0]] + changes[parents[1]]) >> 1);
}

/// Appends how each value has changed since `previous`, less what its parents predict.
void put_channel(std::string& bytes, std::span<const int> values, std::span<const int> previous,
                 const Parents& parents) {
  std::vector<std::uint32_t> changes(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    changes[i] = std::uint32_t(values[i]) - std::uint32_t(previous[i]);
    const std::uint32_t residual = changes[i] - predict(changes, parents[i]);
    put_varint(bytes, residual << 1U ^ std::uint32_t(int(residual) >> 31));  // Maps 0, -1, 1, -2 to 0, 1, 2, 3.
  }
}

/// Adds the changes that put_channel wrote to the values.
void read_channel(ByteReader& bytes, std::span<int> values, const Parents& parents) {
  std::vector<std::uint32_t> changes(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint32_t zigzag = read_varint(bytes);
    changes[i] = predict(changes, parents[i]) + (zigzag >> 1U ^ (0 - (zigzag & 1U)));
    values[i] = int(std::uint32_t(values[i]) + changes[i]);
  }
}

std::span<unsigned> indices_of(std::vector<Vec3i>& faces) {
  return {reinterpret_cast<unsigned*>(faces.data()), 3 * faces.size()};
}

/// Puts the faces in the order that codes best, and numbers their corners by first use. Returns the old numbers.
std::vector<int> reorder(std::vector<Vec3i>& faces, std::size_t corner_count) {
  constexpr unsigned kCacheSize = 16;
  const std::span<unsigned> indices = indices_of(faces);
  meshopt_optimizeVertexCacheFifo(indices.data(), indices.data(), indices.size(), corner_count, kCacheSize);
  std::vector<int> numbers(corner_count, -1), order;
  for (unsigned& index : indices) {
    if (numbers[index] < 0) {
      numbers[index] = int(order.size());
      order.push_back(int(index));
    }
    index = numbers[index];
  }
  return order;
}

std::string coded_faces(std::vector<Vec3i>& faces, std::size_t corner_count) {
  const std::span<unsigned> indices = indices_of(faces);
  std::string bytes(meshopt_encodeIndexBufferBound(indices.size(), corner_count), '\0');
  bytes.resize(meshopt_encodeIndexBuffer(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), indices.data(),
                                         indices.size()));
  return bytes;
}

std::vector<Vec3i> faces_over(std::span<const int> vertex_of_corner, std::vector<Vec3i> faces) {
  for (Vec3i& face : faces) {
    for (int& index : face) index = vertex_of_corner[index];
  }
  return faces;
}

}  // namespace

std::string deflate_mesh(std::string bytes) {
  constexpr int kMemoryLevel = 7;  // Makes blocks of 8192 symbols, so that each channel gets codes of its own.
  std::string result;
  put_varint(result, std::uint32_t(bytes.size()));
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS, kMemoryLevel, Z_RLE) != Z_OK) throw std::bad_alloc();
  const std::size_t start = result.size();
  result.resize(start + deflateBound(&stream, bytes.size()));
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(result.data() + start);
  stream.avail_out = result.size() - start;
  deflate(&stream, Z_FINISH);
  result.resize(start + stream.total_out);
  deflateEnd(&stream);
  return result;
}

std::string inflate_mesh(std::string_view given) {
  ByteReader bytes{given};
  std::string result(read_count(bytes, kMostInflatedBytes, "bytes"), '\0');
  uLongf size = result.size();
  const int status = uncompress(reinterpret_cast<Bytef*>(result.data()), &size,
                                reinterpret_cast<const Bytef*>(std::to_address(bytes.rest.begin())), bytes.rest.size());
  if (status != Z_OK || size != result.size()) throw Error("a mesh cannot be unpacked");
  return result;
}

// A corner is a vertex together with one place in the atlas. Without an atlas, each vertex has one corner.
MeshEncoder::MeshEncoder(const Mesh& keyframe, const Texture& atlas, float step_m) : step_m_(step_m) {
  if (std::ssize(keyframe.faces) > kMostCodedFaces)
    throw FrameError("a mesh has {} faces; at most {} can be coded", keyframe.faces.size(), kMostCodedFaces);
  const std::vector<int> source_vertices = vertex_of_each_corner(keyframe, atlas);
  std::vector<Vec3i> faces = atlas.empty() ? keyframe.faces : atlas.faces;
  const std::vector<int> corners = reorder(faces, source_vertices.size());
  const int channels = keyframe.colors.empty() ? kShapeChannels : kColoredChannels;
  const std::string face_bytes = coded_faces(faces, corners.size());
  for (const std::size_t number : {std::size_t{std::bit_cast<std::uint32_t>(step_m)}, std::size_t(channels),
                                   std::size_t(!atlas.empty()), faces.size(), corners.size(), face_bytes.size()})
    put_varint(topology_, std::uint32_t(number));
  topology_ += face_bytes;

  std::vector<int> numbers(keyframe.vertices.size(), -1), vertex_of_corner;
  for (const int corner : corners) {
    int& number = numbers[source_vertices[corner]];
    if (!atlas.empty()) put_varint(topology_, number < 0 ? 0 : order_.size() - number);
    if (number < 0) {
      number = int(order_.size());
      order_.push_back(source_vertices[corner]);
    }
    vertex_of_corner.push_back(number);
  }
  if (!atlas.empty()) {
    const Parents parents = find_parents(faces, int(corners.size()));
    for (int axis = 0; axis < 2; ++axis) {
      std::vector<int> steps(corners.size());
      std::ranges::transform(corners, steps.begin(), [&](int c) { return round_int(kUvSteps * atlas.uvs[c][axis]); });
      put_channel(topology_, steps, std::vector<int>(steps.size()), parents);
    }
  }
  parents_ = find_parents(faces_over(vertex_of_corner, std::move(faces)), int(order_.size()));
  previous_.assign(channels, std::vector<int>(order_.size()));
}

std::string MeshEncoder::encode(const Mesh& mesh) {
  constexpr float kMostSteps = 1 << 30;
  std::string bytes = std::exchange(topology_, {});
  std::vector<int> values(order_.size());
  for (int channel = 0; channel < std::ssize(previous_); ++channel) {
    std::ranges::transform(order_, values.begin(), [&](int v) -> int {
      if (channel < 3) return round_int(clamp(mesh.vertices[v][channel] / step_m_, -kMostSteps, kMostSteps));
      if (channel >= kShapeChannels) return mesh.colors[v][channel - kShapeChannels];
      return round_int(kConfidenceSteps * (mesh.confidence.empty() ? 1 : mesh.confidence[v]));
    });
    put_channel(bytes, values, previous_[channel], parents_);
    previous_[channel].swap(values);
  }
  return deflate_mesh(std::move(bytes));
}

void MeshDecoder::decode(std::string_view given) {
  const std::string all = inflate_mesh(given);
  ByteReader bytes{all};
  if (channels_.empty()) {
    step_m_ = std::bit_cast<float>(read_varint(bytes));
    const int channels = read_count(bytes, kColoredChannels, "channels");
    const bool has_atlas = read_count(bytes, 1, "atlases") != 0;
    std::vector<Vec3i> faces(read_count(bytes, kMostCodedFaces, "faces"));
    const std::span<unsigned> indices = indices_of(faces);
    const int corner_count = read_count(bytes, indices.size(), "corners");
    const std::string_view coded = bytes.read(read_varint(bytes));
    if (!(step_m_ > 0 && step_m_ < 1) || faces.empty() ||
        (channels != kShapeChannels && channels != kColoredChannels) ||
        meshopt_decodeIndexBuffer(indices.data(), indices.size(), sizeof(int),
                                  reinterpret_cast<const unsigned char*>(std::to_address(coded.begin())),
                                  coded.size()) != 0 ||
        std::ranges::max(indices) >= unsigned(corner_count)) {
      throw Error("a mesh's faces are damaged");
    }
    int vertex_count = corner_count;
    if (has_atlas) {
      std::vector<int> vertex_of_corner(corner_count);
      vertex_count = 0;
      for (int& vertex : vertex_of_corner) {
        const int back = read_count(bytes, vertex_count, "earlier vertices");
        vertex = back == 0 ? vertex_count++ : vertex_count - back;
      }
      const Parents parents = find_parents(faces, corner_count);
      atlas_.uvs.resize(corner_count);
      for (int axis = 0; axis < 2; ++axis) {
        std::vector<int> steps(corner_count);
        read_channel(bytes, steps, parents);
        for (int c = 0; c < corner_count; ++c) atlas_.uvs[c][axis] = clamp(float(steps[c]) / kUvSteps, 0, 1);
      }
      atlas_.faces = faces;
      faces = faces_over(vertex_of_corner, std::move(faces));
    }
    faces_ = std::move(faces);
    parents_ = find_parents(faces_, vertex_count);
    channels_.assign(channels, std::vector<int>(vertex_count));
  }

  for (std::vector<int>& channel : channels_) read_channel(bytes, channel, parents_);
}

Mesh MeshDecoder::mesh() const {
  const auto triple = [&](int first, std::size_t v) {
    return Vec3(float(channels_[first][v]), float(channels_[first + 1][v]), float(channels_[first + 2][v]));
  };
  Mesh mesh{.faces = faces_};
  for (std::size_t v = 0; v < parents_.size(); ++v) {
    mesh.vertices.emplace_back(step_m_ * triple(0, v));
    mesh.confidence.push_back(clamp(float(channels_[3][v]) / kConfidenceSteps, 0, 1));
    if (channels_.size() == kColoredChannels) mesh.colors.push_back(to_rgb(triple(kShapeChannels, v)));
  }
  return mesh;
}

}  // namespace vrecon
