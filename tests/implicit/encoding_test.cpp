#include <algorithm>

#include "implicit/carving.hpp"
#include "implicit/cell_layers.hpp"
#include "nn/layers.hpp"
#include "nn/quantised_linear.hpp"
#include "support/instruction_sets.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

CellSet carve_frame(const FrameSet& frame, const Rig& rig) { return carve(prepare(frame, rig)).cells; }

bool covers(const CellSet& cells, const Mesh& mesh) {
  return std::ranges::all_of(mesh.vertices, [&](const Vec3& p) { return cells.lookup().covers(p); });
}

}  // namespace

TEST_CASE("The PSDF is the distance along the normal, cut off at 1 cm, and 0 outside the image") {
  const Rig rig = ring(1);
  const Observation observation(prepare(record(mesh_of({ball(Vec3::Zero(), 0.2f)}), rig), rig));
  for_each_instruction_set([&] {
    const auto features_at = [&](const Vec3& point_m) {
      std::array<float, kPsdfFeatures> features{};
      apply(observation.encoder(&point_m, features.data()), 0, 1);
      std::array<float, kPsdfFeatures> plain{};
      observation.encoder(&point_m, plain.data())(0);
      CHECK((Eigen::ArrayXf::Map(plain.data(), kPsdfFeatures) - Eigen::ArrayXf::Map(features.data(), kPsdfFeatures))
                .abs()
                .maxCoeff() < 1e-3f);
      return features;
    };
    for (const Vec3& direction : {Vec3(0, 0, 1), Vec3(0.6f, 0, 0.8f), Vec3(0, 0.8f, 0.6f)}) {
      for (const float offset_m : {-0.03f, -0.004f, 0.0f, 0.003f, 0.014f}) {
        CHECK(std::abs(features_at((0.2f + offset_m) * direction)[kPsdf] - clamp(100 * offset_m, -1, 1)) < 0.05f);
      }
    }
    CHECK(features_at({0, 0, 0})[kOutline60mm] < -0.99f);
    CHECK(features_at({0.45f, 0, 0})[kOutline12mm] > 0.99f);
    CHECK(features_at({2, 0, 0}) == std::array<float, kPsdfFeatures>{});
  });
}

TEST_CASE("The PSDF encoder works alone, as its header shows") {
  const Rig rig = ring(1);
  const FrameSet frame = record(mesh_of({ball(Vec3::Zero(), 0.2f)}), rig);
  DepthMap map;
  REQUIRE(prepare_depth(frame.views[0], rig.cameras[0], map) == PrepareStatus::kOk);
  const PsdfImage image = encode_psdf(map);

  constexpr float kFloorM = -1;
  std::array<float, kPsdfFeatures> features{};
  image.view().encode({0, 0, 0.22f}, kFloorM, features.data());
  CHECK(features[kPsdf] > 0.99f);
  CHECK(std::abs(features[kPsdf100mm] - 0.2f) < 0.02f);
  CHECK(features[kHeight] == 0);
}

TEST_CASE("Carving keeps the whole subject and little else") {
  const Rig rig = ring(3);
  const Mesh mesh = mesh_of(doll());
  FrameSet frame = record(mesh, rig, 0.002f);
  const CellSet cells = carve_frame(frame, rig);
  CHECK(covers(cells, mesh));
  CHECK(double(cells.size()) * std::pow(kCellM, 3) < 2.5 * volume_m3(mesh));

  SECTION("cloth that no camera measures is unknown, not empty") {
    const Mesh tall = mesh_of({{{0, -0.35f, 0}, {0, 0.35f, 0}, 0.06f}});
    frame = record(tall, rig);
    for (View& view : frame.views) std::fill(&view.depth(0, 45), &view.depth(0, 219), 0);
    CHECK(covers(carve_frame(frame, rig), tall));
  }
  SECTION("a camera has no say outside its image") {
    Rig turned = rig;
    turned.cameras[1].world_from_depth.rotate(Eigen::AngleAxisf(0.4f, Vec3::UnitX()));
    CHECK(covers(carve_frame(record(mesh, turned), turned), mesh));
  }
}

TEST_CASE("Cells know their neighbours and parents, on both sides of the origin") {
  Random random(8);
  std::vector<Vec3i> given(300);
  for (Vec3i& cell : given) cell = floor_int(random.normal3(3));
  const CellSet cells(given);
  const CellSet coarse = cells.coarsen();
  const Buffer<int> neighbours = cells.neighbours(), slots = cells.slots_in(coarse),
                    children = cells.children_of(coarse);
  CHECK(
      std::ranges::all_of(given, [&](const Vec3i& cell) { return cells.cells()[cells.lookup().find(cell)] == cell; }));
  CHECK(children.size() - std::ranges::count(children, -1) == cells.size());
  int wrong = 0;
  for (int i = 0; i < cells.size(); ++i) {
    const Vec3i& cell = cells.cells()[i];
    wrong += int(2 * coarse.cells()[slots[i] / 8] + cube_corner(slots[i] % 8) != cell || children[slots[i]] != i);
    for (int k = 0; k < kNeighbours; ++k) {
      const auto found = std::ranges::find(cells.cells(), Vec3i(cell + Vec3i(k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1)));
      wrong +=
          int(neighbours[i * kNeighbours + k] != (found == cells.cells().end() ? -1 : found - cells.cells().begin()));
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("The vectorised layer agrees with its functor at every width") {
  constexpr int kRows = 37, kInputs = 32;
  const int outputs = GENERATE(16, 32, 48, 64, 80);
  const bool convolution = GENERATE(false, true);
  Random random(9);
  const auto filled = [&](int count) {
    std::vector<float> values(count);
    for (float& value : values) value = random.normal(0.3f);
    return values;
  };
  const auto input = filled(kRows * kInputs), weights = filled(kNeighbours * kInputs * outputs), bias = filled(outputs);
  const auto addend = filled(kRows * outputs);
  std::vector<int> neighbours(std::size_t{kRows} * kNeighbours);
  for (int& row : neighbours) row = random.chance(0.3f) ? -1 : random.below(kRows);
  Eigen::ArrayXf expected(kRows * outputs), found(kRows * outputs);
  Linear layer{.input = input.data(),
               .inputs = kInputs,
               .outputs = outputs,
               .weights = weights.data(),
               .bias = bias.data(),
               .neighbours = convolution ? neighbours.data() : nullptr,
               .addend = addend.data(),
               .relu = true,
               .output = expected.data(),
               .rows = kRows};
  for (int tile = 0; tile < layer.tiles(); ++tile) layer(tile);
  layer.output = found.data();
  const QuantisedWeights quick({weights.data(), std::size_t{kInputs} * layer.taps() * outputs}, outputs);
  const QuantisedInput quantised(input);
  for_each_instruction_set([&] {
    found.setZero();
    apply(layer, 0, kRows);
    CHECK((found - expected).abs().maxCoeff() < 1e-4f);
    found.setZero();
    apply(QuantisedLinear{layer, &quick, convolution ? &quantised : nullptr}, 0, kRows);
    CHECK((found - expected).abs().maxCoeff() < 2e-3f * expected.maxCoeff());
  });
}

TEST_CASE("Quantised sums do not overflow when every term is at its largest") {
  constexpr int kInputs = 1024;
  const std::vector<float> input(kInputs, -3), weights(std::size_t{kInputs} * 16, 0.5f), bias(16);
  std::array<float, 16> found{};
  const QuantisedWeights quick(weights, 16);
  const Linear layer{.input = input.data(),
                     .inputs = kInputs,
                     .outputs = 16,
                     .weights = weights.data(),
                     .bias = bias.data(),
                     .output = found.data()};
  for_each_instruction_set([&] {
    apply(QuantisedLinear{layer, &quick}, 0, 1);
    CHECK(std::abs(found[15] / (-1.5f * kInputs) - 1) < 2e-3f);
  });
}

}  // namespace vrecon::test
