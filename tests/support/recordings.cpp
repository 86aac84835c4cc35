#include "support/recordings.hpp"

#include <vrecon/io/recording.hpp>
#include <vrecon/synth/room.hpp>

namespace vrecon::test {
namespace {

using U32 = std::uint32_t;

template <class... T>
std::string raw(const T&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof(values)) + ...);
}
std::string sized(const std::string& bytes) { return raw(U32(bytes.size())) + bytes; }
std::string record(char op, const std::string& fields, const std::string& data) {
  return sized(sized(std::string("op=") + op) + fields) + sized(data);
}

std::string message(U32 connection, const std::string& topic, const std::string& data) {
  const std::string number = sized("conn=" + raw(connection));
  return record(7, number + sized("topic=/device_0" + topic), "") + record(2, number, data);
}
std::string chunk(const std::string& records) {
  return record(5, sized("compression=none") + sized("size=" + raw(U32(records.size()))), records);
}
std::string header(std::int64_t time_us) {
  return raw(U32{0}, U32(time_us / 1000000), U32(time_us % 1000000 * 1000)) + sized("0");
}
std::string image(std::int64_t time_us, const std::string& encoding, const std::string& pixel) {
  std::string pixels;
  for (int i = 0; i < 48; ++i) pixels += pixel;
  return header(time_us) + raw(6, 8) + sized(encoding) + raw('\0', U32(8 * pixel.size())) + sized(pixels);
}

}  // namespace

Camera kinect(const std::string& name, std::uint32_t seed) {
  Camera camera{name};
  Random random(seed);
  make_kinect(camera, random);
  return camera;
}

void write_mkv(const Path& path, const Camera& camera, const std::vector<int>& frames, std::int64_t delay_us) {
  constexpr std::int64_t kZeroUs = 5000000000;  // Past 32 bits.
  const auto time_us = [&](int n) { return kZeroUs + delay_us + std::int64_t{n} * 100000 / 3; };
  KinectWriter writer(path, camera, time_us(frames[0]), delay_us);
  for (const int n : frames) {
    const auto grey = std::uint8_t(8 * n);
    writer.write({{640, 576, std::uint16_t(1000 + n)}, {}, {1280, 720, {grey, grey, grey}}}, time_us(n));
  }
  writer.finish();
}

std::string bag_bytes(const std::string& serial, int frames, std::int64_t start_us) {
  const std::string depth = "/sensor_0/Depth_0", color = "/sensor_1/Color_0";
  const std::string lens = header(0) + raw(6, 8) + sized("Brown Conrady") +
                           raw(U32{5}, std::array<double, 5>{}, std::array<double, 9>{7, 0, 4, 0, 7, 3, 0, 0, 1});
  std::string bytes =
      "#ROSBAG V2.0\n" +
      chunk(message(0, "/info", sized("Serial Number") + sized(serial)) +
            message(1, "/sensor_0/option/Depth_Units/value", raw(0.00025f)) + message(2, depth + "/info", raw(30)) +
            message(3, depth + "/info/camera_info", lens) + message(4, color + "/info/camera_info", lens) +
            message(5, color + "/tf/0", raw(std::array<double, 7>{0.015, 0, 0, 0, 0, 0, 1})));
  for (int n = 0; n <= frames; ++n) {
    if (n < frames)
      bytes +=
          chunk(message(6, depth + "/image/data", image(start_us + n * 33333, "mono16", raw(std::uint16_t(1000 + n)))));
    if (n > 0)
      bytes += chunk(message(7, color + "/image/data",
                             image(start_us + (n - 1) * 33333 + 9000, "bgr8", std::string(3, char(8 * (n - 1))))));
  }
  return bytes + record(6, "", "index");
}

}  // namespace vrecon::test
