#include <vrecon/io/images.hpp>

#include "io/calibration/calibration_formats.hpp"
#include "io/recordings/matroska.hpp"
#include "io/recordings/raw_images.hpp"
#include "io/recordings/recording.hpp"
#include "io/text/line_reader.hpp"

namespace vrecon {
namespace {

constexpr std::int64_t kKinectTickNs = 1000;
constexpr const char* kStartTag = "K4A_START_OFFSET_NS";

using namespace std::string_view_literals;

/// When FFmpeg copies a track of raw pixels, it keeps their bytes and zeroes their label.
bool is_unlabelled(const MatroskaFile::Track& track) {
  return track.codec.find_first_not_of('\0') == std::string::npos;
}

/// Whether depth of each codec is big-endian. The earliest recorders labelled theirs as YUY2, and FFmpeg has labels of
/// its own.
constexpr std::array<std::pair<std::string_view, bool>, 5> kDepthCodecs = {
    {{"b16g", true}, {"\x10\0001Y"sv, true}, {"YUY2", false}, {"Y1\0\x10"sv, false}, {"Y16 ", false}}};

constexpr std::array<std::pair<std::string_view, std::optional<PixelFormat>>, 6> kColorCodecs = {
    {{"MJPG", std::nullopt},
     {"V_MJPEG", std::nullopt},
     {"MPNG", std::nullopt},
     {"NV12", PixelFormat::kNv12},
     {"YUY2", PixelFormat::kYuy2},
     {"BGRA", PixelFormat::kBgra}}};

/// Returns what a table says of a track's codec. Throws an Error if it is none that a recorder writes.
template <class Format, std::size_t Count>
Format format_of(const MatroskaFile::Track& track,
                 const std::array<std::pair<std::string_view, Format>, Count>& codecs) {
  for (const auto& [codec, format] : codecs) {
    if (track.codec == codec) return format;
  }
  throw Error(
      "its {} track has been encoded anew, with the codec {:.40?}; expected the recorder's own file, or a copy whose "
      "tracks were only copied",
      track.name, track.codec);
}

class KinectFile : public Recording {
 public:
  explicit KinectFile(const Path& file) : file_(file, kKinectTickNs), color_(file_.track("COLOR")) {
    const std::optional<MatroskaFile::Track> depth = file_.track("DEPTH");
    const std::string calibration = file_.attachment("calibration.json");
    if (!depth) throw Error("it has no DEPTH track; expected an Azure Kinect or Orbbec recording with depth");
    if (calibration.empty())
      throw Error("it has no calibration.json attached; expected an Azure Kinect or Orbbec recording");
    depth_ = *depth;
    is_depth_big_endian_ = is_unlabelled(depth_) || format_of(depth_, kDepthCodecs);

    KinectModes modes{file_.tag("K4A_DEPTH_MODE")};
    if (color_) {
      const std::string mode = file_.tag("K4A_COLOR_MODE");  // Such as "MJPG_720P".
      modes.color = mode.substr(mode.find('_') + 1);
      if (is_unlabelled(*color_)) color_->codec = mode.substr(0, mode.find('_'));
      color_format_ = format_of(*color_, kColorCodecs);
    }
    if (modes.depth.empty() || (color_ && modes.color.empty()))
      throw Error("a track lacks its K4A_DEPTH_MODE or K4A_COLOR_MODE tag");
    info_.source = file.string();
    info_.camera = parse_kinect({parse_json(calibration, {0, 1000, 1000}), "calibration.json", ""}, modes).cameras[0];
    info_.camera.name = info_.camera.serial = usable_serial(file_.tag("K4A_DEVICE_SERIAL_NUMBER"));
    // The period is cut to whole nanoseconds, which the rounding undoes.
    info_.fps = float(std::round(1e12 / double(depth_.period_ns)) / 1000);
    info_.color_delay_us = microseconds_in("K4A_SUBORDINATE_DELAY_NS");
    info_.depth_delay_us = info_.color_delay_us + microseconds_in("K4A_DEPTH_DELAY_NS");
    if (!file_.tag(kStartTag).empty() || !file_.is_unfinished()) start_us_ = microseconds_in(kStartTag);
    if (file_.has_sound()) info_.sound_origin_us = start_us_.value_or(0);
  }

  ImageIndex list_images() const override {
    const std::optional<MatroskaFile::Track> imu = file_.track("IMU");
    std::optional<std::int64_t> start_us = start_us_;
    ImageIndex index;
    index.condition = file_.scan([&](const MatroskaFile::Block& block) {
      const StoredImage image{.time_us = block.time_us, .position = block.data_at, .extent = block.data_bytes};
      if (block.track == depth_.number) index.depth.push_back(image);
      if (color_ && block.track == color_->number) index.color.push_back(image);
      if (imu && block.track == imu->number && !start_us) start_us = start_us_by_imu(block);
    });
    for (StoredImage& image : index.depth) image.time_us += start_us.value_or(0);
    for (StoredImage& image : index.color) image.time_us += start_us.value_or(0);
    if (file_.tag("K4A_WIRED_SYNC_MODE") == "STANDALONE") {
      index.clock = ClockKind::kOwn;
    } else {
      index.clock = start_us ? ClockKind::kCabled : ClockKind::kUnplaced;
    }
    return index;
  }

  std::string load(const StoredImage& image) const override { return file_.read(image.position, image.extent); }

  Image<std::uint16_t> decode_depth(std::string_view bytes) const override {
    return unpack_depth(bytes, info_.camera.depth.value_or(Lens{}), is_depth_big_endian_);
  }

  Image<Rgb> decode_photo(std::string_view bytes) const override {
    if (color_format_) return unpack_color(bytes, info_.camera.color.value_or(Lens{}), *color_format_);
    return decode_color(bytes, "a colour image");
  }

 private:
  std::int64_t microseconds_in(const std::string& tag) const {
    constexpr double kLargestNs = 2e19;
    const std::string text = file_.tag(tag);
    const std::optional<double> nanoseconds = parse_double(text.empty() ? "0" : text);
    if (!nanoseconds || std::abs(*nanoseconds) > kLargestNs)
      throw Error("{} is {:.40?}; expected nanoseconds", tag, text);
    return std::llround(*nanoseconds / 1000);
  }

  /// A recorder that was killed has not stored the device's time at the start of the file. But each IMU sample begins
  /// with its time on the device's clock, and its block has the same time on the file's.
  std::optional<std::int64_t> start_us_by_imu(const MatroskaFile::Block& block) const {
    constexpr std::int64_t kSampleBytes = 40;
    const std::int64_t all_bytes = kSampleBytes * block.laced_frames;
    if (all_bytes > block.data_bytes) return std::nullopt;
    const std::string first_sample = file_.read(block.data_at + block.data_bytes - all_bytes, kSampleBytes);
    return std::int64_t(ByteReader{first_sample}.get<std::uint64_t>() / 1000) - block.time_us;
  }

  MatroskaFile file_;
  MatroskaFile::Track depth_;
  std::optional<MatroskaFile::Track> color_;
  bool is_depth_big_endian_ = true;
  std::optional<PixelFormat> color_format_;  ///< None if each photo is an image file.
  std::optional<std::int64_t> start_us_;     ///< The device's time at the start of the file.
};

}  // namespace

std::unique_ptr<Recording> open_kinect_file(const Path& file) { return std::make_unique<KinectFile>(file); }

}  // namespace vrecon
