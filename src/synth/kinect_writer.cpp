#include "synth/kinect_writer.hpp"

extern "C" {
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
}

#include <algorithm>
#include <vrecon/io/images.hpp>

#include "io/calibration/calibration_formats.hpp"

namespace vrecon {
namespace {

// The tracks are numbered in the order in which they are added.
constexpr int kColorTrack = 0, kDepthTrack = 1;

constexpr AVRational kFrameRate = {.num = 30, .den = 1};
constexpr AVRational kMicrosecond = {.num = 1, .den = 1000000};

}  // namespace

/// FFmpeg's muxer, which writes to a temporary file.
struct KinectWriter::State {
  Path path, temporary;
  std::int64_t start_us = 0;
  AVFormatContext* context = nullptr;

  ~State() {
    if (context != nullptr) avio_closep(&context->pb);
    avformat_free_context(context);
    std::error_code ignored;
    std::filesystem::remove(temporary, ignored);
  }

  void check(int status) const {
    std::array<char, AV_ERROR_MAX_STRING_SIZE> reason{};
    if (status < 0)
      throw Error("cannot write {}: {}", path.string(), av_make_error_string(reason.data(), reason.size(), status));
  }

  /// Adds a video track with the tags by which the Kinect's SDK finds it.
  AVCodecParameters& add_track(const std::string& title, const char* mode, const Lens& lens, AVCodecID codec) const {
    AVStream* stream = avformat_new_stream(context, nullptr);
    stream->avg_frame_rate = kFrameRate;
    av_dict_set(&stream->metadata, "title", title.c_str(), 0);
    av_dict_set(&stream->metadata, ("K4A_" + title + "_MODE").c_str(), mode, 0);
    AVCodecParameters& parameters = *stream->codecpar;
    parameters.codec_type = AVMEDIA_TYPE_VIDEO;
    parameters.codec_id = codec;
    parameters.width = lens.width;
    parameters.height = lens.height;
    return parameters;
  }

  void attach_calibration(const std::string& calibration) const {
    AVStream* stream = avformat_new_stream(context, nullptr);
    av_dict_set(&stream->metadata, "filename", "calibration.json", 0);
    av_dict_set(&stream->metadata, "mimetype", "application/octet-stream", 0);
    stream->codecpar->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    stream->codecpar->extradata =
        static_cast<std::uint8_t*>(av_mallocz(calibration.size() + AV_INPUT_BUFFER_PADDING_SIZE));
    stream->codecpar->extradata_size = int(calibration.size());
    std::ranges::copy(calibration, stream->codecpar->extradata);
  }

  void write_packet(int track, std::span<std::uint8_t> bytes, std::int64_t device_time_us) const {
    AVPacket packet{};
    packet.data = bytes.data();
    packet.size = int(bytes.size());
    packet.stream_index = track;
    packet.flags = AV_PKT_FLAG_KEY;
    packet.pts = packet.dts = av_rescale_q(device_time_us - start_us, kMicrosecond, context->streams[track]->time_base);
    check(av_write_frame(context, &packet));
  }
};

KinectWriter::KinectWriter(const Path& path, const Camera& camera, std::int64_t start_us, std::int64_t delay_us)
    : state_(std::make_unique<State>(path, temporary_name(path), start_us)) {
  const int color_rows = camera.color_lens().height;
  if (camera.depth.width != 640 || camera.depth.height != 576 || (color_rows != 720 && color_rows != 1080)) {
    throw Error("{}: a Kinect's recording needs 640 x 576 depth, and 720p or 1080p colour", camera.name);
  }
  av_log_set_level(AV_LOG_QUIET);
  AVFormatContext*& context = state_->context;
  state_->check(avformat_alloc_output_context2(&context, nullptr, "matroska", nullptr));
  context->flags |= AVFMT_FLAG_BITEXACT;  // No random identifiers, so the same input gives the same bytes.

  state_->add_track("COLOR", color_rows == 720 ? "MJPG_720P" : "MJPG_1080P", camera.color_lens(), AV_CODEC_ID_MJPEG);
  AVCodecParameters& depth = state_->add_track("DEPTH", "NFOV_UNBINNED", camera.depth, AV_CODEC_ID_RAWVIDEO);
  depth.format = AV_PIX_FMT_GRAY16BE;
  depth.codec_tag = MKTAG('b', '1', '6', 'g');
  depth.bits_per_coded_sample = 16;
  state_->attach_calibration(kinect_calibration_json(camera));
  av_dict_set(&context->metadata, "K4A_DEVICE_SERIAL_NUMBER", camera.serial.c_str(), 0);
  av_dict_set(&context->metadata, "K4A_WIRED_SYNC_MODE", delay_us > 0 ? "SUBORDINATE" : "MASTER", 0);
  av_dict_set_int(&context->metadata, "K4A_START_OFFSET_NS", 1000 * start_us, 0);
  av_dict_set_int(&context->metadata, "K4A_DEPTH_DELAY_NS", 0, 0);
  if (delay_us > 0) av_dict_set_int(&context->metadata, "K4A_SUBORDINATE_DELAY_NS", 1000 * delay_us, 0);

  state_->check(avio_open(&context->pb, ("file:" + state_->temporary.string()).c_str(), AVIO_FLAG_WRITE));
  // Matroska holds raw video only in its Video for Windows mode.
  state_->check(av_opt_set_int(context->priv_data, "allow_raw_vfw", 1, 0));
  state_->check(avformat_write_header(context, nullptr));
}

KinectWriter::~KinectWriter() = default;

void KinectWriter::write(const View& view, std::int64_t device_time_us) {
  if (!view.color.empty()) {
    std::vector<std::uint8_t> jpeg = encode_jpeg(view.color);
    state_->write_packet(kColorTrack, jpeg, device_time_us);
  }
  // Depth is stored with the high byte first.
  std::vector<std::uint8_t> depth;
  for (const std::uint16_t z : view.depth.pixels) depth.insert(depth.end(), {std::uint8_t(z >> 8U), std::uint8_t(z)});
  if (!depth.empty()) state_->write_packet(kDepthTrack, depth, device_time_us);
}

void KinectWriter::finish() {
  state_->check(av_write_trailer(state_->context));
  state_->check(avio_closep(&state_->context->pb));
  std::filesystem::rename(state_->temporary, state_->path);
}

}  // namespace vrecon
