#include "synth/mirror_studio.hpp"

#include <map>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/mesh_file.hpp>

#include "core/statistics.hpp"
#include "io/photos/photo_poses.hpp"
#include "synth/noise_field.hpp"

namespace vrecon {
namespace {

constexpr float kCameraRadii = 3.6f;  // How far the cameras stand from the object's middle, on average.

constexpr std::string_view kMarkFile = "simulated.txt", kMarkOpening = "Simulated photos of a mirror object: ";

std::string photo_name(int number, bool phone) { return fmt::format("{:02}.{}", number, phone ? "jpg" : "exr"); }

/// Removes the photos of an earlier simulation, and refuses to write over anything else.
void clear_earlier_capture(const Path& folder) {
  if (!file_starts_with(folder / kMarkFile, kMarkOpening)) {
    for (const Path& path : {folder / "capture", folder / "truth.ply", folder / kMarkFile}) {
      if (exists(path))
        throw Error("{} is not from a simulated mirror, and would be overwritten; choose another output folder",
                    path.string());
    }
    return;
  }
  const int photos = std::stoi(read_file(folder / kMarkFile).substr(kMarkOpening.size()));
  for (int number = 0; number < photos; ++number) {
    for (const bool phone : {false, true}) {
      remove(folder / "capture" / "images" / photo_name(number, phone));
      remove(folder / "capture" / "masks" / (photo_name(number, phone) + ".png"));
    }
  }
}

/// Faces meet by position, since many files share no vertices.
std::vector<Eigen::Matrix3f> corner_normals(const Mesh& mesh) {
  const auto place = [&](int v) {
    return std::array{mesh.vertices[v].x(), mesh.vertices[v].y(), mesh.vertices[v].z()};
  };
  std::map<std::array<float, 3>, std::vector<Vec3>> areas_at;
  for (const Vec3i& face : mesh.faces) {
    for (const int v : face) areas_at[place(v)].push_back(mesh.area_vector(face));
  }
  std::vector<Eigen::Matrix3f> normals(mesh.faces.size(), Eigen::Matrix3f::Zero());
  parallel_for(std::ssize(normals), [&](std::int64_t f) {
    const Vec3 own = mesh.area_vector(mesh.faces[f]).normalized();
    for (int i = 0; i < 3; ++i) {
      for (const Vec3& area : areas_at.at(place(mesh.faces[f][i]))) {
        if (area.dot(own) > std::cos(kPi / 6) * area.norm()) normals[f].col(i) += area;
      }
      normals[f].col(i).normalize();
    }
  });
  return normals;
}

/// Grows a mask as a hand would, by an amount that wanders along the outline.
Image<std::uint8_t> loosened(const Image<std::uint8_t>& mask, float loose_px, const NoiseField& noise) {
  Image<std::uint8_t> loose = mask;
  for (int y = 1; y + 1 < mask.height; ++y) {
    for (int x = 1; x + 1 < mask.width; ++x) {
      if (mask(x, y) == 0 || (mask(x - 1, y) & mask(x + 1, y) & mask(x, y - 1) & mask(x, y + 1)) != 0) continue;
      const float radius = 0.5f + loose_px * clamp(1 + 0.3f * noise(Vec3(float(x), float(y), 0) / 30), 0, 2);
      for (int j = -int(radius); j <= int(radius); ++j) {
        for (int i = -int(radius); i <= int(radius); ++i) {
          if (float(i * i + j * j) <= square(radius) && mask.contains(x + i, y + j)) loose(x + i, y + j) = 255;
        }
      }
    }
  }
  return loose;
}

}  // namespace

MirrorStudio::MirrorStudio(Mesh mesh, Image<Vec3> panorama, const MirrorStudioOptions& options)
    : mesh_(std::move(mesh)),
      panorama_(std::move(panorama)),
      options_(options),
      rays_(mesh_),
      corner_normals_(corner_normals(mesh_)),
      middle_m_(bounds(mesh_).center()) {
  for (const Vec3& vertex : mesh_.vertices) radius_m_ = std::max(radius_m_, (vertex - middle_m_).norm());
  if (!(radius_m_ > 0)) throw Error("the mesh has no size; expected an object to photograph");
  if (const float least_m = 1.2f * kCameraRadii * radius_m_; options.walls_m && !(*options.walls_m > least_m)) {
    throw Error("walls {:g} m away leave no room for the cameras; expected more than {:.3g} m", *options.walls_m,
                least_m);
  }
  std::vector<float> brightness(panorama_.pixels.size());
  std::ranges::transform(panorama_.pixels, brightness.begin(), [](const Vec3& light) { return light.mean(); });
  mid_light_ = quantile(brightness, 0.6f) + 1e-9f;
  if (options.phone) panorama_from_world_ = Random(options.seed).turn(2).toRotationMatrix();
}

Vec3 MirrorStudio::surroundings(const Vec3& origin, const Vec3& direction) const {
  Vec3 aim = panorama_from_world_ * direction;
  if (options_.walls_m) {
    const Vec3 from = panorama_from_world_ * (origin - middle_m_);
    aim = from + aim * ((*options_.walls_m - (from.array() * aim.array().sign())) / aim.array().abs()).minCoeff();
  }
  return look_up_panorama(panorama_, aim);
}

Vec3 MirrorStudio::light_along(Vec3 origin, Vec3 direction, int& bounces) const {
  constexpr int kMostBounces = 8;
  Vec3 passed = Vec3::Ones();
  for (bounces = 0; bounces < kMostBounces; ++bounces) {
    const auto hit = rays_.cast(origin, direction);
    if (!hit) return passed.cwiseProduct(surroundings(origin, direction));
    const Vec3 smooth = (corner_normals_[hit->face] * hit->weights).normalized();
    Vec3 flat = mesh_.area_vector(mesh_.faces[hit->face]).normalized();
    if (flat.dot(direction) > 0) flat = -flat;
    passed.array() *= options_.tint.array();
    if (options_.matte) {
      bounces = 1;
      return passed * mid_light_ * (1 + 0.6f * smooth.z());
    }
    origin += hit->distance * direction + 1e-4f * radius_m_ * flat;
    const Vec3 reflected = direction - 2 * direction.dot(smooth) * smooth;
    direction = reflected.dot(flat) > 0 ? reflected : direction - 2 * direction.dot(flat) * flat;
  }
  return Vec3::Zero();
}

MirrorStudio::Shot MirrorStudio::render(const Viewpoint& viewpoint, float exposure) const {
  const Lens& lens = viewpoint.lens;
  Shot shot{{}, {Image<Vec3>(lens.width, lens.height, Vec3::Zero())}, Image<std::uint8_t>(lens.width, lens.height)};
  const auto trace = [&](float x, float y, int& bounces) {
    return light_along(viewpoint.center_m, viewpoint.ray(x, y).normalized(), bounces);
  };
  Image<int> bounces(lens.width, lens.height);
  parallel_for(lens.height, [&](std::int64_t row) {
    for (int x = 0, y = int(row); x < lens.width; ++x)
      shot.image.color(x, y) = trace(float(x), float(y), bounces(x, y));
  });
  parallel_for(lens.height, [&](std::int64_t row) {
    for (int x = 0, y = int(row); x < lens.width; ++x) {
      bool near_object = false;
      for (int i = 0; i < 9; ++i)
        near_object |= bounces.contains(x + i % 3 - 1, y + i / 3 - 1) && bounces(x + i % 3 - 1, y + i / 3 - 1) > 0;
      Vec3& light = shot.image.color(x, y);
      // Eight more rays, on a turned grid that reaches a little into the pixels around, as a lens blurs.
      for (int i = 0, ignored = 0; near_object && i < 9; ++i) {
        const Vec2 offset = Eigen::Rotation2Df(0.32f) * (0.45f * Eigen::Vector2i(i % 3 - 1, i / 3 - 1).cast<float>());
        if (i != 4) light += trace(float(x) + offset.x(), float(y) + offset.y(), ignored);
      }
      light *= near_object ? exposure / 9 : exposure;
      shot.mask(x, y) = bounces(x, y) > 0 ? 255 : 0;
    }
  });
  return shot;
}

MirrorStudio::Shot MirrorStudio::shoot(int number) const {
  Random random(options_.seed, 2 + number);
  const auto width = float(options_.width_px);
  Lens lens{options_.width_px, options_.width_px * 3 / 4, 1.15f * width, 1.15f * width, 0.503f * width, 0.371f * width};
  if (options_.phone) lens.distortion = {-0.12f, 0.05f, 0.0007f, -0.0004f};

  const float z = 1 - (2 * float(number) + 1) / float(options_.photos),
              turn = float(number) * kPi * (3 - std::sqrt(5.0f));
  const Vec3 outward =
      Vec3(std::sqrt(1 - z * z) * std::cos(turn), std::sqrt(1 - z * z) * std::sin(turn), z) + random.normal3(0.08f);
  const float distance_m = kCameraRadii * radius_m_ * random.uniform(0.93f, 1.1f);
  const Vec3 target_m = middle_m_ + random.normal3(0.03f * radius_m_);
  Pose pose = look_at(middle_m_ + distance_m * outward.normalized(), target_m, Vec3::UnitZ() + random.normal3(0.1f));

  Shot shot = render({lens, pose}, options_.phone ? random.log_uniform(0.2f, 0.4f) / mid_light_ : 1);
  if (options_.phone) {
    shot.image.white = 1;
    for (Vec3& light : shot.image.color.pixels) light = light.cwiseMin(1);
  }
  if (options_.loose_px > 0) shot.mask = loosened(shot.mask, options_.loose_px, NoiseField(random));
  const float error_rad = options_.pose_error_deg * kPi / 180;
  pose.rotate(Eigen::AngleAxisf(error_rad, random.direction()));
  pose.pretranslate(error_rad * distance_m * random.direction());
  shot.camera = {photo_name(number, options_.phone), lens, pose.cast<double>()};
  return shot;
}

void MirrorStudio::write(const Path& folder, const Progress& progress) const {
  const Path capture = folder / "capture";
  clear_earlier_capture(folder);
  write_file(folder / kMarkFile, fmt::format("{}{}\n", kMarkOpening, options_.photos));
  write_ply(folder / "truth.ply", mesh_);
  write_image(capture / "panorama.hdr", panorama_);
  std::vector<PosedCamera> cameras;
  for (int number = 0; number < options_.photos; ++number) {
    const Shot shot = shoot(number);
    const Image<Vec3>& color = shot.image.color;
    if (options_.phone) {
      Image<Rgb> coded(color.width, color.height);
      std::ranges::transform(color.pixels, coded.pixels.begin(), srgb_from_linear);
      write_image(capture / "images" / shot.camera.name, coded);
    } else {
      write_image(capture / "images" / shot.camera.name, color);
    }
    write_image(capture / "masks" / (shot.camera.name + ".png"), shot.mask);
    cameras.push_back(shot.camera);
    if (progress) progress(number + 1, options_.photos);
  }
  write_colmap(capture / "sparse", cameras);
}

}  // namespace vrecon
