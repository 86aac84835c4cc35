#include "take/steadying.hpp"

#include "take/mesh_graph.hpp"

namespace vrecon {

void steady_motion(std::span<Mesh> frames) {
  constexpr std::array<float, 4> kThirdDifference = {-1, 3, -3, 1};
  constexpr float kStep = 1 / 64.0f;  // Just cancels a motion that alternates from frame to frame.
  constexpr float kMeasuredNoiseM = 0.003f, kInferredNoiseM = 0.012f;  // Noise gives jerks of this size.
  constexpr int kNeighbourhoodPasses = 5;
  if (frames.size() < kThirdDifference.size()) return;
  const Adjacency adjacency(frames[0]);
  const std::size_t count = frames[0].vertices.size();

  std::vector<std::vector<Vec3>> steps_m(frames.size() + 1 - kThirdDifference.size());
  for (std::size_t first = 0; first < steps_m.size(); ++first) {
    const Mesh& middle = frames[first + 1];
    steps_m[first] = vertex_normals(middle);
    std::vector<float> surprises(count);
    for (std::size_t v = 0; v < count; ++v) {
      Vec3 jerk_m = Vec3::Zero();
      for (std::size_t i = 0; i < kThirdDifference.size(); ++i)
        jerk_m += kThirdDifference[i] * frames[first + i].vertices[v];
      const float along_normal_m = jerk_m.dot(steps_m[first][v]);
      steps_m[first][v] *= kStep * along_normal_m;
      surprises[v] = square(along_normal_m / std::lerp(kInferredNoiseM, kMeasuredNoiseM, middle.confidence[v]));
    }
    diffuse(surprises, adjacency, kNeighbourhoodPasses);
    for (std::size_t v = 0; v < count; ++v) steps_m[first][v] /= std::max(surprises[v], 1.0f);
  }
  for (std::size_t first = 0; first < steps_m.size(); ++first) {
    for (std::size_t i = 0; i < kThirdDifference.size(); ++i) {
      for (std::size_t v = 0; v < count; ++v) frames[first + i].vertices[v] -= kThirdDifference[i] * steps_m[first][v];
    }
  }
}

}  // namespace vrecon
