#include "synth/noise_field.hpp"
#include "synth/tailoring.hpp"

namespace vrecon {
namespace {

Vec3 random_dye(Random& random) {
  const Vec3 hue{random.uniform(), random.uniform(), random.uniform()};
  const float saturation = random.uniform();
  return random.uniform(25, 255) * (saturation * hue + (1 - saturation) * Vec3::Ones());
}

}  // namespace

Rgb random_skin_color(Random& random) {
  const float t = random.uniform();
  return to_rgb(t * Vec3(240, 200, 175) + (1 - t) * Vec3(95, 60, 45));
}

Rgb random_hair_color(Random& random) { return to_rgb(random.log_uniform(12, 190) * Vec3(1, 0.78f, 0.58f)); }

void paint_plain(Mesh& mesh, const Rgb& color, Random& random) {
  const NoiseField mottle(random);
  mesh.colors.clear();
  for (const Vec3& p : mesh.vertices) mesh.colors.push_back(to_rgb(to_vec(color) * (1 + 0.04f * mottle(p / 0.03f))));
}

void paint_fabric(Mesh& mesh, Random& random) {
  const Vec3 ground = random_dye(random), figure = random_dye(random);
  paint_plain(mesh, to_rgb(ground), random);
  const int pattern = random.below(6);
  const float repeat_m = random.log_uniform(0.04f, 0.2f);
  const NoiseField blotches(random);
  const auto stripe = [&](float x_m) { return clamp(0.5f + 2 * std::sin(2 * kPi * x_m / repeat_m), 0, 1); };
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    const Vec3& p = mesh.vertices[v];
    float share = 0;
    if (pattern == 0) share = stripe(p.y());
    if (pattern == 1) share = (stripe(p.y()) + stripe(p.x())) / 2;
    if (pattern == 2) share = clamp(3 * blotches(p / repeat_m), 0, 1);
    mesh.colors[v] = to_rgb(to_vec(mesh.colors[v]) + share * (figure - ground));
  }
}

void paint_outfit(Figure& figure, Random& random) {
  Mesh top = figure.mesh, trousers = figure.mesh;
  paint_fabric(top, random);
  paint_fabric(trousers, random);
  paint_plain(figure.mesh, random_skin_color(random), random);
  const Rgb hair = random_hair_color(random), shoes = to_rgb(random_dye(random));
  const float waist_y = figure.joints_m[kHips].y() + random.uniform(-0.08f, 0.1f);
  for (std::size_t v = 0; v < figure.skin.size(); ++v) {
    const Skin& skin = figure.skin[v];
    const Vec3 p = figure.mesh.vertices[v], from_head = p - figure.joints_m[kHead];
    Rgb& color = figure.mesh.colors[v];
    if (skin.cloth > 0.5f) color = p.y() > waist_y || std::abs(p.x()) > 0.3f ? top.colors[v] : trousers.colors[v];
    if (skin.weights[kLeftFoot] + skin.weights[kRightFoot] > 0.5f) color = shoes;
    if (skin.weights[kHead] > 0.5f && from_head.y() - 0.8f * from_head.z() > 0.05f) color = hair;
  }
}

}  // namespace vrecon
