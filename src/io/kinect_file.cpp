extern "C" {
#include <libavformat/avformat.h>
}

#include <vrecon/io/images.hpp>

#include "io/calibration_formats.hpp"
#include "io/line_reader.hpp"
#include "io/recording_formats.hpp"

namespace vrecon {
namespace {

constexpr AVRational kMicroseconds{1, 1000000};

std::string tag_of(const AVDictionary* tags, const char* key) {
  const AVDictionaryEntry* entry = av_dict_get(tags, key, nullptr, 0);
  return entry == nullptr ? "" : entry->value;
}

class KinectFile : public Recording {
 public:
  explicit KinectFile(const Path& file) {
    av_log_set_level(AV_LOG_QUIET);
    AVFormatContext* opened = nullptr;
    // The prefix keeps a name with a colon from being taken for a network address.
    if (avformat_open_input(&opened, ("file:" + file.string()).c_str(), av_find_input_format("matroska"), nullptr) <
        0) {
      throw Error("its Matroska header is cut off or damaged");
    }
    context_.reset(opened);
    const std::string_view calibration = find_streams();
    if (depth_ == nullptr)
      throw Error("it has no DEPTH track; expected an Azure Kinect or Orbbec recording with depth");
    if (calibration.empty())
      throw Error("it has no calibration.json attached; expected an Azure Kinect or Orbbec recording");

    KinectModes modes{tag_of(depth_->metadata, "K4A_DEPTH_MODE")};
    if (color_ != nullptr) {
      const std::string mode = tag_of(color_->metadata, "K4A_COLOR_MODE");  // Such as MJPG_720P.
      modes.color = mode.substr(mode.find('_') + 1);
      color_format_ = mode.substr(0, mode.find('_'));
    }
    if (modes.depth.empty() || (color_ != nullptr && modes.color.empty()))
      throw Error("a track lacks its K4A_DEPTH_MODE or K4A_COLOR_MODE tag");
    info_ = {
        file.string(),
        parse_kinect({parse_json(std::string(calibration), {0, 1000, 1000}), "calibration.json", ""}, modes).cameras[0],
        float(av_q2d(depth_->avg_frame_rate))};
    info_.camera.name = info_.camera.serial = usable_serial(tag_of(context_->metadata, "K4A_DEVICE_SERIAL_NUMBER"));
    info_.synchronised = tag_of(context_->metadata, "K4A_WIRED_SYNC_MODE") != "STANDALONE";
    color_offset_us_ = microseconds("K4A_START_OFFSET_NS") - microseconds("K4A_SUBORDINATE_DELAY_NS");
    depth_offset_us_ = color_offset_us_ - microseconds("K4A_DEPTH_DELAY_NS");
  }

  std::optional<Packet> next() override {
    const std::shared_ptr<AVPacket> packet(av_packet_alloc(), [](AVPacket* owned) { av_packet_free(&owned); });
    for (; av_read_frame(context_.get(), packet.get()) >= 0; av_packet_unref(packet.get())) {
      const AVStream* stream = context_->streams[packet->stream_index];
      const std::int64_t time_us = av_rescale_q(packet->pts, stream->time_base, kMicroseconds);
      if ((stream != depth_ && stream != color_) || time_us < -kLongestUs || time_us > kLongestUs) continue;
      latest_us_ = std::max(latest_us_, time_us);
      if (stream == color_)
        return Packet{false, time_us + color_offset_us_,
                      [this, packet](View& view) { view.color = color_of(bytes_of(*packet)); }};
      // The earliest recorders labelled little-endian depth as YUY2.
      const bool big_endian = depth_->codecpar->codec_tag != MKTAG('Y', 'U', 'Y', '2');
      return Packet{true, time_us + depth_offset_us_, [this, packet, big_endian](View& view) {
                      view.depth = unpack_depth(bytes_of(*packet), info_.camera.depth.value_or(Lens{}), big_endian);
                    }};
    }
    info_.cut_off = context_->duration <= 0 || double(context_->duration - latest_us_) > 1.5e6 / info_.fps;
    return std::nullopt;
  }

  void seek(std::int64_t time_us) override {
    const std::int64_t within_us =
        std::clamp(time_us, depth_offset_us_, depth_offset_us_ + kLongestUs) - depth_offset_us_;
    // The cues of a Kinect's file are for its first track.
    if (av_seek_frame(context_.get(), 0, av_rescale_q(within_us, kMicroseconds, context_->streams[0]->time_base),
                      AVSEEK_FLAG_BACKWARD) < 0) {
      av_seek_frame(context_.get(), 0, 0, AVSEEK_FLAG_BACKWARD);
    }
  }

 private:
  static constexpr std::int64_t kLongestUs = std::int64_t{1} << 52U;

  static std::string_view bytes_of(const AVPacket& packet) {
    return {reinterpret_cast<const char*>(packet.data), std::size_t(packet.size)};
  }

  /// Returns the calibration.
  std::string_view find_streams() {
    std::string_view calibration;
    for (AVStream* stream : std::span(context_->streams, context_->nb_streams)) {
      const std::string title = tag_of(stream->metadata, "title");
      if (title == "DEPTH") depth_ = stream;
      if (title == "COLOR") color_ = stream;
      if (title == "IR" && stream->index > 0) stream->discard = AVDISCARD_ALL;
      if (tag_of(stream->metadata, "filename") == "calibration.json") {
        calibration = {reinterpret_cast<const char*>(stream->codecpar->extradata),
                       std::size_t(stream->codecpar->extradata_size)};
      }
    }
    return calibration;
  }

  std::int64_t microseconds(const char* key) const {
    const std::string text = tag_of(context_->metadata, key);
    const std::optional<double> nanoseconds = parse_double(text.empty() ? "0" : text);
    if (!nanoseconds || std::abs(*nanoseconds) > 2e19) throw Error("{} is {:.40?}; expected nanoseconds", key, text);
    return std::llround(*nanoseconds / 1000);
  }

  Image<Rgb> color_of(std::string_view bytes) const {
    const Lens lens = info_.camera.color.value_or(Lens{});
    if (color_format_ == "NV12") return unpack_color(bytes, lens, PixelFormat::kNv12);
    if (color_format_ == "YUY2") return unpack_color(bytes, lens, PixelFormat::kYuy2);
    if (color_format_ == "BGRA") return unpack_color(bytes, lens, PixelFormat::kBgra);
    return decode_color(bytes, "a colour image");
  }

  struct Close {
    void operator()(AVFormatContext* context) const { avformat_close_input(&context); }
  };
  std::unique_ptr<AVFormatContext, Close> context_;
  const AVStream *depth_ = nullptr, *color_ = nullptr;
  std::string color_format_;
  std::int64_t color_offset_us_ = 0, depth_offset_us_ = 0, latest_us_ = 0;
};

}  // namespace

std::unique_ptr<Recording> open_kinect_file(const Path& file) { return std::make_unique<KinectFile>(file); }

}  // namespace vrecon
