// Usage: fusion_benchmark SHARED
//
// Prints, as Markdown tables, what sliding fusion does to the error of depth and to the flicker of meshes. SHARED is
// the folder that holds bench/ and samples/.
#include <iostream>
#include <vrecon/core/allocator.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/metrics/comparison.hpp>
#include <vrecon/reconstructor.hpp>

#include "depth/depth_kernels.hpp"
#include "geometry/render.hpp"
#include "synth/puppet.hpp"
#include "synth/simulated_capture.hpp"

namespace {

using namespace vrecon;

// A pixel whose input is further than this from the reference is left out. It is a flying pixel, or sees another
// surface.
constexpr float kMaxErrorM = 0.03f;

/// The mean absolute error of depth, before and after fusion.
class DepthErrors {
 public:
  /// Fuses three frames and adds the middle one's errors. `reference_m(map)` returns the true depth of a map's pixels.
  void add(const Rig& rig, const std::array<FrameSet, 3>& window,
           const std::function<Image<float>(const DepthMap&)>& reference_m) {
    std::vector<TrackableFrame> frames;
    for (const FrameSet& frame : window) {
      std::vector<DepthMap> maps;
      prepare_views(frame, rig, maps);
      frames.emplace_back(std::move(maps));
    }
    const std::vector<DepthMap> fused = fuse_window(frames[1], {frames[0]}, {frames[2]}).maps;
    for (std::size_t v = 0; v < fused.size(); ++v) {
      const Image<float> truth = reference_m(fused[v]);
      for (std::size_t i = 0; i < truth.pixels.size(); ++i) {
        const float input_m = frames[1].maps()[v].depth_m.pixels[i], true_m = truth.pixels[i];
        if (input_m == 0 || std::abs(input_m - true_m) > kMaxErrorM) continue;
        input_sum_m_ += std::abs(input_m - true_m);
        fused_sum_m_ += std::abs(fused[v].depth_m.pixels[i] - true_m);
        ++pixels_;
      }
    }
  }

  void print(const std::string& name) const {
    fmt::print("| {} | {:.2f} | {:.2f} | {:.0f}% |\n", name, 1000 * input_sum_m_ / pixels_,
               1000 * fused_sum_m_ / pixels_, 100 * (1 - fused_sum_m_ / input_sum_m_));
  }

 private:
  double input_sum_m_ = 0, fused_sum_m_ = 0, pixels_ = 0;
};

/// Measures a simulated capture against the depth of its true meshes.
void measure_simulated(const Path& scene) {
  const CaptureFolder capture(scene / "capture");
  DepthErrors errors;
  for (const Path& file : list_files(scene / "truth", {".ply"})) {
    const std::int64_t n = frame_number(file).value_or(0);
    const Mesh truth = read_mesh_without_texture(file);
    errors.add(capture.rig(), {capture.read(n - 1), capture.read(n), capture.read(n + 1)}, [&](const DepthMap& map) {
      const Image<Fragment> seen = rasterize(truth, map.crop.viewpoint);
      Image<float> depth_m(seen.width, seen.height);
      std::ranges::transform(seen.pixels, depth_m.pixels.begin(), &Fragment::depth_m);
      return depth_m;
    });
  }
  errors.print(scene.filename().string());
}

/// Bins and crops a depth image in millimetres, taken through `lens`, to the pixels of `map`.
Image<float> on_pixels_of(const DepthMap& map, const Image<std::uint16_t>& depth_mm, const Lens& lens) {
  const Vec2 corner_px = -(map.crop.first_px.array() + 0.5f);
  const Image<std::uint8_t> everywhere(depth_mm.width, depth_mm.height, 1);
  Image<float> depth_m = map.depth_m.download();
  Image<std::uint8_t> unused_mask = map.mask.download();
  const BinDepth bin{.depth = depth_mm.view(),
                     .mask = everywhere.view(),
                     .unit_m = 0.001f,
                     .factor = round_int(lens.fx / map.crop.viewpoint.lens.fx),
                     .left = round_int(corner_px.x()),
                     .top = round_int(corner_px.y()),
                     .binned_m = depth_m.span(),
                     .binned_mask = unused_mask.span()};
  for (int y = 0; y < depth_m.height; ++y) {
    for (int x = 0; x < depth_m.width; ++x) bin(x, y);
  }
  return depth_m;
}

/// Measures a real Kinect against the same view fused from many frames.
void measure_real(const Path& folder) {
  constexpr int kFirstFrame = 2, kLastFrame = 14;
  // From the folder's SOURCE.txt.
  const Lens lens{.width = 640, .height = 480, .fx = 536.628f, .fy = 536.606f, .cx = 310.591f, .cy = 234.759f};
  const Rig rig{.cameras = {{.name = "kinect", .depth = lens}}};
  const auto file = [&](const char* kind, int n) { return folder / kind / fmt::format("frame_{:06}.png", n); };
  const auto read = [&](int n) {
    return FrameSet{.number = n,
                    .views = {{.depth = read_depth(file("depth_map", n)), .mask = read_mask(file("mask", n))}}};
  };
  DepthErrors errors;
  for (int n = kFirstFrame; n <= kLastFrame; ++n) {
    const Image<std::uint16_t> reference = read_depth(file("high_quality_depth", n));
    errors.add(rig, {read(n - 1), read(n), read(n + 1)},
               [&](const DepthMap& map) { return on_pixels_of(map, reference, lens); });
  }
  errors.print("person_standing (real)");
}

/// Returns the mean Chamfer distance between consecutive meshes of a figure that holds still.
double flicker_mm(int window) {
  constexpr int kFrames = 8;
  SimulatedCapture capture([still = make_puppet(0)](float) { return still; }, {.frames = kFrames + 2});
  Reconstructor reconstructor(capture.rig(), {.window = window});
  std::vector<FrameResult> results;
  while (const auto frame = capture.next()) std::ranges::move(reconstructor.push(*frame), std::back_inserter(results));
  double sum = 0;
  for (int n = 1; n < kFrames; ++n) sum += compare(results.at(n).mesh, results.at(n + 1).mesh).chamfer_mm;
  return sum / (kFrames - 1);
}

}  // namespace

int main(int argc, char** argv) try {
  keep_freed_memory();
  if (argc != 2) throw Error("expected one argument: the folder with bench/ and samples/");
  const Path shared = argv[1];
  fmt::print("| Depth error | Input mm | Re-rendered mm | Less by |\n| --- | --- | --- | --- |\n");
  for (const char* scene : {"ball", "pair", "skirt", "sweater"}) measure_simulated(shared / "bench/people" / scene);
  measure_real(shared / "samples/sequences/person_standing");
  const double alone = flicker_mm(1), fused = flicker_mm(3);
  fmt::print("\n| Still subject | `--window 1` mm | Default mm | Less by |\n| --- | --- | --- | --- |\n");
  fmt::print("| Movement from frame to frame | {:.3f} | {:.3f} | {:.0f}% |\n", alone, fused, 100 * (1 - fused / alone));
} catch (const std::exception& error) {
  std::cerr << "fusion_benchmark: " << error.what() << '\n';
  return 1;
}
