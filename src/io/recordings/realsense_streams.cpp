#include "io/recordings/realsense_streams.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>

#include "io/text/line_reader.hpp"

namespace vrecon {

Distortion realsense_distortion(std::string_view model, std::span<const float, 5> terms) {
  Distortion brown{terms[0], terms[1], terms[2], terms[3], terms[4]};
  if (model == "None") return {};
  if (model == "Brown Conrady") return brown;
  if (model == "Ftheta") return {.k1 = terms[0], .model = LensModel::kFov};
  if (model == "Kannala Brandt4")
    return {.k1 = terms[0], .k2 = terms[1], .k3 = terms[2], .k4 = terms[3], .model = LensModel::kEquidistant};
  if (model != "Modified Brown Conrady" && model != "Inverse Brown Conrady")
    throw Error("the lens model {:.40?} is unknown", model);
  if (brown != Distortion{}) brown.model = LensModel::kModifiedBrown;
  return brown;
}

Pose realsense_pose(std::span<const float, 9> rotation, std::span<const float, 3> translation_m) {
  Pose pose(Eigen::Translation3f{Vec3(translation_m.data())});
  pose.linear() = Eigen::Matrix3f(rotation.data());
  return pose;
}

PixelFormat realsense_pixel_format(std::string_view encoding) {
  using enum PixelFormat;
  static const std::map<std::string_view, PixelFormat> formats = {
      {"rgb8", kRgb},  {"bgr8", kBgr},  {"rgba8", kRgba},       {"bgra8", kBgra}, {"mono8", kGrey},
      {"8UC1", kGrey}, {"YUYV", kYuy2}, {"yuv422_yuy2", kYuy2}, {"UYVY", kUyvy},  {"yuv422", kUyvy}};
  const auto found = formats.find(encoding);
  if (found == formats.end())
    throw Error("its colour is {:.20?}; expected RGB8, BGR8, RGBA8, BGRA8, Y8, YUYV or UYVY", encoding);
  return found->second;
}

RealSenseTopic::RealSenseTopic(std::string_view topic) : subject(topic) {
  using Name = std::pair<std::string_view, Stream>;
  for (const auto& [name, meaning] : {Name{"/Depth_0/", Stream::kDepth}, Name{"/Color_0/", Stream::kColor}}) {
    const std::size_t at = topic.find(name);
    if (at == std::string_view::npos) continue;
    stream = meaning;
    subject = topic.substr(at + name.size());
  }
}

bool RealSenseTopic::is_depth_unit() const {
  return subject.ends_with("/option/Depth_Units/value") || subject.ends_with("/option/Depth Units/value");
}

void RealSenseDescription::add_arrival(std::int64_t time_us, std::string_view arrival_ms) {
  constexpr double kLatestMs = 1e14;
  const std::int64_t arrival_us = std::llround(1000 * std::clamp(parse_double(arrival_ms).value_or(0), 0.0, kLatestMs));
  if (!is_wall_clock_time(arrival_us) || is_wall_clock_time(time_us)) return;
  // An image can only be held up on its way, so the quickest one tells the offset best.
  host_offset_us = std::min(host_offset_us.value_or(arrival_us), arrival_us - time_us);
}

bool RealSenseDescription::is_complete() const {
  // Each stream is described around its first image, and colour may start a few seconds after depth.
  constexpr std::int64_t kImagesToWaitForColor = 150, kImagesToTime = 10;
  const bool color_is_pending = color.lens && color.image_count == 0;
  if (depth.image_count >= kImagesToWaitForColor && !color_is_pending) return true;
  return depth.image_count >= kImagesToTime && depth.stream_from_reference && color.stream_from_reference;
}

RecordingInfo RealSenseDescription::to_info(const Path& file) const {
  if (depth.image_count == 0 || !depth.lens)
    throw Error("it holds no depth image; expected a RealSense recording with depth, which was not cut off at once");
  if (!(depth_unit_m.value_or(0) > 0)) throw Error("it does not give its depth unit");
  PartialCamera camera{.name = usable_serial(serial),
                       .serial = usable_serial(serial),
                       .depth_unit_m = depth_unit_m,
                       .depth = depth.lens};
  if (color.image_count > 0) camera.color = color.lens;
  if (color.stream_from_reference && (!depth.stream_from_reference || depth.reference == color.reference)) {
    const Pose offset = *color.stream_from_reference * depth.stream_from_reference.value_or(Pose::Identity()).inverse();
    if (!offset.matrix().allFinite()) throw Error("a stream's pose is damaged");
    camera.color_from_depth = offset;
  }
  return {.source = file.string(), .camera = camera, .fps = fps};
}

void RealSenseDescription::use_host_clock(ImageIndex& index) const {
  const auto is_global = [](const StoredImage& image) { return is_wall_clock_time(image.time_us); };
  for (std::vector<StoredImage>* images : {&index.depth, &index.color}) {
    if (std::ranges::any_of(*images, is_global)) continue;
    for (StoredImage& image : *images) image.time_us += host_offset_us.value_or(0);
  }
  if (std::ranges::none_of(index.depth, is_global)) index.clock = ClockKind::kOwn;
}

}  // namespace vrecon
