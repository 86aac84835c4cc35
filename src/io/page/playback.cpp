#include "io/page/playback.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <assimp/Base64.hpp>
#include <nlohmann/json.hpp>
#include <vrecon/camera/frame.hpp>

#include "camera/upright.hpp"
#include "codec/mesh_codec.hpp"
#include "io/image/reduced_photo.hpp"
#include "io/mesh/mesh_formats.hpp"
#include "io/take/take_layout.hpp"

namespace vrecon {
namespace {

/// The text of web/playback.html with its modules, which CMake wraps in a string literal.
constexpr std::string_view kPage =
#include "playback_page.inc"
    ;

/// The page has these words where the description of its run goes.
constexpr std::string_view kRunSlot = "RUN_AS_JSON";

using Json = nlohmann::json;

/// Returns JSON without a "<", so that no name in it can end the script element that it stands in.
std::string text_for_page(const Json& value) {
  std::string text;
  for (const char c : value.dump(-1, ' ', true, Json::error_handler_t::replace))
    text += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return text;
}

struct ClusterSum {
  Vec3 position = Vec3::Zero(), color = Vec3::Zero();
  float confidence = 0, count = 0;
};

/// Returns a mesh with about a quarter of the faces, by vertex clustering, which is good enough to look at. Live frames
/// wait for it, and meshopt_simplifySloppy takes four times as long: 8.6 ms against 2.1 for 150,000 faces.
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

/// A take file is copied into scripts in pieces of this size.
constexpr std::int64_t kTakePieceBytes = 1 << 20;

std::string base64(std::string_view bytes) {
  std::string text;
  Assimp::Base64::Encode(reinterpret_cast<const std::uint8_t*>(std::to_address(bytes.begin())), bytes.size(), text);
  return text;
}

/// Returns the script of this number, which hands a JavaScript value to the page.
FileContents playback_script(const Path& out, std::int64_t number, std::string_view value) {
  return {out / kPlaybackFolder / (frame_name(number) + ".js"), fmt::format("// {}\nreceive({});\n", kOwnMark, value)};
}

/// Returns a texture as a JPEG that is small enough to be decoded at the capture's rate.
std::string light_jpeg(const Image<Rgb>& image) {
  constexpr int kMostPx = 1024;
  const int factor = (std::max(image.width, image.height) + kMostPx - 1) / kMostPx;
  return encode_marked_jpeg(resized(image, std::max(image.width / factor, 1), std::max(image.height / factor, 1)));
}

}  // namespace

LightCopy make_light_copy(const Mesh& mesh, const Texture& texture) {
  // A mesh of more than kShownWhole faces is thinned out once, and then again until it has at most kMostFaces. That
  // would tear an atlas, so a textured mesh stays whole for as long as it can.
  constexpr std::size_t kShownWhole = 50000, kMostFaces = 300000;
  if (!texture.empty() && std::ssize(mesh.faces) <= kMostCodedFaces) {
    const Mesh plain{.vertices = mesh.vertices, .faces = mesh.faces, .confidence = mesh.confidence};
    return {MeshEncoder(plain, texture).encode(plain), light_jpeg(texture.image)};
  }
  Mesh thin;
  if (mesh.faces.size() > kShownWhole) thin = thin_out(mesh);
  while (thin.faces.size() > kMostFaces) thin = thin_out(thin);
  const Mesh& shown = thin.faces.empty() ? mesh : thin;
  return {.mesh = MeshEncoder(shown, {}).encode(shown)};
}

FileContents encode_playback_frame(const Path& out, std::int64_t number, const Mesh& mesh, const Texture& texture) {
  const LightCopy copy = make_light_copy(mesh, texture);
  return playback_script(out, number,
                         fmt::format(R"({{mesh: "{}", texture: "{}"}})", base64(copy.mesh), base64(copy.jpeg)));
}

void encode_take_scripts(const Path& out, const std::function<void(const FileContents&)>& use) {
  const BinaryFile take(out / kTakeFile);
  for (std::int64_t piece = 0; piece * kTakePieceBytes < take.size(); ++piece)
    use(playback_script(out, piece, '"' + base64(take.read(piece * kTakePieceBytes, kTakePieceBytes)) + '"'));
}

std::string playback_entry(std::int64_t number, bool has_mesh, const std::vector<std::string>& notes) {
  return text_for_page({{"number", number}, {"mesh", has_mesh}, {"notes", notes}});
}

std::string describe_view(const Vec3& up, const Vec3& front) {
  const Eigen::Matrix3f upright = upright_from_world(up);
  const Vec3 toward = upright * front;
  return fmt::format(R"({{"upright":[{}],"yaw":{}}})", fmt::join(upright.reshaped<Eigen::RowMajor>(), ","),
                     std::atan2(toward.x(), toward.z()));
}

std::string live_page() {
  const std::string run =
      fmt::format(R"({{"title":"Live","live":true,"view":{}}})", describe_view(Vec3::UnitY(), Vec3::UnitZ()));
  return std::string(kPage).replace(kPage.find(kRunSlot), kRunSlot.size(), run);
}

void write_playback_page(const Path& file, const Playback& playback) {
  const std::string opening =
      fmt::format(R"({{"title":{},"fps":{},"view":{},"subjects":"{}","piece_bytes":{},"frames":[)",
                  text_for_page(playback.title), playback.fps, describe_view(playback.up, playback.front),
                  playback.has_subjects_picture ? kSubjectsPicture : "", playback.is_take ? kTakePieceBytes : 0);
  // The entries of a long capture are large, so the page is written in pieces instead of being joined first.
  const std::size_t slot = kPage.find(kRunSlot);
  std::vector<std::string_view> pieces = {kPage.substr(0, slot), opening};
  pieces.insert(pieces.end(), playback.entries.begin(), playback.entries.end());
  pieces.insert(pieces.end(), {"]}", kPage.substr(slot + kRunSlot.size())});
  write_file(file, pieces);
}

}  // namespace vrecon
