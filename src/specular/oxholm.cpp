#include "specular/oxholm.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <vrecon/core/parallel.hpp>

#include "specular/normal_modes.hpp"

namespace vrecon::specular {
namespace {

using Sparse = Eigen::SparseMatrix<float>;

Vec3 log_light(const Vec3& tone) { return (light_of(tone).array() + 1e-3f).log(); }

Image<Vec3> log_surroundings(const Scene& scene, const Environment& environment) {
  const Image<std::uint32_t> packed = environment.pack(scene.placement, 0.02f);
  Image<Vec3> logs(packed.width, packed.height);
  std::ranges::transform(packed.pixels, logs.pixels.begin(),
                         [](std::uint32_t bytes) { return log_light(unpack_tone(bytes)); });
  return logs;
}

/// Residuals, and their slopes by the vertices' coordinates.
class Linearisation {
 public:
  void add(float residual, std::initializer_list<std::pair<int, Vec3>> slopes) {
    for (const auto& [vertex, slope] : slopes) {
      for (int axis = 0; axis < 3; ++axis) entries_.emplace_back(residuals_.size(), 3 * vertex + axis, slope[axis]);
    }
    residuals_.push_back(residual);
  }

  /// The Gauss-Newton step, among the sums of the columns of `basis`.
  Eigen::VectorXf solve(const Sparse& basis) const {
    Sparse slopes(std::ssize(residuals_), basis.rows());
    slopes.setFromTriplets(entries_.begin(), entries_.end());
    slopes = slopes * basis;
    Eigen::LeastSquaresConjugateGradient<Sparse> solver(slopes);
    solver.setMaxIterations(200).setTolerance(1e-3f);
    return -(basis * solver.solve(Eigen::VectorXf::Map(residuals_.data(), slopes.rows())).eval());
  }

 private:
  std::vector<Eigen::Triplet<float>> entries_;
  std::vector<float> residuals_;
};

}  // namespace

std::vector<VertexTarget> gaussian_normals(const Scene& scene, const Environment& environment, const Mirror& mirror) {
  constexpr int kHealpixOrder = 4, kCandidates = 656;  // Of 3072, those within 55 degrees.
  constexpr float kSigma = 0.5f, kUnseenMiss2 = 3;     // A view from behind counts as a factor of e in each channel.
  const Directions directions = healpix_cap(kHealpixOrder, kCandidates);
  const Image<Vec3> surroundings = log_surroundings(scene, environment);
  std::vector<Modes> modes(mirror.mesh().vertices.size());
  parallel_for(std::ssize(modes), [&](std::int64_t v) {
    const Probe probe = mirror.probe(scene, int(v), mirror.normals()[v], std::array{0.0f});
    const Eigen::Matrix3Xf normals = probe.world_from_cone * directions.transpose();
    Eigen::ArrayXf miss2 = Eigen::ArrayXf::Zero(kCandidates);
    for (const Probe::ViewSample& glance : std::span(probe.glances).first(probe.glance_count)) {
      const Vec3 seen = log_light(glance.tones[0]), ceiling = log_light(glance.ceiling);
      for (int c = 0; c < kCandidates; ++c) {
        const float cosine = -glance.ray.dot(normals.col(c));
        const Vec2 place = probe.place_of(glance.ray + 2 * cosine * normals.col(c));
        const Vec3& light = surroundings.pixels[octahedral_cell(place, surroundings.width)];
        miss2[c] += cosine > 0 ? (light.cwiseMin(ceiling) - seen).squaredNorm() : kUnseenMiss2;
      }
    }
    // Nothing tells this likelihood that all normals fit badly, so the best of every vertex that is seen is sure.
    const float best = probe.glance_count > 0 ? kSureLogDensity : 0;
    modes[v] = find_modes(best - (miss2 - miss2.minCoeff()) / (2 * square(kSigma)), directions, probe.world_from_cone);
  });
  return choose_modes(mirror.mesh(), modes);
}

void fit_with_priors(Mesh& mesh, std::span<const VertexTarget> wishes, bool along_normals, float limit) {
  constexpr float kPrior = 0.3f;  // Of the priors' residuals, against those of the normals.
  std::vector<Vec3>& at = mesh.vertices;
  const float usual_area = float(area_m2(mesh)) / float(mesh.faces.size());
  const float usual_edge = std::sqrt(2 * usual_area / std::sin(kPi / 3));
  Linearisation terms;
  for (const Vec3i& face : mesh.faces) {
    const Vec3 area = mesh.area_vector(face), half = kPrior / usual_edge / 2 * area.normalized();
    const auto growth = [&](int i) {
      return std::pair<int, Vec3>(face[i], half.cross(at[face[(i + 2) % 3]] - at[face[(i + 1) % 3]]));
    };
    terms.add(kPrior / usual_edge * (area.norm() - usual_area), {growth(0), growth(1), growth(2)});
    for (int i = 0; i < 3; ++i) {
      const int from = face[i], to = face[(i + 1) % 3];
      if (from > to) continue;
      const Vec3 edge = at[to] - at[from], along = kPrior * edge.normalized();
      const Vec3 normal = (wishes[from].normal + wishes[to].normal).normalized();
      terms.add(edge.dot(normal), {{to, normal}, {from, -normal}});
      terms.add(kPrior * (edge.norm() - usual_edge), {{to, along}, {from, -along}});
    }
  }

  const int coordinates = 3 * int(at.size());
  Sparse basis(coordinates, along_normals ? std::ssize(at) : coordinates);
  basis.reserve(Eigen::VectorXi::Constant(basis.cols(), 3));
  for (int i = 0; i < coordinates; ++i)
    basis.insert(i, along_normals ? i / 3 : i) = along_normals ? wishes[i / 3].normal[i % 3] : 1;
  const Eigen::VectorXf moves = terms.solve(basis);
  for (std::int64_t v = 0; v < std::ssize(at); ++v) {
    const Vec3 move = moves.segment<3>(3 * v);
    at[v] += move / std::max(1.0f, move.norm() / limit);
  }
}

void recenter_and_rescale(Mesh& mesh, const Box& box) {
  const Box own = bounds(mesh);
  for (Vec3& p : mesh.vertices) p = box.center() + box.diagonal().norm() / own.diagonal().norm() * (p - own.center());
}

}  // namespace vrecon::specular
