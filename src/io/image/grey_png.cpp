#include "io/image/grey_png.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "io/image/claimed_size.hpp"

namespace vrecon {
namespace {

std::uint32_t big_endian_32(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const char byte : bytes.substr(0, 4)) value = value << 8U | std::uint8_t(byte);
  return value;
}

/// Returns the zlib stream that a PNG's chunks hold together, unless one of them is damaged or adds transparency.
std::optional<std::string> join_data_chunks(std::string_view chunks) {
  // A chunk has a length, a type, that many bytes, and the checksum of the type and the bytes.
  constexpr std::size_t kFieldBytes = 4, kFrameBytes = 3 * kFieldBytes;
  std::string stream;
  while (chunks.size() >= kFrameBytes) {
    const std::size_t length = big_endian_32(chunks);
    if (length > chunks.size() - kFrameBytes) break;
    const std::string_view typed = chunks.substr(kFieldBytes, kFieldBytes + length);
    const std::uint32_t checksum = big_endian_32(chunks.substr(kFieldBytes + typed.size()));
    if (libdeflate_crc32(0, typed.data(), typed.size()) != checksum || typed.starts_with("tRNS")) break;
    if (typed.starts_with("IEND")) return stream;
    if (typed.starts_with("IDAT")) stream += typed.substr(kFieldBytes);
    chunks.remove_prefix(kFrameBytes + length);
  }
  return std::nullopt;
}

/// Returns whether the stream is whole, and fills `inflated` exactly.
bool inflate_exactly(std::string_view stream, cv::Mat& inflated) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return inflater && libdeflate_zlib_decompress(inflater.get(), stream.data(), stream.size(), inflated.data,
                                                inflated.total(), nullptr) == LIBDEFLATE_SUCCESS;
}

/// Returns that one of three neighbours which is nearest to the plane through them.
int paeth_predictor(int left, int above, int corner) {
  const int from_left = std::abs(above - corner), from_above = std::abs(left - corner);
  const int from_corner = std::abs(left + above - 2 * corner);
  const int other = from_above <= from_corner ? above : corner;
  return from_left <= std::min(from_above, from_corner) ? left : other;
}

/// Adds to each byte of a row what its filter predicts from the same byte of the pixels before. Returns false if there
/// is no such filter.
template <std::size_t PixelBytes>
bool unfilter_row(int filter, const std::uint8_t* previous_row, std::span<std::uint8_t> row) {
  enum Filter : std::uint8_t { kNone, kSub, kUp, kAverage, kPaeth };
  const auto add = [&](const auto& predict) {
    std::array<std::uint8_t, PixelBytes> left{}, corner{};
    for (std::size_t x = 0; x < row.size(); x += PixelBytes) {
      for (std::size_t b = 0; b < PixelBytes; ++b) {
        const std::uint8_t above = previous_row[x + b];
        row[x + b] = left[b] = std::uint8_t(row[x + b] + predict(left[b], above, corner[b]));
        corner[b] = above;
      }
    }
  };
  if (filter == kSub) add([](int left, int /*above*/, int /*corner*/) { return left; });
  if (filter == kUp) add([](int /*left*/, int above, int /*corner*/) { return above; });
  if (filter == kAverage) add([](int left, int above, int /*corner*/) { return (left + above) / 2; });
  if (filter == kPaeth) add([](int left, int above, int corner) { return paeth_predictor(left, above, corner); });
  return filter <= kPaeth;
}

template <class Pixel>
cv::Mat decode_grey_rows(std::string_view stream, int width, int height) {
  // Each row starts with the number of its filter.
  const std::size_t row_bytes = sizeof(Pixel) * width;
  cv::Mat rows(height, int(1 + row_bytes), CV_8UC1);
  if (!inflate_exactly(stream, rows)) return {};

  cv::Mat_<Pixel> image(height, width);
  const std::vector<std::uint8_t> zeros(row_bytes);
  const std::uint8_t* previous_row = zeros.data();
  for (int y = 0; y < height; ++y) {
    std::uint8_t* row = rows.ptr(y) + 1;
    if (!unfilter_row<sizeof(Pixel)>(*rows.ptr(y), previous_row, {row, row_bytes})) return {};
    Pixel* pixels = image[y];
    for (std::ptrdiff_t x = 0; x < width; ++x)
      pixels[x] = sizeof(Pixel) == 1 ? row[x] : Pixel(256 * row[2 * x] + row[2 * x + 1]);
    previous_row = row;
  }
  return image;
}

}  // namespace

cv::Mat decode_grey_png(std::string_view bytes) {
  // The header chunk has the width, the height, the bits of a pixel, and four bytes that are 0 in a plain grey image.
  constexpr std::string_view kOpening("\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR", 16), kPlainGrey("\0\0\0\0", 4);
  constexpr std::size_t kFirstChunkAt = 8, kBitsAt = 24;
  if (!bytes.starts_with(kOpening) || bytes.size() <= kBitsAt || !bytes.substr(kBitsAt + 1).starts_with(kPlainGrey))
    return {};
  const auto [width, height] = claimed_size(bytes);
  const std::optional<std::string> stream = join_data_chunks(bytes.substr(kFirstChunkAt));
  if (!stream || width == 0 || height == 0) return {};
  if (bytes[kBitsAt] == 8) return decode_grey_rows<std::uint8_t>(*stream, int(width), int(height));
  if (bytes[kBitsAt] == 16) return decode_grey_rows<std::uint16_t>(*stream, int(width), int(height));
  return {};
}

}  // namespace vrecon
