#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/sensor/rig.hpp>

/// Small recordings whose frame n has a depth of 1000 + n at every pixel, and a grey of 8 n.
namespace vrecon::test {

Camera kinect(const std::string& name, std::uint32_t seed);
void write_mkv(const Path& path, const Camera& camera, const std::vector<int>& frames, std::int64_t delay_us = 0);

/// A RealSense bag of 8 x 6 pixels, without compression, whose colour comes a frame late.
std::string bag_bytes(const std::string& serial, int frames, std::int64_t start_us);

}  // namespace vrecon::test
