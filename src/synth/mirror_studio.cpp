#include "synth/mirror_studio.hpp"

#include <map>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/ply_file.hpp>

#include "core/srgb.hpp"
#include "core/statistics.hpp"
#include "geometry/fibonacci.hpp"
#include "io/photos/photo_poses.hpp"
#include "synth/noise_field.hpp"

namespace vrecon {
namespace {

// The cameras stand about this many of the object's radii from its middle.
constexpr float kCameraRadii = 3.6f;

// Streams 0 and 1 of the seed turn and paint the panorama, and those from 2 on belong to the photos.
constexpr std::uint32_t kFirstPhotoStream = 2;
constexpr std::uint32_t kTableStream = 1U << 16U;
constexpr std::uint32_t kStainStream = kTableStream + 1;

NoiseField make_stains(std::uint32_t seed) {
  Random random(seed, kStainStream);
  return NoiseField(random);
}

/// Returns the linear value that sRGB would store as a phone's tone curve stores this one. The curve is a blend of
/// sRGB's with the smoothstep of it, which darkens shadows and compresses highlights.
float with_contrast(float light, float contrast) {
  const float stored = encode_srgb(light);
  return linear_from_srgb(std::lerp(stored, stored * stored * (3 - 2 * stored), contrast));
}

// This file marks a folder as simulated, and so as safe to overwrite. It holds the opening and the number of photos.
constexpr std::string_view kStudioMarkFile = "simulated.txt";
constexpr std::string_view kMarkOpening = "Simulated photos of a mirror object: ";

std::string photo_name(int number, bool phone) { return fmt::format("{:02}.{}", number, phone ? "jpg" : "exr"); }

/// Removes the photos of an earlier simulation, and refuses to write over anything else.
void clear_earlier_capture(const Path& folder) {
  if (!file_starts_with(folder / kStudioMarkFile, kMarkOpening)) {
    for (const Path& path : {folder / "capture", folder / "truth.ply", folder / kStudioMarkFile}) {
      if (exists(path))
        throw Error("{} is not from a simulated mirror, and would be overwritten; choose another output folder",
                    path.string());
    }
    return;
  }
  const int photos = std::stoi(read_file(folder / kStudioMarkFile).substr(kMarkOpening.size()));
  for (int number = 0; number < photos; ++number) {
    for (const bool phone : {false, true}) {
      remove(folder / "capture" / "images" / photo_name(number, phone));
      remove(folder / "capture" / "masks" / (photo_name(number, phone) + ".png"));
    }
  }
}

/// Returns the shading normals at each face's corners: the mean, by area, of the faces that meet there at less than the
/// crease angle. Faces meet by position, since in many files they share no vertices.
std::vector<Eigen::Matrix3f> corner_normals(const Mesh& mesh) {
  constexpr float kCreaseRad = kPi / 6;
  const auto position = [&](int v) {
    return std::array{mesh.vertices[v].x(), mesh.vertices[v].y(), mesh.vertices[v].z()};
  };
  std::map<std::array<float, 3>, std::vector<Vec3>> areas_at;
  for (const Vec3i& face : mesh.faces) {
    for (const int v : face) areas_at[position(v)].push_back(mesh.area_vector(face));
  }
  std::vector<Eigen::Matrix3f> normals(mesh.faces.size(), Eigen::Matrix3f::Zero());
  parallel_for(std::ssize(normals), [&](std::int64_t f) {
    const Vec3 own = mesh.area_vector(mesh.faces[f]).normalized();
    for (int i = 0; i < 3; ++i) {
      for (const Vec3& area : areas_at.at(position(mesh.faces[f][i]))) {
        if (area.dot(own) > std::cos(kCreaseRad) * area.norm()) normals[f].col(i) += area;
      }
      normals[f].col(i).normalize();
    }
  });
  return normals;
}

void fill_disc(Image<std::uint8_t>& mask, int x, int y, float radius_px, std::uint8_t value) {
  for (int dy = -int(radius_px); dy <= int(radius_px); ++dy) {
    for (int dx = -int(radius_px); dx <= int(radius_px); ++dx) {
      if (float(dx * dx + dy * dy) <= square(radius_px) && mask.contains(x + dx, y + dy)) mask(x + dx, y + dy) = value;
    }
  }
}

/// Grows a mask as if it were drawn by hand, by an amount that wanders around `loose_px` along the outline. A negative
/// amount shrinks it.
Image<std::uint8_t> loosened(const Image<std::uint8_t>& mask, float loose_px, const NoiseField& noise) {
  constexpr float kWanderShare = 0.3f, kWanderLengthPx = 30;
  const std::uint8_t growing = loose_px > 0 ? 255 : 0;
  Image<std::uint8_t> loose = mask;
  for (int y = 1; y + 1 < mask.height; ++y) {
    for (int x = 1; x + 1 < mask.width; ++x) {
      const std::array neighbours = {mask(x - 1, y), mask(x + 1, y), mask(x, y - 1), mask(x, y + 1)};
      if (mask(x, y) != growing || std::ranges::count(neighbours, growing) == 4) continue;
      const float wander = clamp(1 + kWanderShare * noise(Vec3(float(x), float(y), 0) / kWanderLengthPx), 0, 2);
      fill_disc(loose, x, y, 0.5f + std::abs(loose_px) * wander, growing);
    }
  }
  return loose;
}

/// Tells whether a pixel, or one of the eight around it, shows the object.
bool is_near_object(const Image<std::uint8_t>& mask, int x, int y) {
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      if (mask.contains(x + dx, y + dy) && mask(x + dx, y + dy) != 0) return true;
    }
  }
  return false;
}

/// Returns where the eight extra rays of a pixel go, relative to its centre. They lie on a turned grid that reaches a
/// little into the pixels around, as a lens blurs.
std::vector<Vec2> supersampling_offsets_px() {
  constexpr float kSpacingPx = 0.45f, kTurnRad = 0.32f;
  std::vector<Vec2> offsets_px;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      if (dx == 0 && dy == 0) continue;
      offsets_px.emplace_back(Eigen::Rotation2Df(kTurnRad) * (kSpacingPx * Vec2(float(dx), float(dy))));
    }
  }
  return offsets_px;
}

/// Returns a 4:3 lens that sees 47 degrees across. Its principal point is a little off centre, as a real one is.
Lens make_lens(const MirrorStudioOptions& options) {
  const auto width = float(options.width_px);
  const float focal_px = 1.15f * width;
  Lens lens{.width = options.width_px,
            .height = options.width_px * 3 / 4,
            .fx = focal_px,
            .fy = focal_px,
            .cx = 0.503f * width,
            .cy = 0.371f * width};
  if (options.phone) lens.distortion = {.k1 = -0.12f, .k2 = 0.05f, .p1 = 0.0007f, .p2 = -0.0004f};
  return lens;
}

}  // namespace

MirrorStudio::MirrorStudio(Mesh mesh, Image<Vec3> panorama, const MirrorStudioOptions& options)
    : mesh_(std::move(mesh)),
      panorama_(std::move(panorama)),
      options_(options),
      rays_(mesh_),
      corner_normals_(corner_normals(mesh_)),
      middle_m_(bounds(mesh_).center()),
      stains_(make_stains(options.seed)) {
  for (const Vec3& vertex : mesh_.vertices) radius_m_ = std::max(radius_m_, (vertex - middle_m_).norm());
  if (!(radius_m_ > 0)) throw Error("the mesh has no size; expected an object to photograph");
  if (const float least_m = 1.2f * kCameraRadii * radius_m_; options.walls_m && !(*options.walls_m > least_m)) {
    throw Error("walls {:g} m away leave no room for the cameras; expected more than {:.3g} m", *options.walls_m,
                least_m);
  }
  std::vector<float> brightness(panorama_.pixels.size());
  std::ranges::transform(panorama_.pixels, brightness.begin(), [](const Vec3& light) { return light.mean(); });
  typical_light_ = quantile(brightness, 0.6f) + 1e-9f;  // Above 0, since it is divided by.
  if (options.phone) panorama_from_world_ = Random(options.seed).turn(2).toRotationMatrix();
  if (options.table) {
    Random random(options.seed, kTableStream);
    table_.emplace(bounds(mesh_), random);
  }
}

Vec3 MirrorStudio::surroundings(const Vec3& origin_m, const Vec3& direction,
                                const Eigen::Matrix3f& panorama_from_world) const {
  const Vec3 ray = panorama_from_world * direction;
  if (!options_.walls_m) return look_up_panorama(panorama_, ray);

  // The panorama is what the middle of the room sees, so the ray is followed to the first wall that it meets.
  const Vec3 start_m = panorama_from_world * (origin_m - middle_m_);
  const Eigen::Array3f to_walls_m = (*options_.walls_m - (start_m.array() * ray.array().sign())) / ray.array().abs();
  return look_up_panorama(panorama_, start_m + ray * to_walls_m.minCoeff());
}

Vec3 MirrorStudio::reflectance(const Vec3& point_m, float cosine) const {
  constexpr float kStainRadii = 0.5f;  // Stains are about this many of the object's radii across.
  const Vec3 stain_tint(0.6f, 0.3f, 0.15f);
  Vec3 tint = options_.tint;
  if (options_.stained && stains_(point_m / (kStainRadii * radius_m_)) > 0) tint.array() *= stain_tint.array();
  // Schlick's approximation.
  return options_.fresnel ? tint + (Vec3::Ones() - tint) * std::pow(1 - cosine, 5.0f) : tint;
}

MirrorStudio::TracedRay MirrorStudio::trace(Vec3 origin_m, Vec3 direction, const Vec2& facet,
                                            const Eigen::Matrix3f& panorama_from_world) const {
  constexpr int kMaxBounces = 8;         // A ray that has not left the object by then is black.
  constexpr float kLiftRadii = 1e-4f;    // A reflected ray starts this far off the surface, so as not to hit it again.
  constexpr float kMatteShading = 0.6f;  // Paint is brighter by this share on top, and darker by it below.

  Vec3 throughput = Vec3::Ones();
  for (int bounces = 0; bounces < kMaxBounces; ++bounces) {
    const auto hit = rays_.cast(origin_m, direction);
    if (!hit) {
      // The object stands on the table, so a ray that meets both meets the object first.
      const std::optional<float> to_table_m = table_ ? table_->distance_along(origin_m, direction) : std::nullopt;
      const Vec3 light = to_table_m ? Vec3(typical_light_ * table_->albedo(origin_m + *to_table_m * direction))
                                    : surroundings(origin_m, direction, panorama_from_world);
      return {.light = throughput.cwiseProduct(light), .bounces = bounces};
    }
    Vec3 shading_normal = (corner_normals_[hit->face] * hit->weights).normalized();
    const Vec3 tangent = shading_normal.unitOrthogonal();
    shading_normal += options_.roughness_rad * (facet.x() * tangent + facet.y() * shading_normal.cross(tangent));
    shading_normal.normalize();
    Vec3 face_normal = mesh_.area_vector(mesh_.faces[hit->face]).normalized();
    if (face_normal.dot(direction) > 0) face_normal = -face_normal;
    throughput.array() *= reflectance(origin_m + hit->distance * direction, -face_normal.dot(direction)).array();
    if (options_.matte) {
      return {.light = throughput * typical_light_ * (1 + kMatteShading * shading_normal.z()), .bounces = 1};
    }
    origin_m += hit->distance * direction + kLiftRadii * radius_m_ * face_normal;
    // At a grazing angle the shading normal can send a ray into the surface. The face's own normal is used then.
    const Vec3 reflected = direction - 2 * direction.dot(shading_normal) * shading_normal;
    direction = reflected.dot(face_normal) > 0 ? reflected : direction - 2 * direction.dot(face_normal) * face_normal;
  }
  return {.light = Vec3::Zero(), .bounces = kMaxBounces};
}

MirrorStudio::Shot MirrorStudio::render(const Viewpoint& viewpoint, float exposure) const {
  const Lens& lens = viewpoint.lens;
  Shot shot{.image = {.color = Image<Vec3>(lens.width, lens.height, Vec3::Zero())},
            .mask = Image<std::uint8_t>(lens.width, lens.height)};
  // On a turntable, the surroundings turn about the object as the camera does.
  const Vec3 outward = viewpoint.center_m - middle_m_;
  const float turn_rad = options_.turntable ? -std::atan2(outward.y(), outward.x()) : 0;
  const Eigen::Matrix3f panorama_from_world = panorama_from_world_ * Eigen::AngleAxisf(turn_rad, Vec3::UnitZ());

  // The rays of a pixel also share out the facets. Their offsets are scaled to a standard deviation of 1.
  const auto trace_pixel = [&](int x, int y, const Vec2& offset_px) {
    constexpr float kFacetPerPx = 2.72f;
    const Vec3 ray = viewpoint.ray(float(x) + offset_px.x(), float(y) + offset_px.y()).normalized();
    return trace(viewpoint.center_m, ray, kFacetPerPx * offset_px.reverse(), panorama_from_world);
  };

  // One ray through the centre of each pixel gives the mask.
  parallel_for(lens.height, [&](std::int64_t row) {
    const int y = int(row);
    for (int x = 0; x < lens.width; ++x) {
      const TracedRay ray = trace_pixel(x, y, Vec2::Zero());
      shot.image.color(x, y) = ray.light;
      shot.mask(x, y) = ray.bounces > 0 ? 255 : 0;
    }
  });

  // Only the pixels on and beside the object are supersampled.
  const std::vector<Vec2> offsets_px = supersampling_offsets_px();
  parallel_for(lens.height, [&](std::int64_t row) {
    const int y = int(row);
    for (int x = 0; x < lens.width; ++x) {
      Vec3& light = shot.image.color(x, y);
      if (!is_near_object(shot.mask, x, y)) {
        light *= exposure;
        continue;
      }
      for (const Vec2& offset : offsets_px) light += trace_pixel(x, y, offset).light;
      light *= exposure / float(1 + offsets_px.size());
    }
  });
  return shot;
}

Pose MirrorStudio::place_camera(int number, Random& random) const {
  // The sines of the lowest and highest elevations from which an object on a table is seen.
  constexpr float kLowestOverTable = 0.2f, kHighestOverTable = 0.92f;
  const bool of_room = number >= options_.photos;
  Vec3 outward = of_room          ? fibonacci_direction(number - options_.photos, options_.room_photos, 0, 1)
                 : options_.table ? fibonacci_direction(number, options_.photos, kLowestOverTable, kHighestOverTable)
                                  : fibonacci_direction(number, options_.photos);

  // The camera is held by hand: its place, its aim and its roll are all a little off.
  outward += random.normal3(0.08f);
  const float distance_m = kCameraRadii * radius_m_ * random.uniform(0.93f, 1.1f);
  const Vec3 eye_m = middle_m_ + distance_m * outward.normalized();
  const Vec3 target_m = middle_m_ + random.normal3(0.03f * radius_m_);
  const Vec3 up = Vec3::UnitZ() + random.normal3(0.1f);
  return look_at(eye_m, of_room ? 2 * eye_m - target_m : target_m, up);
}

MirrorStudio::Shot MirrorStudio::shoot(int number) const {
  Random random(options_.seed, kFirstPhotoStream + number);
  const Lens lens = make_lens(options_);
  Pose world_from_camera = place_camera(number, random);
  const float distance_m = (world_from_camera.translation() - middle_m_).norm();

  const float exposure = options_.phone ? random.log_uniform(0.2f, 0.4f) / typical_light_ : 1;
  Shot shot = render({lens, world_from_camera}, exposure);
  if (options_.phone) {
    shot.image.white = 1;
    for (Vec3& light : shot.image.color.pixels) light = light.cwiseMin(1);
    if (options_.contrast > 0) {
      for (Vec3& light : shot.image.color.pixels) {
        light = light.unaryExpr([&](float value) { return with_contrast(value, options_.contrast); });
      }
    }
  }
  if (options_.loose_px != 0) shot.mask = loosened(shot.mask, options_.loose_px, NoiseField(random));

  const float error_rad = options_.pose_error_deg * kPi / 180;
  world_from_camera.rotate(Eigen::AngleAxisf(error_rad, random.direction()));
  world_from_camera.pretranslate(error_rad * distance_m * random.direction());
  shot.camera = {
      .name = photo_name(number, options_.phone), .lens = lens, .world_from_camera = world_from_camera.cast<double>()};
  return shot;
}

void MirrorStudio::write(const Path& folder, const Progress& progress) const {
  const Path capture = folder / "capture";
  clear_earlier_capture(folder);
  const int count = options_.photos + options_.room_photos;
  write_file(folder / kStudioMarkFile, fmt::format("{}{}\n", kMarkOpening, count));
  write_ply(folder / "truth.ply", mesh_);
  write_image(capture / "panorama.hdr", panorama_);
  std::vector<PosedCamera> cameras;
  for (int number = 0; number < count; ++number) {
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
    if (progress) progress(number + 1, count);
  }
  write_colmap(capture / "sparse", cameras);
}

}  // namespace vrecon
