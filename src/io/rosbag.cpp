#include "io/rosbag.hpp"

#include <lz4frame.h>

#include <memory>

namespace vrecon {
namespace {

constexpr std::uint32_t kMaxHeaderBytes = 1 << 16, kMaxChunkBytes = 256 << 20;
constexpr std::string_view kMessage = "\2", kChunk = "\5", kChunkInfo = "\6", kConnection = "\7";

using Header = std::map<std::string_view, std::string_view>;

Header parse_header(RosBytes bytes) {
  Header header;
  while (!bytes.rest.empty()) {
    const std::string_view field = bytes.text(), name = field.substr(0, field.find('='));
    header[name] = field.substr(std::min(name.size() + 1, field.size()));
  }
  return header;
}

std::uint32_t number_in(std::string_view bytes) { return RosBytes{bytes}.get<std::uint32_t>(); }

std::string decompress(const std::string& stored, std::size_t size) {
  LZ4F_dctx* context = nullptr;
  LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> owner(context,
                                                                                   LZ4F_freeDecompressionContext);
  std::string bytes(size, '\0');
  std::size_t written = size, consumed = stored.size();
  if (LZ4F_isError(LZ4F_decompress(context, bytes.data(), &written, stored.data(), &consumed, nullptr)) != 0 ||
      written != size) {
    throw Error("a chunk is damaged: it does not decompress");
  }
  return bytes;
}

}  // namespace

RosBag::RosBag(const Path& path) : file_(path, std::ios::binary) {
  constexpr std::uint64_t kOpeningBytes = 13;
  const std::uint64_t size = std::filesystem::file_size(path);
  cut_off_ = true;
  for (std::uint64_t at = kOpeningBytes; at + 8 <= size;) {
    const std::uint32_t header_bytes = number_in(read_bytes(at, 4));
    if (header_bytes == 0 || header_bytes > kMaxHeaderBytes || at + 8 + header_bytes > size) return;
    const std::string text = read_bytes(at + 4, header_bytes);
    const std::uint32_t data_bytes = number_in(read_bytes(at + 4 + header_bytes, 4));
    at += 8 + header_bytes;
    // A chunk's length is filled in only once it has been written.
    if (data_bytes == 0 || at + data_bytes > size) return;
    Header header = parse_header({text});
    if (header["op"] == kChunk) {
      if (header["compression"] != "none" && header["compression"] != "lz4")
        throw Error("it is compressed with {:.20?}; expected lz4 or none", header["compression"]);
      const Chunk& chunk =
          chunks_.emplace_back(at, data_bytes, number_in(header["size"]), header["compression"] == "lz4");
      if (std::max(chunk.bytes, chunk.stored_bytes) > kMaxChunkBytes)
        throw Error("a chunk has more than {} bytes, the limit", kMaxChunkBytes);
    }
    if (header["op"] == kChunkInfo) cut_off_ = false;  // These come last.
    at += data_bytes;
  }
}

std::string RosBag::read_bytes(std::uint64_t offset, std::size_t count) {
  std::string bytes(count, '\0');
  if (!file_.seekg(std::streamoff(offset)).read(bytes.data(), std::streamsize(count)))
    throw Error("it cannot be read at byte {}", offset);
  return bytes;
}

std::vector<RosBag::Message> RosBag::read(std::size_t chunk) {
  const auto& [offset, stored_bytes, size, compressed] = chunks_.at(chunk);
  std::string bytes = read_bytes(offset, stored_bytes);
  if (compressed) bytes = decompress(bytes, size);
  std::vector<Message> messages;
  for (RosBytes records{bytes}; !records.rest.empty();) {
    Header header = parse_header({records.text()});
    const std::string_view data = records.text();
    if (header["op"] == kConnection) topics_[number_in(header["conn"])] = header["topic"].substr(0, 200);
    if (header["op"] != kMessage) continue;
    if (const auto topic = topics_.find(number_in(header["conn"])); topic != topics_.end())
      messages.emplace_back(topic->second, std::string(data));
  }
  return messages;
}

}  // namespace vrecon
