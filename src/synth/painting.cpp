// Gives figures their vertex colours.
#include "synth/noise_field.hpp"
#include "synth/tailoring.hpp"

namespace vrecon {
namespace {

/// Returns any colour, from 0 to 255 in each channel, with random saturation and brightness.
Vec3 random_dye(Random& random) {
  const Vec3 hue{random.uniform(), random.uniform(), random.uniform()};
  const float saturation = random.uniform();
  return random.uniform(25, 255) * (saturation * hue + (1 - saturation) * Vec3::Ones());
}

}  // namespace

Rgb random_skin_color(Random& random) {
  const Vec3 lightest(240, 200, 175), darkest(95, 60, 45);
  const float t = random.uniform();
  return to_rgb(t * lightest + (1 - t) * darkest);
}

Rgb random_hair_color(Random& random) {
  const Vec3 brown(1, 0.78f, 0.58f);
  return to_rgb(random.log_uniform(12, 190) * brown);
}

void paint_plain(Mesh& mesh, const Rgb& color, Random& random) {
  constexpr float kMottleShare = 0.04f, kMottleSizeM = 0.03f;
  const NoiseField mottle(random);
  mesh.colors.clear();
  for (const Vec3& p : mesh.vertices) {
    mesh.colors.push_back(to_rgb(to_vec(color) * (1 + kMottleShare * mottle(p / kMottleSizeM))));
  }
}

void paint_fabric(Mesh& mesh, Random& random) {
  // Three of the six kinds of fabric have a pattern, and the others are plain.
  constexpr int kStriped = 0, kChecked = 1, kBlotched = 2, kKinds = 6;

  const Vec3 ground_color = random_dye(random);
  const Vec3 pattern_color = random_dye(random);
  paint_plain(mesh, to_rgb(ground_color), random);
  const int kind = random.below(kKinds);
  const float period_m = random.log_uniform(0.04f, 0.2f);
  const NoiseField blotches(random);
  const auto stripe = [&](float x_m) { return clamp(0.5f + 2 * std::sin(2 * kPi * x_m / period_m), 0, 1); };
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    const Vec3& p = mesh.vertices[v];
    float pattern_share = 0;
    if (kind == kStriped) pattern_share = stripe(p.y());
    if (kind == kChecked) pattern_share = (stripe(p.y()) + stripe(p.x())) / 2;
    if (kind == kBlotched) pattern_share = clamp(3 * blotches(p / period_m), 0, 1);
    mesh.colors[v] = to_rgb(to_vec(mesh.colors[v]) + pattern_share * (pattern_color - ground_color));
  }
}

void paint_outfit(Figure& figure, Random& random) {
  // Cloth that is this far to the side is a sleeve, even below the waist.
  constexpr float kSleeveXM = 0.3f;
  // The hairline is a plane this far above the head's joint, which rises toward the face with this slope.
  constexpr float kHairlineM = 0.05f, kHairlineSlope = 0.8f;

  Mesh top = figure.mesh, trousers = figure.mesh;
  paint_fabric(top, random);
  paint_fabric(trousers, random);
  paint_plain(figure.mesh, random_skin_color(random), random);
  const Rgb hair = random_hair_color(random);
  const Rgb shoes = to_rgb(random_dye(random));
  const float waist_y = figure.joints_m[kHips].y() + random.uniform(-0.08f, 0.1f);
  for (std::size_t v = 0; v < figure.skin.size(); ++v) {
    const Skin& skin = figure.skin[v];
    const Vec3 p = figure.mesh.vertices[v];
    const Vec3 from_head = p - figure.joints_m[kHead];
    const bool on_top = p.y() > waist_y || std::abs(p.x()) > kSleeveXM;
    const bool above_hairline = from_head.y() - kHairlineSlope * from_head.z() > kHairlineM;
    Rgb& color = figure.mesh.colors[v];
    if (skin.cloth > 0.5f) color = on_top ? top.colors[v] : trousers.colors[v];
    if (skin.weights[kLeftFoot] + skin.weights[kRightFoot] > 0.5f) color = shoes;
    if (skin.weights[kHead] > 0.5f && above_hairline) color = hair;
  }
}

}  // namespace vrecon
