#pragma once

#include <vrecon/camera/rig.hpp>
#include <vrecon/core/files.hpp>

/// Small recordings whose frame n has a depth of 1000 + n at every pixel, and a grey of 8 n.
namespace vrecon::test {

Camera kinect(const std::string& name, std::uint32_t seed);
void write_mkv(const Path& path, const Camera& camera, const std::vector<int>& frames, std::int64_t delay_us = 0,
               double fps = 30);

/// What a Kinect's recorder leaves when it is killed: depth and IMU samples, but no time scale, start time or length.
std::string unfinished_mkv_bytes(const Camera& camera, const std::vector<int>& frames);

/// Ways in which real bags differ from a plain one.
struct BagQuirks {
  std::uint32_t infrared_streams = 0;
  int frames_on_hardware_clock = 0;  ///< Global time sets in only after these.
  std::string transform_group = "0";
  int first_photo = 0;
  std::optional<int> damaged_photo;
};

/// A RealSense bag of 8 x 6 pixels, without compression, whose colour comes a frame late.
std::string bag_bytes(const std::string& serial, int frames, std::int64_t start_us, const BagQuirks& quirks = {});

}  // namespace vrecon::test
