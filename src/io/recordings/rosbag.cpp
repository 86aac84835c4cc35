#include "io/recordings/rosbag.hpp"

#include <lz4.h>
#include <lz4frame.h>

#include <map>
#include <memory>

namespace vrecon {
namespace {

constexpr std::int64_t kMaxHeaderBytes = 1 << 16, kMaxChunkBytes = 256 << 20;
constexpr std::string_view kMessage = "\2", kChunk = "\5", kChunkInfo = "\6", kConnection = "\7";

/// A recorder closes a chunk as soon as it is full, so most chunks hold a few small messages and then one image. This
/// much of the chunk then shows all of their headers, and the image need not be read or decompressed.
constexpr std::int64_t kChunkOpeningBytes = 16 << 10;
constexpr std::size_t kMessageOpeningBytes = 1 << 10;

using Header = std::map<std::string_view, std::string_view>;

Header parse_header(ByteReader bytes) {
  Header header;
  while (!bytes.rest.empty()) {
    const std::string_view field = bytes.counted(), name = field.substr(0, field.find('='));
    header[name] = field.substr(std::min(name.size() + 1, field.size()));
  }
  return header;
}

std::uint32_t field_number(std::string_view bytes) { return ByteReader{bytes}.get<std::uint32_t>(); }

/// A record that lies directly in the file, and not within a chunk.
struct FileRecord {
  std::string kind;
  std::int64_t data_at = 0, stored_bytes = 0;
  std::int64_t chunk_bytes = 0;  ///< Once it is decompressed.
  bool compressed = false;
};

/// Throws a FrameError if there is no whole record at this place.
FileRecord read_record(const BinaryFile& file, std::int64_t at) {
  const std::int64_t header_bytes = field_number(file.read(at, 4));
  if (header_bytes > kMaxHeaderBytes) throw FrameError("a record's header is damaged");
  const std::string bytes = file.read(at + 4, header_bytes + 4);
  ByteReader reader{bytes};
  Header header = parse_header({reader.read(header_bytes)});
  FileRecord record{std::string(header["op"]), at + 8 + header_bytes, reader.get<std::uint32_t>()};
  // A chunk's length is filled in only once it has been written.
  if (record.stored_bytes == 0 || record.data_at + record.stored_bytes > file.size())
    throw FrameError("a record is cut off");
  if (record.kind != kChunk) return record;
  if (header["compression"] == "bz2") throw Error("it is compressed with bz2; expected lz4 or none");
  record.compressed = header["compression"] == "lz4";
  record.chunk_bytes = field_number(header["size"]);
  if (std::max(record.chunk_bytes, record.stored_bytes) > kMaxChunkBytes)
    throw FrameError("a chunk has more than {} bytes, the limit", kMaxChunkBytes);
  return record;
}

std::string read_chunk(const BinaryFile& file, const FileRecord& chunk) {
  std::string stored = file.read(chunk.data_at, chunk.stored_bytes);
  if (!chunk.compressed) return stored;
  LZ4F_dctx* context = nullptr;
  LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> owner(context,
                                                                                   LZ4F_freeDecompressionContext);
  std::string bytes(chunk.chunk_bytes, '\0');
  std::size_t written = bytes.size(), consumed = stored.size();
  const std::size_t status = LZ4F_decompress(context, bytes.data(), &written, stored.data(), &consumed, nullptr);
  if (LZ4F_isError(status) != 0 || written != bytes.size())
    throw FrameError("a chunk is damaged: it does not decompress");
  return bytes;
}

/// Returns up to kChunkOpeningBytes of a chunk. LZ4's frame interface only gives whole blocks, of a megabyte each.
std::string read_chunk_opening(const BinaryFile& file, const FileRecord& chunk) {
  constexpr std::uint32_t kUncompressedBlockFlag = 1U << 31U;
  std::string stored = file.read(chunk.data_at, std::min(chunk.stored_bytes, 2 * kChunkOpeningBytes));
  if (!chunk.compressed) return stored;
  ByteReader frame{stored};
  frame.read(LZ4F_headerSize(stored.data(), stored.size()));
  const auto block_header = frame.get<std::uint32_t>();
  const std::string_view block = frame.rest.substr(0, block_header & ~kUncompressedBlockFlag);
  if ((block_header & kUncompressedBlockFlag) != 0) return std::string(block);
  std::string bytes(kChunkOpeningBytes, '\0');
  const int written = LZ4_decompress_safe_partial(std::to_address(block.begin()), bytes.data(), int(block.size()),
                                                  int(bytes.size()), int(bytes.size()));
  bytes.resize(std::max(written, 0));
  return bytes;
}

struct ChunkRecord {
  Header header;
  std::int64_t offset = 0;  ///< Of the length that comes before its data.
  std::string_view opening;
};

/// Returns the records of a chunk of `chunk_bytes`, or nothing if `bytes`, its beginning, do not show them all.
std::optional<std::vector<ChunkRecord>> parse_chunk(std::string_view bytes, std::int64_t chunk_bytes) try {
  std::vector<ChunkRecord> records;
  for (std::int64_t at = 0; at < chunk_bytes;) {
    ByteReader reader{bytes};
    reader.read(at);
    ChunkRecord& record = records.emplace_back(parse_header({reader.counted()}));
    record.offset = std::ssize(bytes) - std::ssize(reader.rest);
    const std::size_t data_bytes = reader.get<std::uint32_t>();
    record.opening = reader.read(std::min(data_bytes, std::max(kMessageOpeningBytes, reader.rest.size())));
    at = record.offset + 4 + std::int64_t(data_bytes);
  }
  return records;
} catch (const FrameError&) {
  return std::nullopt;
}

/// A topic is named only in the chunk that first uses it. Later messages have just the number of its connection.
using Topics = std::map<std::uint32_t, std::string>;

/// Returns false as soon as `visit` does.
bool scan_chunk(const BinaryFile& file, std::int64_t at, const FileRecord& chunk, Topics& topics,
                const std::function<bool(const RosBag::Message&)>& visit) {
  std::string bytes = read_chunk_opening(file, chunk);
  std::optional<std::vector<ChunkRecord>> records = parse_chunk(bytes, chunk.chunk_bytes);
  if (!records) {
    bytes = read_chunk(file, chunk);
    records = parse_chunk(bytes, chunk.chunk_bytes);
  }
  if (!records) throw FrameError("a chunk is damaged");
  for (auto& [header, offset, opening] : *records) {
    if (header["op"] == kConnection) topics[field_number(header["conn"])] = header["topic"];
    if (header["op"] != kMessage) continue;
    const auto topic = topics.find(field_number(header["conn"]));
    if (topic != topics.end() && !visit({topic->second, opening, at, offset})) return false;
  }
  return true;
}

}  // namespace

Condition RosBag::scan(const std::function<bool(const Message&)>& visit) const {
  constexpr std::int64_t kFirstRecordAt = 13;
  constexpr std::int64_t kFirstFieldAt = 8;       // Within a record. The first field of a chunk is its compression.
  constexpr std::int64_t kChunkHeaderBytes = 32;  // A chunk names its compression within these, in any order of fields.
  Condition condition{.cut_off = true};
  Topics topics;
  for (std::int64_t at = kFirstRecordAt; at < file_.size();) {
    FileRecord record;
    try {
      record = read_record(file_, at);
    } catch (const FrameError&) {
      const std::optional<std::int64_t> next_field = file_.find("compression=", at + kChunkHeaderBytes);
      if (!next_field) break;
      ++condition.damaged_places;
      at = *next_field - kFirstFieldAt;
      continue;
    }
    try {
      if (record.kind == kChunk && !scan_chunk(file_, at, record, topics, visit)) break;
    } catch (const FrameError&) {
      ++condition.damaged_places;
    }
    if (record.kind == kChunkInfo) condition.cut_off = false;  // The recorder writes these as it finishes.
    at = record.data_at + record.stored_bytes;
  }
  return condition;
}

std::string RosBag::load(std::int64_t chunk, std::int64_t offset) const {
  const std::string bytes = read_chunk(file_, read_record(file_, chunk));
  ByteReader reader{bytes};
  reader.read(offset);
  return std::string(reader.counted());
}

}  // namespace vrecon
