#include "io/recordings/matroska.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

namespace vrecon {
namespace {

// The identifiers of the elements that are read, or that may lie among the clusters.
constexpr std::uint32_t kSegment = 0x18538067, kSeekHead = 0x114D9B74, kCues = 0x1C53BB6B, kChapters = 0x1043A770;
constexpr std::uint32_t kInfo = 0x1549A966, kTimestampScale = 0x2AD7B1;
constexpr std::uint32_t kTracks = 0x1654AE6B, kTrackEntry = 0xAE, kTrackNumber = 0xD7, kTrackName = 0x536E;
constexpr std::uint32_t kCodecPrivate = 0x63A2, kDefaultDuration = 0x23E383, kTrackType = 0x83;
constexpr std::uint32_t kCodecId = 0x86, kVideo = 0xE0, kUncompressedFourCc = 0x2EB524;
constexpr std::uint32_t kTags = 0x1254C367, kTag = 0x7373, kSimpleTag = 0x67C8, kTagName = 0x45A3, kTagString = 0x4487;
constexpr std::uint32_t kAttachments = 0x1941A469, kAttachedFile = 0x61A7, kFileName = 0x466E, kFileData = 0x465C;
constexpr std::uint32_t kCluster = 0x1F43B675, kTimestamp = 0xE7, kSimpleBlock = 0xA3, kBlockGroup = 0xA0;
constexpr std::uint32_t kBlock = 0xA1, kBlockDuration = 0x9B, kReferenceBlock = 0xFB, kPosition = 0xA7;
constexpr std::uint32_t kPreviousSize = 0xAB, kVoid = 0xEC, kChecksum = 0xBF;

constexpr std::array kDescriptions = {kInfo, kTracks, kTags, kAttachments};
constexpr std::array kSkippedInCluster = {kBlockDuration, kReferenceBlock, kPosition, kPreviousSize, kVoid, kChecksum};
constexpr std::array kSkippedInSegment = {kSeekHead, kCues, kChapters, kInfo, kTracks, kTags, kAttachments, kVoid};

constexpr std::int64_t kMaxDescriptionBytes = 16 << 20, kMaxBlockBytes = 256 << 20;
constexpr std::int64_t kLongestHeaderBytes = 32;  // Holds an element's header, and then a block's.
constexpr std::int64_t kMaxTicks = std::int64_t{1} << 42U;

bool is_among(std::span<const std::uint32_t> ids, std::uint32_t id) { return std::ranges::count(ids, id) > 0; }

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8U | std::uint8_t(byte);
  return value;
}

/// Reads an integer whose first byte has a leading zero for each byte that follows. It returns all of those bytes.
std::string_view read_ebml_variable(ByteReader& bytes) {
  const int length = bytes.rest.empty() ? 1 : std::countl_zero(std::uint8_t(bytes.rest[0])) + 1;
  if (length > 8) throw FrameError("an element's header is damaged");
  return bytes.read(length);
}

/// Reads such an integer and returns its value. All ones stand for a size that is unknown, which is returned as 0.
std::int64_t read_ebml_size(ByteReader& bytes) {
  const std::string_view digits = read_ebml_variable(bytes);
  const std::uint64_t all_ones = (std::uint64_t{1} << (7 * digits.size())) - 1;
  const std::uint64_t size = big_endian(digits) & all_ones;
  return size == all_ones ? 0 : std::int64_t(size);
}

std::uint32_t read_ebml_id(ByteReader& bytes) { return std::uint32_t(big_endian(read_ebml_variable(bytes))); }

/// Returns the contents of each child of this kind.
std::vector<std::string_view> children(std::string_view parent, std::uint32_t id) {
  std::vector<std::string_view> found;
  for (ByteReader bytes{parent}; !bytes.rest.empty();) {
    const std::uint32_t child = read_ebml_id(bytes);
    const std::string_view contents = bytes.read(read_ebml_size(bytes));
    if (child == id) found.push_back(contents);
  }
  return found;
}

std::string_view child(std::string_view parent, std::uint32_t id) {
  const std::vector<std::string_view> found = children(parent, id);
  return found.empty() ? std::string_view() : found[0];
}

std::string text_in(std::string_view parent, std::uint32_t id) {
  const std::string_view padded = child(parent, id);
  return std::string(padded.substr(0, padded.find('\0')));
}

std::int64_t number_in(std::string_view parent, std::uint32_t id) {
  return std::int64_t(std::min<std::uint64_t>(big_endian(child(parent, id)), kMaxTicks));
}

std::string codec_of(std::string_view track_entry) {
  constexpr std::size_t kFourCcAt = 16, kFourCcBytes = 4;  // Its place in a BITMAPINFOHEADER.
  std::string id = text_in(track_entry, kCodecId);
  const std::string_view bitmap_header = child(track_entry, kCodecPrivate);
  if (id == "V_MS/VFW/FOURCC" && bitmap_header.size() > kFourCcAt)
    return std::string(bitmap_header.substr(kFourCcAt, kFourCcBytes));
  if (id == "V_UNCOMPRESSED") return std::string(child(child(track_entry, kVideo), kUncompressedFourCc));
  return id;
}

struct Element {
  std::uint32_t id = 0;
  std::int64_t data_at = 0, end = 0;
  std::string opening;  ///< The first few bytes of its contents.

  Element(const BinaryFile& file, std::int64_t at) {
    const std::string header = file.read(at, kLongestHeaderBytes);
    ByteReader bytes{header};
    id = read_ebml_id(bytes);
    const std::int64_t size = read_ebml_size(bytes);
    data_at = at + std::ssize(header) - std::ssize(bytes.rest);
    end = data_at + size;
    opening = bytes.rest.substr(0, size);
  }
};

MatroskaFile::Block parse_block(const Element& element, std::int64_t cluster_ticks, std::int64_t tick_ns) {
  constexpr std::uint8_t kLacingFlags = 0x06;
  if (element.end - element.data_at > kMaxBlockBytes) throw FrameError("a block is larger than any image");
  ByteReader bytes{element.opening};
  MatroskaFile::Block block{.track = read_ebml_size(bytes)};
  const std::int64_t ticks = cluster_ticks + std::int16_t(big_endian(bytes.read(2)));
  block.time_us = std::llround(double(ticks) * double(tick_ns) / 1000);
  if ((bytes.get<std::uint8_t>() & kLacingFlags) != 0) block.laced_frames += bytes.get<std::uint8_t>();
  block.data_at = element.data_at + std::ssize(element.opening) - std::ssize(bytes.rest);
  block.data_bytes = element.end - block.data_at;
  return block;
}

/// Walks through the clusters. It steps into clusters and groups instead of over them, so their sizes may be unknown.
struct ClusterWalk {
  const BinaryFile& file;
  std::int64_t tick_ns = 0;
  std::int64_t cluster_end = 0;
  std::optional<std::int64_t> cluster_ticks;

  /// Handles the element at this place, and returns where the next one is. Throws a FrameError if it is damaged.
  std::int64_t step(std::int64_t at, const std::function<void(const MatroskaFile::Block&)>& visit) {
    const Element element(file, at);
    if (element.id == kCluster) {
      cluster_end = element.end > element.data_at ? std::min(element.end, file.size()) : file.size();
      cluster_ticks.reset();
      return element.data_at;
    }
    if (is_among(kSkippedInSegment, element.id) && element.end <= file.size()) return element.end;
    if (element.end > cluster_end) throw FrameError("an element is cut off");
    if (element.id == kBlockGroup) return element.data_at;
    if (element.id == kTimestamp) {
      cluster_ticks = std::int64_t(std::min<std::uint64_t>(big_endian(element.opening), kMaxTicks));
    } else if ((element.id == kSimpleBlock || element.id == kBlock) && cluster_ticks) {
      visit(parse_block(element, *cluster_ticks, tick_ns));
    } else if (!is_among(kSkippedInCluster, element.id)) {
      throw FrameError("an element is damaged");
    }
    return element.end;
  }
};

}  // namespace

MatroskaFile::MatroskaFile(const Path& path, std::int64_t unfinished_tick_ns)
    : file_(path), tick_ns_(unfinished_tick_ns), first_cluster_at_(file_.size()) {
  try {
    for (std::int64_t at = 0; at < file_.size();) {
      const Element element(file_, at);
      if (element.id == kSegment) segment_end_ = element.end;
      if (element.id == kCluster) {
        first_cluster_at_ = std::min(first_cluster_at_, at);
        // Recorders write all of the description first. Programs that rewrite a file may put some of it last.
        if (!tags_.empty() && !attachments_.empty()) break;
      }
      if (is_among(kDescriptions, element.id)) {
        if (element.end - element.data_at > kMaxDescriptionBytes) throw FrameError("its description is too large");
        parse_description(element.id, file_.read(element.data_at, element.end - element.data_at));
      }
      at = element.id == kSegment ? element.data_at : element.end;
    }
  } catch (const FrameError&) {
    if (first_cluster_at_ == file_.size() && (tags_.empty() || attachments_.empty()))
      throw Error("its Matroska header is cut off or damaged");
    // Damage to the first cluster's header is for scan() to get past.
    if (first_cluster_at_ == file_.size()) first_cluster_at_ = 0;
  }
}

void MatroskaFile::parse_description(std::uint32_t id, std::string_view contents) {
  constexpr std::int64_t kDefaultTickNs = 1'000'000, kAudioTrack = 2;
  if (id == kInfo) {
    has_info_ = true;
    const std::int64_t tick_ns = number_in(contents, kTimestampScale);
    if (tick_ns > kDefaultTickNs) throw Error("its times are kept to {} ns; expected a millisecond or less", tick_ns);
    tick_ns_ = tick_ns > 0 ? tick_ns : kDefaultTickNs;
  }
  for (const std::string_view entry : children(contents, kTrackEntry)) {
    has_sound_ = has_sound_ || number_in(entry, kTrackType) == kAudioTrack;
    tracks_.push_back({.number = number_in(entry, kTrackNumber),
                       .name = text_in(entry, kTrackName),
                       .codec = codec_of(entry),
                       .period_ns = number_in(entry, kDefaultDuration)});
  }
  for (const std::string_view tag : children(contents, kTag)) {
    for (const std::string_view pair : children(tag, kSimpleTag))
      tags_[text_in(pair, kTagName)] = text_in(pair, kTagString);
  }
  for (const std::string_view file : children(contents, kAttachedFile))
    attachments_[text_in(file, kFileName)] = child(file, kFileData);
}

std::optional<MatroskaFile::Track> MatroskaFile::track(std::string_view name) const {
  const auto found = std::ranges::find(tracks_, name, &Track::name);
  return found == tracks_.end() ? std::nullopt : std::optional(*found);
}

std::string MatroskaFile::tag(const std::string& name) const { return tags_.contains(name) ? tags_.at(name) : ""; }

std::string MatroskaFile::attachment(const std::string& name) const {
  return attachments_.contains(name) ? attachments_.at(name) : "";
}

Condition MatroskaFile::scan(const std::function<void(const Block&)>& visit) const {
  constexpr std::string_view kClusterOpening = "\x1F\x43\xB6\x75";
  Condition condition{.cut_off = is_unfinished() || segment_end_ > file_.size()};
  ClusterWalk walk{file_, tick_ns_};
  for (std::int64_t at = first_cluster_at_; at < file_.size();) {
    try {
      at = walk.step(at, visit);
    } catch (const FrameError&) {
      const std::optional<std::int64_t> next_cluster = file_.find(kClusterOpening, at + 1);
      if (next_cluster) ++condition.damaged_places;
      // Bytes that follow a whole segment are no part of the recording.
      if (!next_cluster && at != segment_end_) condition.cut_off = true;
      at = next_cluster.value_or(file_.size());
    }
  }
  return condition;
}

}  // namespace vrecon
