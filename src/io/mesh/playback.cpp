#include "io/mesh/playback.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <assimp/Base64.hpp>
#include <nlohmann/json.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/mesh_file.hpp>

#include "camera/upright.hpp"

namespace vrecon {
namespace {

/// This is the text of web/playback.html, which CMake wraps in a string literal.
constexpr std::string_view kPage =
#include "playback_page.inc"
    ;

using Json = nlohmann::json;

/// Returns JSON without a "<", so that no name in it can end the script element that it stands in.
std::string text_for_page(const Json& value) {
  std::string text;
  for (const char c : value.dump(-1, ' ', true, Json::error_handler_t::replace))
    text += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return text;
}

/// The sums of the attributes of the vertices that are merged into one.
struct ClusterSum {
  Vec3 position = Vec3::Zero(), color = Vec3::Zero();
  float confidence = 0, count = 0;
};

/// Returns a mesh with about a quarter of the faces, by vertex clustering. That is fifty times as fast as simplify(),
/// and good enough to look at.
///
/// A face starts a cluster of its three vertices if none of them is in one yet, and each other vertex joins a cluster
/// beside it. Each cluster becomes the mean of its vertices, and the faces that span three clusters remain.
Mesh thin_out(const Mesh& mesh) {
  constexpr int kNoCluster = -1;
  std::vector<int> cluster_of(mesh.vertices.size(), kNoCluster);
  int cluster_count = 0;
  for (const Vec3i& face : mesh.faces) {
    // The sign bit survives the ANDs only if all three are kNoCluster.
    if ((cluster_of[face[0]] & cluster_of[face[1]] & cluster_of[face[2]]) >= 0) continue;
    for (const int v : face) cluster_of[v] = cluster_count;
    ++cluster_count;
  }

  const std::vector<int> seeded = cluster_of;
  Mesh thin;
  thin.faces.reserve(mesh.faces.size() / 3);
  for (const Vec3i& face : mesh.faces) {
    const int beside = std::max({seeded[face[0]], seeded[face[1]], seeded[face[2]]});
    for (const int v : face) cluster_of[v] = cluster_of[v] == kNoCluster ? beside : cluster_of[v];
    const int a = cluster_of[face[0]], b = cluster_of[face[1]], c = cluster_of[face[2]];
    if (a != b && b != c && c != a) thin.faces.emplace_back(a, b, c);
  }

  std::vector<ClusterSum> sums(cluster_count);
  for (std::size_t v = 0; v < cluster_of.size(); ++v) {
    if (cluster_of[v] == kNoCluster) continue;
    ClusterSum& sum = sums[cluster_of[v]];
    sum.position += mesh.vertices[v];
    if (!mesh.colors.empty()) sum.color += to_vec(mesh.colors[v]);
    sum.confidence += mesh.confidence.empty() ? 1 : mesh.confidence[v];
    sum.count += 1;
  }
  for (const ClusterSum& sum : sums) {
    thin.vertices.emplace_back(sum.position / sum.count);
    if (!mesh.colors.empty()) thin.colors.push_back(to_rgb(sum.color / sum.count));
    thin.confidence.push_back(sum.confidence / sum.count);
  }
  return thin;
}

/// Returns the mesh as Base64 text, which unpack() in playback.html reads.
///
/// It holds seven integers for each vertex (position, colour, confidence), and then three for each face. Each is stored
/// as its difference from the last one of its kind, as a zigzag varint like those of Protocol Buffers.
std::string pack(const Mesh& mesh, const Eigen::Matrix3f& steps_from_world) {
  constexpr int kFullConfidence = 63;
  constexpr std::size_t kLongestVarintBytes = 5, kIntegersPerVertex = 7;
  std::vector<std::uint8_t> bytes(kLongestVarintBytes *
                                  (kIntegersPerVertex * mesh.vertices.size() + 3 * mesh.faces.size()));
  std::uint8_t* end = bytes.data();
  const auto put = [&end](int value, int& last) {
    const int difference = value - std::exchange(last, value);
    // The zigzag code maps 0, -1, 1, -2 to 0, 1, 2, 3. Each byte holds 7 bits, and its top bit says that more follow.
    unsigned bits = unsigned(difference) << 1U ^ unsigned(difference >> 31);
    for (; bits >= 128; bits >>= 7U) *end++ = std::uint8_t(bits | 128U);
    *end++ = std::uint8_t(bits);
  };
  std::array<int, 3> last_position{}, last_color{};
  int last_confidence = 0, last_index = 0;
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    const Vec3 position = steps_from_world * mesh.vertices[v];
    for (int i = 0; i < 3; ++i) put(round_int(position[i]), last_position[i]);
    for (int i = 0; i < 3; ++i) put(mesh.colors.empty() ? 0 : mesh.colors[v][i], last_color[i]);
    put(mesh.confidence.empty() ? kFullConfidence : round_int(kFullConfidence * mesh.confidence[v]), last_confidence);
  }
  for (const Vec3i& face : mesh.faces) {
    for (const int v : face) put(v, last_index);
  }
  std::string text;
  Assimp::Base64::Encode(bytes.data(), end - bytes.data(), text);
  return text;
}

}  // namespace

FileContents encode_playback_frame(const Path& out, std::int64_t number, const Mesh& mesh, const Vec3& up) {
  // A mesh of more than kShownWhole faces is thinned out once, and then again until it has at most kMostFaces.
  constexpr std::size_t kShownWhole = 50000, kMostFaces = 300000;
  constexpr float kStepM = 0.0004f;  // Positions are rounded to multiples of this.
  Mesh thin;
  if (mesh.faces.size() > kShownWhole) thin = thin_out(mesh);
  while (thin.faces.size() > kMostFaces) thin = thin_out(thin);
  const Mesh& shown = thin.faces.empty() ? mesh : thin;
  return {out / kPlaybackFolder / (frame_name(number) + ".js"),
          fmt::format("// {}\nreceive({{vertices: {}, faces: {}, colored: {}, step: {}, data: \"{}\"}});\n", kOwnMark,
                      shown.vertices.size(), shown.faces.size(), !shown.colors.empty(), kStepM,
                      pack(shown, upright_from_world(up) / kStepM))};
}

std::string playback_entry(std::int64_t number, bool has_mesh, const std::vector<std::string>& notes) {
  const Json script = has_mesh ? Json(fmt::format("{}/{}.js", kPlaybackFolder, frame_name(number))) : Json();
  return text_for_page({{"number", number}, {"script", script}, {"notes", notes}});
}

void write_playback_page(const Path& out, const Playback& playback, std::span<const std::string_view> entries) {
  constexpr std::string_view kSlot = "TAKE_AS_JSON";
  const Vec3 front = upright_from_world(playback.up) * playback.front;
  const std::string opening = fmt::format(R"({{"title":{},"fps":{},"yaw":{},"subjects":"{}","frames":[)",
                                          text_for_page(playback.title), playback.fps, std::atan2(front.x(), front.z()),
                                          playback.has_subjects_picture ? kSubjectsPicture : "");
  // The entries of a long take are large, so the page is written in pieces instead of being joined first.
  const std::size_t slot = kPage.find(kSlot);
  std::vector<std::string_view> pieces = {kPage.substr(0, slot), opening};
  pieces.insert(pieces.end(), entries.begin(), entries.end());
  pieces.insert(pieces.end(), {"]}", kPage.substr(slot + kSlot.size())});
  write_file(out / kPlaybackPage, pieces);
}

}  // namespace vrecon
