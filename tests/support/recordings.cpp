#include "support/recordings.hpp"

#include "io/calibration/calibration_formats.hpp"
#include "synth/kinect_writer.hpp"
#include "synth/room.hpp"

namespace vrecon::test {
namespace {

// The IDs of Matroska elements, whose bytes happen to be printable.
constexpr const char *kName = "Sn", *kTag = "ss", *kFileName = "Fn", *kFileData = R"(F\)";

using U32 = std::uint32_t;

constexpr std::int64_t kKinectZeroUs = 5'000'000'000;  // Does not fit in 32 bits.

template <class... T>
std::string raw(const T&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof(values)) + ...);
}
std::string sized(const std::string& bytes) { return raw(U32(bytes.size())) + bytes; }
std::string bag_record(char op, const std::string& fields, const std::string& data) {
  return sized(sized(std::string("op=") + op) + fields) + sized(data);
}

std::string message(U32 connection, const std::string& topic, const std::string& data) {
  const std::string number = sized("conn=" + raw(connection));
  return bag_record(7, number + sized("topic=/device_0" + topic), "") + bag_record(2, number, data);
}
std::string chunk(const std::string& records) {
  return bag_record(5, sized("compression=none") + sized("size=" + raw(U32(records.size()))), records);
}
std::string header(std::int64_t time_us) {
  return raw(U32{0}, U32(time_us / 1000000), U32(time_us % 1000000 * 1000)) + sized("0");
}
std::string image(std::int64_t time_us, const std::string& encoding, const std::string& pixel) {
  std::string pixels;
  for (int i = 0; i < 48; ++i) pixels += pixel;
  return header(time_us) + raw(6, 8) + sized(encoding) + raw('\0', U32(8 * pixel.size())) + sized(pixels);
}

std::string big_endian(std::uint64_t value, int bytes = 8) {
  std::string digits;
  for (int place = bytes - 1; place >= 0; --place) digits += char(value >> (8U * place));
  return digits;
}

/// A Matroska element, whose size is given in eight bytes.
std::string element(const std::string& id, const std::string& contents) {
  return id + "\x01" + big_endian(contents.size(), 7) + contents;
}
std::string track(int number, const std::string& name) {
  return element("\xAE", element("\xD7", big_endian(number)) + element(kName, name) +
                             element("\x23\xE3\x83", big_endian(33'333'333)));
}
std::string tag(const std::string& name, const std::string& value) {
  return element(kTag, element("\x67\xC8", element("\x45\xA3", name) + element("\x44\x87", value)));
}
std::string block(int track_number, const std::string& data) {
  return element("\xA3", char(0x80 + track_number) + std::string("\0\0\x80", 3) + data);
}

}  // namespace

std::string unfinished_mkv_bytes(const Camera& camera, const std::vector<int>& frames) {
  const std::string calibration =
      element(kFileName, "calibration.json") + element(kFileData, kinect_calibration_json(camera));
  std::string bytes = element("\x1A\x45\xDF\xA3", element("\x42\x82", "matroska")) +
                      "\x18\x53\x80\x67\x01\xFF\xFF\xFF\xFF\xFF\xFF\xFF" +  // A segment of unknown size.
                      element("\x16\x54\xAE\x6B", track(1, "DEPTH") + track(2, "IMU")) +
                      element("\x19\x41\xA4\x69", element("\x61\xA7", calibration)) +
                      element("\x12\x54\xC3\x67",
                              tag("K4A_DEPTH_MODE", "NFOV_UNBINNED") + tag("K4A_DEVICE_SERIAL_NUMBER", camera.serial));
  for (const int n : frames) {
    const std::int64_t since_start_us = std::int64_t{n - frames[0]} * 33333;
    const std::string imu_sample = raw(1000 * (kKinectZeroUs + std::int64_t{n} * 33333)) + std::string(32, '\0');
    std::string depth;
    for (int pixel = 0; pixel < 640 * 576; ++pixel) depth += big_endian(1000 + n, 2);
    bytes += element("\x1F\x43\xB6\x75",
                     element("\xE7", big_endian(since_start_us)) + block(2, imu_sample) + block(1, depth));
  }
  return bytes;
}

Camera kinect(const std::string& name, std::uint32_t seed) {
  Camera camera{name};
  Random random(seed);
  make_kinect(camera, random);
  return camera;
}

void write_mkv(const Path& path, const Camera& camera, const std::vector<int>& frames, std::int64_t delay_us,
               double fps) {
  const auto time_us = [&](int n) { return kKinectZeroUs + delay_us + std::llround(n * 1e6 / fps); };
  KinectWriter writer(path, camera, time_us(frames[0]), delay_us);
  for (const int n : frames) {
    const auto grey = std::uint8_t(8 * n);
    writer.write({{640, 576, std::uint16_t(1000 + n)}, {}, {1280, 720, {grey, grey, grey}}}, time_us(n));
  }
  writer.finish();
}

std::string bag_bytes(const std::string& serial, int frames, std::int64_t start_us, const BagQuirks& quirks) {
  const std::string depth = "/sensor_0/Depth_0", color = "/sensor_1/Color_0";
  const std::string lens = header(0) + raw(6, 8) + sized("Brown Conrady") +
                           raw(U32{5}, std::array<double, 5>{}, std::array<double, 9>{7, 0, 4, 0, 7, 3, 0, 0, 1});
  std::string bytes =
      "#ROSBAG V2.0\n" +
      chunk(message(0, "/info", sized("Serial Number") + sized(serial)) +
            message(1, "/sensor_0/option/Depth_Units/value", raw(0.00025f)) + message(2, depth + "/info", raw(30)) +
            message(3, depth + "/info/camera_info", lens) + message(4, color + "/info/camera_info", lens) +
            message(5, color + "/tf/" + quirks.transform_group, raw(std::array<double, 7>{0.015, 0, 0, 0, 0, 0, 1})));
  constexpr std::int64_t kHardwareClockUs = 5'000'000;
  const auto time_us = [&](int n) {
    return (n < quirks.frames_on_hardware_clock ? kHardwareClockUs : start_us) + n * 33333;
  };
  for (int n = 0; n <= frames; ++n) {
    for (U32 infrared = 1; infrared <= quirks.infrared_streams; ++infrared) {
      const std::string topic = fmt::format("/sensor_0/Infrared_{}/image/data", infrared);
      bytes += chunk(message(7 + infrared, topic, image(time_us(n), "mono8", "i")));
    }
    if (n < frames)
      bytes += chunk(message(6, depth + "/image/data", image(time_us(n), "mono16", raw(std::uint16_t(1000 + n)))));
    if (const int late = n - 1; late >= quirks.first_photo) {
      const std::string grey(late == quirks.damaged_photo ? 2 : 3, char(8 * late));
      bytes += chunk(message(7, color + "/image/data", image(time_us(late) + 9000, "bgr8", grey)));
    }
  }
  return bytes + bag_record(6, "", "index");
}

}  // namespace vrecon::test
