#include "io/take/texture_video.hpp"

#include <vrecon/geometry/texture.hpp>

#include "core/bytes.hpp"

namespace vrecon {
namespace {

/// Returns eight bars, white for 1 and with the lowest bit on the left, that hold 1 plus the number modulo 255.
Image<Rgb> bar_code(std::int64_t frame_number, int width) {
  constexpr int kBits = 8, kCodes = 255;
  const int code = int(1 + frame_number % kCodes);
  Image<Rgb> strip(width, kBarCodeRows);
  for (int y = 0; y < strip.height; ++y) {
    for (int x = 0; x < width; ++x) strip(x, y).fill((code >> (x * kBits / width) & 1) != 0 ? 255 : 0);
  }
  return strip;
}

std::vector<std::string> encoder_arguments(int side_px, float fps) {
  // The colours are tagged as sRGB, so that browsers leave them as they are.
  constexpr const char* kToYuv =
      "scale=out_color_matrix=bt709:out_range=tv:flags=area+accurate_rnd,format=yuv420p,"
      "setparams=color_primaries=bt709:color_trc=iec61966-2-1";
  // clang-format off
  return {"-f", "rawvideo", "-pixel_format", "rgb24", "-framerate", fmt::format("{}", fps),
          "-video_size", fmt::format("{}x{}", side_px, side_px + kBarCodeRows), "-i", "fd:",
          "-vf", kToYuv,
          // With one thread, the bytes do not depend on the machine.
          "-c:v", "libx264", "-threads", "1", "-preset", "faster", "-tune", "psnr", "-crf", "22",
          "-x264-params", "bframes=0:keyint=infinite:scenecut=0:stitchable=1:aud=1",
          "-f", "h264", "fd:"};
  // clang-format on
}

std::vector<std::string> decoder_arguments(const char* container, int side_px) {
  constexpr int kPaddingPx = 64;  // The limit on a picture's size counts the decoder's own margins.
  // clang-format off
  return {"-f", container, "-protocol_whitelist", "fd", "-codec_whitelist", "h264,aac", "-an",
          "-max_pixels", std::to_string((side_px + kPaddingPx) * (side_px + kPaddingPx)), "-i", "fd:",
          "-vf", fmt::format("crop={0}:{0}:0:0,scale=flags=bilinear+accurate_rnd+full_chroma_int", side_px),
          "-fps_mode", "passthrough", "-pix_fmt", "rgb24", "-f", "rawvideo", "fd:"};
  // clang-format on
}

}  // namespace

void check_video_texture_side(int side_px) {
  constexpr int kMacroblockPx = 16;
  if (side_px < kLeastTexturePx || side_px > kMostVideoTexturePx || side_px % kMacroblockPx != 0) {
    throw Error("a take's texture is {} pixels a side; expected a multiple of {} from {} to {}", side_px, kMacroblockPx,
                kLeastTexturePx, kMostVideoTexturePx);
  }
}

TextureEncoder::TextureEncoder(int side_px, float fps)
    : side_px_(side_px),
      ffmpeg_("code the texture", encoder_arguments(side_px, fps), Ffmpeg::Stream::kInput, output_) {}

void TextureEncoder::add(const Image<Rgb>& texture, std::int64_t frame_number) {
  ffmpeg_.write(as_chars(texture.pixels));
  ffmpeg_.write(as_chars(bar_code(frame_number, side_px_).pixels));
  ++count_;
}

void TextureEncoder::add_blank() {
  ffmpeg_.write(as_chars(Image<Rgb>(side_px_, side_px_ + kBarCodeRows).pixels));
  ++count_;
}

std::vector<std::string> TextureEncoder::finish() {
  // Each picture opens with a start code and an access unit delimiter, which cannot occur anywhere else.
  constexpr std::string_view kOpening("\0\0\0\1\x09", 5);
  ffmpeg_.finish();
  const std::string video = output_.contents();
  std::vector<std::string> pictures;
  for (std::size_t begin = 0; begin < video.size(); begin += pictures.back().size())
    pictures.push_back(video.substr(begin, video.find(kOpening, begin + 1) - begin));
  if (pictures.size() != count_) throw Error("FFmpeg coded {} textures; expected {}", pictures.size(), count_);
  return pictures;
}

TextureDecoder::TextureDecoder(std::string_view video, const char* container, int side_px)
    : side_px_(side_px),
      ffmpeg_("decode the texture", decoder_arguments(container, side_px), Ffmpeg::Stream::kOutput,
              Descriptor::holding(video)) {}

Image<Rgb> TextureDecoder::next() {
  Image<Rgb> image(side_px_, side_px_);
  ffmpeg_.read({reinterpret_cast<char*>(image.pixels.data()), image.pixels.size() * sizeof(Rgb)});
  return image;
}

}  // namespace vrecon
