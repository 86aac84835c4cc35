#include <algorithm>

#include "io/capture/frame_pairing.hpp"
#include "io/capture/image_series.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

constexpr double kNominalPeriodUs = 1e6 / 30;
constexpr int kImages = 3000;

using Times = std::vector<std::vector<std::int64_t>>;

struct SimulatedCamera {
  double fps = 30, phase_us = 0, jitter_us = 0;
  float drop_share = 0;

  std::vector<std::int64_t> times_us(Random& random) const {
    std::vector<std::int64_t> times;
    for (int n = 0; n < kImages; ++n) {
      if (n > 0 && random.uniform(0, 1) < drop_share) continue;
      times.push_back(std::llround(1e9 + phase_us + n * 1e6 / fps + jitter_us * random.uniform(-1, 1)));
    }
    return times;
  }
};

/// Returns the longest time between two images of one frame.
double widest_frame_us(const FrameTable& table, const Times& times) {
  std::int64_t widest_us = 0;
  for (std::size_t frame = 0; frame < table.numbers.size(); ++frame) {
    std::vector<std::int64_t> members;
    for (std::size_t camera = 0; camera < times.size(); ++camera) {
      if (const int place = table.images[camera][frame]; place != kNoImage) members.push_back(times[camera][place]);
    }
    widest_us = std::max(widest_us, std::ranges::max(members) - std::ranges::min(members));
  }
  return double(widest_us);
}

}  // namespace

TEST_CASE("Cameras that fire together stay paired at any real rate, through jitter and drops") {
  Random random(GENERATE(1, 2, 3, 4, 5, 6));
  const double fps = GENERATE(29.97, 29.6, 30.3);
  Times times;
  for (int camera = 0; camera < 3; ++camera)
    times.push_back(SimulatedCamera{fps, random.uniform(0, 8000), 1000, 0.05f}.times_us(random));
  const FrameTable table = pair_by_time(times, kNominalPeriodUs);
  CHECK(widest_frame_us(table, times) <= 10000);
  CHECK(table.numbers.back() == kImages - 1);
  for (std::size_t camera = 0; camera < times.size(); ++camera)
    CHECK(table.unused(camera, times[camera].size()).empty());
}

TEST_CASE("Free-running cameras that drift apart are paired within about half a period") {
  Random random(GENERATE(1, 2, 3, 4, 5, 6));
  const Times times = {SimulatedCamera{29.97, 0, 200}.times_us(random),
                       SimulatedCamera{30.03, random.uniform(0, 33000), 200}.times_us(random)};
  const FrameTable table = pair_by_time(times, kNominalPeriodUs);
  CHECK(widest_frame_us(table, times) < 0.55 * kNominalPeriodUs);
  CHECK(std::ranges::adjacent_find(table.numbers, std::greater_equal()) == table.numbers.end());

  // The faster camera gains six periods over the take.
  CHECK(table.unused(0, kImages).size() + table.unused(1, kImages).size() <= 7);
}

TEST_CASE("Each depth image gets the nearest photo, and the others are named") {
  const std::array<std::int64_t, 4> depth = {0, 100, 200, 400};
  const std::array<std::int64_t, 4> photos = {95, 130, 240, 300};
  const ImageMatches matches = match_nearest(depth, photos, 60);
  CHECK(matches.of_depth == std::vector{kNoImage, 0, 2, kNoImage});
  CHECK(matches.unused == std::vector{1, 3});
}

TEST_CASE("Numbered names are put in order, with or without gaps and other files among them") {
  const std::int64_t last = GENERATE(12, 4'000'000'000'000);
  const std::string last_name = std::to_string(last) + ".png";
  const auto others = GENERATE(std::vector<std::string>{}, std::vector<std::string>{"preview.png"},
                               std::vector<std::string>{"-3.png"}, std::vector<std::string>{"9.tif"});
  std::vector<std::string> names = {"10.png", last_name, "007.png", "9.png"};
  names.insert(names.end(), others.begin(), others.end());
  const ImageSeries series = extract_series("depth", names, ImageKind::kDepth);
  CHECK(series.numbers == std::vector<std::int64_t>{7, 9, 10, last});
  CHECK(series.names == std::vector<std::string>{"007.png", "9.png", "10.png", last_name});
  CHECK(names == others);
}

TEST_CASE("Two names with the same number are refused") {
  std::vector<std::string> names = {"1.png", "2.png", "01.png"};
  CHECK_THROWS_WITH(extract_series("depth", names, ImageKind::kDepth), ContainsSubstring("both frame 1"));
}

}  // namespace vrecon::test
