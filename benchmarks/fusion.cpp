// fusion_benchmark SHARED: what sliding fusion does to depth error and to flicker, as Markdown tables.
#include <iostream>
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
#include "synth/take.hpp"

namespace {

using namespace vrecon;

/// Mean absolute errors along the ray, over the pixels whose input is within 3 cm of the reference. The rest are
/// flying pixels, or see another surface.
class DepthErrors {
 public:
  /// `reference_m(map)` is the true depth on a map's pixels.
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
        if (input_m == 0 || std::abs(input_m - true_m) > 0.03f) continue;
        sums_ += Eigen::Vector3d(std::abs(input_m - true_m), std::abs(fused[v].depth_m.pixels[i] - true_m), 0.001);
      }
    }
  }

  void print(const std::string& name) const {
    fmt::print("| {} | {:.2f} | {:.2f} | {:.0f}% |\n", name, sums_[0] / sums_[2], sums_[1] / sums_[2],
               100 * (1 - sums_[1] / sums_[0]));
  }

 private:
  Eigen::Vector3d sums_ = Eigen::Vector3d::Zero();
};

void measure_simulated(const Path& scene) {
  const CaptureFolder capture(scene / "capture");
  DepthErrors errors;
  for (const Path& file : list_files(scene / "truth", {".ply"})) {
    const std::int64_t n = frame_number(file).value_or(0);
    const Mesh truth = read_mesh(file);
    errors.add(capture.rig(), {capture.read(n - 1), capture.read(n), capture.read(n + 1)}, [&](const DepthMap& map) {
      const Image<Fragment> seen = rasterize(truth, map.crop.viewpoint);
      Image<float> depth_m(seen.width, seen.height);
      std::ranges::transform(seen.pixels, depth_m.pixels.begin(), &Fragment::depth_m);
      return depth_m;
    });
  }
  errors.print(scene.filename().string());
}

/// A real Kinect, against the same view fused from many frames. The lens is from the folder's SOURCE.txt.
void measure_real(const Path& folder) {
  const Rig rig{{{.name = "kinect", .depth = {640, 480, 536.628f, 536.606f, 310.591f, 234.759f}}}};
  const auto file = [&](const char* kind, int n) { return folder / kind / fmt::format("frame_{:06}.png", n); };
  const auto read = [&](int n) {
    return FrameSet{n, {{read_depth(file("depth_map", n)), read_mask(file("mask", n)), {}}}};
  };
  DepthErrors errors;
  for (int n = 2; n < 15; ++n) {
    const Image<std::uint16_t> reference = read_depth(file("high_quality_depth", n));
    errors.add(rig, {read(n - 1), read(n), read(n + 1)}, [&](const DepthMap& map) {
      const int factor = round_int(rig.cameras[0].depth.fx / map.crop.viewpoint.lens.fx);
      const Vec2 corner_px = -(map.crop.first_px.array() + 0.5f);
      Image<float> depth_m = map.depth_m.download();
      Image<std::uint8_t> unused = map.mask.download();
      const Image<std::uint8_t> everywhere(reference.width, reference.height, 1);
      const BinDepth binning{
          reference.view(),         everywhere.view(), {},           0.001f, factor, round_int(corner_px.x()),
          round_int(corner_px.y()), depth_m.span(),    unused.span()};
      for (int i = 0; i < std::ssize(depth_m.pixels); ++i) binning(i % depth_m.width, i / depth_m.width);
      return depth_m;
    });
  }
  errors.print("person_standing (real)");
}

/// The mean Chamfer distance between consecutive meshes of a figure that holds still.
double flicker_mm(int window) {
  constexpr int kFrames = 8;
  SimulatedTake take([still = make_puppet(0)](float) { return still; }, {.frames = kFrames + 2});
  Reconstructor reconstructor(take.rig(), {.window = window});
  std::vector<FrameResult> results;
  while (const auto frame = take.next()) std::ranges::move(reconstructor.push(*frame), std::back_inserter(results));
  double sum = 0;
  for (int n = 1; n < kFrames; ++n) sum += compare(results.at(n).mesh, results.at(n + 1).mesh).chamfer_mm;
  return sum / (kFrames - 1);
}

}  // namespace

int main(int argc, char** argv) try {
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
