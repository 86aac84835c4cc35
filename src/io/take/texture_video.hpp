#pragma once

#include <vrecon/core/image.hpp>

#include "io/take/ffmpeg.hpp"

/// The textures of a keyframe and its tracked frames, as H.264 that begins with an IDR picture and has no B-frames.
///
/// Under the texture, each picture has a strip with a bar code of its frame's number. A browser does not say reliably
/// which picture of a video it has drawn, and the wrong one would be scrambled on a new keyframe's mesh.
namespace vrecon {

inline constexpr int kMostVideoTexturePx = 4096;
inline constexpr int kBarCodeRows = 16;

/// Throws an Error unless H.264 can code a texture of this side.
void check_video_texture_side(int side_px);

class TextureEncoder {
 public:
  TextureEncoder(int side_px, float fps);

  void add(const Image<Rgb>& texture, std::int64_t frame_number);

  /// Adds a black picture without a bar code, for a frame that has nobody in it.
  void add_blank();

  /// Returns the bytes of each picture. The pictures of any encoders with the same size and rate may be joined.
  std::vector<std::string> finish();

 private:
  int side_px_;
  std::size_t count_ = 0;
  Descriptor output_ = Descriptor::holding();
  Ffmpeg ffmpeg_;
};

class TextureDecoder {
 public:
  /// `container` is FFmpeg's name for what the bytes are: "mp4", or "h264" for pictures that are only joined.
  TextureDecoder(std::string_view video, const char* container, int side_px);

  Image<Rgb> next();

  bool is_of_this_process() const { return ffmpeg_.is_of_this_process(); }

 private:
  int side_px_;
  Ffmpeg ffmpeg_;
};

}  // namespace vrecon
