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

/// About a quarter of the faces: some faces shrink to a point, and each other vertex joins one beside it. That is fifty
/// times as fast as simplify(), and good enough to look at.
Mesh thin_out(const Mesh& mesh) {
  std::vector<int> owners(mesh.vertices.size(), -1);
  int count = 0;
  for (const Vec3i& face : mesh.faces) {
    if ((owners[face[0]] & owners[face[1]] & owners[face[2]]) >= 0) continue;
    owners[face[0]] = owners[face[1]] = owners[face[2]] = count++;
  }
  const std::vector<int> seeded = owners;
  Mesh thin;
  thin.faces.reserve(mesh.faces.size() / 3);
  for (const Vec3i& face : mesh.faces) {
    const int beside = std::max({seeded[face[0]], seeded[face[1]], seeded[face[2]]});
    for (const int v : face) owners[v] = owners[v] < 0 ? beside : owners[v];
    const int a = owners[face[0]], b = owners[face[1]], c = owners[face[2]];
    if (a != b && b != c && c != a) thin.faces.emplace_back(a, b, c);
  }
  using Sum = Eigen::Vector<float, 8>;  // The place, colour, confidence and 1.
  std::vector<Sum> sums(count, Sum::Zero());
  for (std::size_t v = 0; v < owners.size(); ++v) {
    if (owners[v] < 0) continue;
    Sum& sum = sums[owners[v]];
    sum.head<3>() += mesh.vertices[v];
    if (!mesh.colors.empty()) sum.segment<3>(3) += to_vec(mesh.colors[v]);
    sum.tail<2>() += Vec2(mesh.confidence.empty() ? 1 : mesh.confidence[v], 1);
  }
  for (Sum& sum : sums) {
    sum /= sum[7];
    thin.vertices.emplace_back(sum.head<3>());
    if (!mesh.colors.empty()) thin.colors.push_back(to_rgb(sum.segment<3>(3)));
    thin.confidence.push_back(sum[6]);
  }
  return thin;
}

/// Seven numbers a vertex (place, colour, confidence), then three a face. Each is stored as its difference from the
/// like one before, zigzagged, in groups of 7 bits. playback.html reads it.
std::string pack(const Mesh& mesh, const Eigen::Matrix3f& steps_from_world) {
  std::vector<std::uint8_t> bytes(5 * (7 * mesh.vertices.size() + 3 * mesh.faces.size()));
  std::uint8_t* end = bytes.data();
  const auto put = [&end](int value, int& last) {
    const int step = value - std::exchange(last, value);
    unsigned bits = unsigned(step) << 1U ^ unsigned(step >> 31);
    for (; bits >= 128; bits >>= 7U) *end++ = std::uint8_t(bits | 128U);
    *end++ = std::uint8_t(bits);
  };
  std::array<int, 8> last{};
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    const Vec3 place = steps_from_world * mesh.vertices[v];
    for (int i = 0; i < 3; ++i) put(round_int(place[i]), last[i]);
    for (int i = 0; i < 3; ++i) put(mesh.colors.empty() ? 0 : mesh.colors[v][i], last[3 + i]);
    put(mesh.confidence.empty() ? 63 : round_int(63 * mesh.confidence[v]), last[6]);
  }
  for (const Vec3i& face : mesh.faces) {
    for (const int v : face) put(v, last[7]);
  }
  std::string text;
  Assimp::Base64::Encode(bytes.data(), end - bytes.data(), text);
  return text;
}

}  // namespace

FileContents encode_playback_frame(const Path& out, std::int64_t number, const Mesh& mesh, const Vec3& up) {
  constexpr std::size_t kShownWhole = 50000, kMostFaces = 300000;
  constexpr float kStepM = 0.0004f;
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
  const std::string opening = fmt::format(R"({{"title":{},"fps":{},"yaw":{},"frames":[)", text_for_page(playback.title),
                                          playback.fps, std::atan2(front.x(), front.z()));
  const std::size_t slot = kPage.find(kSlot);
  std::vector<std::string_view> pieces = {kPage.substr(0, slot), opening};
  pieces.insert(pieces.end(), entries.begin(), entries.end());
  pieces.insert(pieces.end(), {"]}", kPage.substr(slot + kSlot.size())});
  write_file(out / kPlaybackPage, pieces);
}

}  // namespace vrecon
