#include "io/take/take_layout.hpp"

#include <zlib.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "io/take/texture_video.hpp"

namespace vrecon {
namespace {

constexpr const char* kTakeFormat = "vrecon-take-1";
constexpr std::uint32_t kBoxHeaderBytes = 8;
constexpr std::uint32_t kMostSegmentBytes = 1U << 30U;
constexpr std::uint32_t kMostHeaderBytes = 16U << 20U, kMostDescriptionBytes = 4096;

std::uint32_t box_size(std::string_view opening, std::string_view type) {
  ByteReader bytes{opening};
  const std::uint32_t size = __builtin_bswap32(bytes.get<std::uint32_t>());
  if (bytes.read(4) != type || size < kBoxHeaderBytes) throw Error("a box \"{}\" is missing", type);
  return size;
}

/// Returns whether the movie's boxes are followed by vrecon's header. It reads only the boxes' openings.
bool has_header_box(const BinaryFile& file) try {
  std::int64_t at = 0;
  for (const char* type : {"ftyp", "moov"}) at += box_size(file.read(at, kBoxHeaderBytes), type);
  return std::cmp_less(at, kMostHeaderBytes) &&
         file.read(at + kBoxHeaderBytes, std::ssize(kHeaderBoxName)) == kHeaderBoxName;
} catch (const Error&) {
  return false;
}

std::string describe(const TakeInfo& info) {
  return nlohmann::ordered_json{{"format", kTakeFormat},
                                {"fps", info.fps},
                                {"first_frame", info.first_frame},
                                {"texture_px", info.texture_px},
                                {"up", std::vector(info.up.begin(), info.up.end())},
                                {"front", std::vector(info.front.begin(), info.front.end())},
                                {"sound", info.has_sound}}
      .dump();
}

TakeInfo parse_description(std::string_view text) try {
  if (text.size() > kMostDescriptionBytes) throw Error("its description is too long");
  const nlohmann::json json = nlohmann::json::parse(text);
  if (json.at("format") != kTakeFormat)
    throw Error("its format is {:.40?}; expected {}", json.at("format").get<std::string>(), kTakeFormat);
  const auto direction = [&](const char* key) { return Vec3(json.at(key).get<std::array<float, 3>>().data()); };
  const TakeInfo info{.fps = json.at("fps"),
                      .first_frame = json.at("first_frame"),
                      .texture_px = json.at("texture_px"),
                      .up = direction("up"),
                      .front = direction("front"),
                      .has_sound = json.at("sound")};
  check_video_texture_side(info.texture_px);
  if (!(info.fps > 0 && info.fps <= kMostTakeFps) || info.first_frame < 0 || !std::isnormal(info.up.norm()))
    throw Error("its rate, first frame or upward direction is impossible");
  return info;
} catch (const nlohmann::json::exception&) {
  throw Error("its description is damaged");
}

}  // namespace

std::uint32_t checksum_of(std::string_view bytes) {
  return std::uint32_t(crc32_z(0, reinterpret_cast<const Bytef*>(std::to_address(bytes.begin())), bytes.size()));
}

std::string read_box(const BinaryFile& file, std::int64_t& at, std::string_view type) {
  const std::uint32_t size = box_size(file.read(at, kBoxHeaderBytes), type);
  if (size > file.size() - at) throw Error("it is cut off");
  return file.read(std::exchange(at, at + size), size);
}

std::string own_box(std::string_view name, std::string_view contents) {
  ByteWriter box;
  box.put(__builtin_bswap32(std::uint32_t(kBoxHeaderBytes + name.size() + contents.size())));
  return box.bytes.append("uuid").append(name).append(contents);
}

std::string_view take_own_box(ByteReader& bytes, std::string_view name) {
  ByteReader box{bytes.read(box_size(bytes.rest, "uuid"))};
  box.read(kBoxHeaderBytes);
  if (box.read(name.size()) != name) throw Error("a box \"{}\" is missing", name);
  return box.rest;
}

std::string TakeHeader::encode() const {
  ByteWriter contents;
  contents.put(checksum_of(movie_boxes));
  contents.put_counted(describe(info));
  for (const SegmentEntry& segment : segments) contents.put(segment);
  ByteWriter checked;
  checked.put(checksum_of(contents.bytes));
  return movie_boxes + own_box(kHeaderBoxName, checked.bytes + contents.bytes);
}

TakeHeader TakeHeader::read(const BinaryFile& file, std::int64_t& end) {
  if (!has_header_box(file))
    throw Error("it is no take; expected a take.mp4 as vrecon-fuse wrote it, not a copy that a video tool made");
  TakeHeader header;
  end = 0;
  for (const char* type : {"ftyp", "moov"}) header.movie_boxes += read_box(file, end, type);
  if (box_size(file.read(end, kBoxHeaderBytes), "uuid") > kMostHeaderBytes) throw Error("its header is too large");
  const std::string box = read_box(file, end, "uuid");
  ByteReader outer{box};
  ByteReader contents{take_own_box(outer, kHeaderBoxName)};
  header.checksum = contents.get<std::uint32_t>();
  if (header.checksum != checksum_of(contents.rest) || contents.get<std::uint32_t>() != checksum_of(header.movie_boxes))
    throw Error("its header is damaged");
  header.info = parse_description(contents.counted());

  std::int64_t size = end;
  while (!contents.rest.empty()) {
    const SegmentEntry& segment = header.segments.emplace_back(contents.get<SegmentEntry>());
    header.info.frame_count += segment.frames;
    size += segment.bytes;
    if (segment.frames < 1 || segment.frames > kMostSegmentFrames || segment.bytes > kMostSegmentBytes)
      throw Error("a segment has {} frames in {} bytes, which is beyond the limits", segment.frames, segment.bytes);
  }
  const std::int64_t room = std::numeric_limits<std::int64_t>::max() - header.info.first_frame;
  if (header.info.frame_count < 1 || header.info.frame_count > std::min(room, kMostTakeFrames))
    throw Error("it has {} frames; expected 1 to {}", header.info.frame_count, kMostTakeFrames);
  if (size > file.size()) throw Error("it is cut off after {} of its {} bytes", file.size(), size);
  return header;
}

bool is_take_file(const Path& path) try { return has_header_box(BinaryFile(path)); } catch (const Error&) {
  return false;
}

}  // namespace vrecon
