
#include "rays/ray_scene.hpp"
#include "samples/room_views.hpp"
#include "synth/bake.hpp"
#include "synth/noise_field.hpp"
#include "synth/random_room.hpp"
#include "synth/workbench.hpp"

namespace vrecon {
namespace {

// Dressing a person takes longer than rendering a room, so the rooms of one file share a few people.
constexpr int kPeoplePerFile = 20, kViewsPerRoom = 4, kViewsPerFile = 400;

/// What a depth camera gets wrong, as far as that shows in one pixel in five. The SensorModel has the finer errors.
struct CoarseSensor {
  bool triangulates = false;              ///< Stereo or structured light, and not time of flight.
  float noise_m = 0;                      ///< At 1 m. It grows with the square of depth.
  float ripple_m = 0, ripple_px = 1;      ///< The smooth waves of stereo matching, which also grow with it.
  float step_m = 0;                       ///< The steps between whole disparities, which also grow with it.
  float ragged_px = 0;                    ///< Outlines wander by this much.
  float edge_px = 0, edge_loss_rate = 0;  ///< Pixels this near to an outline are lost, or land between its sides.
  float least_signal = 0, patch_loss = 0;
  float ghost_rate = 0;  ///< The share of weak returns that land at a wrong depth, as they do on shiny things.
  float nearest_m = 0, farthest_m = 0;
  Vec3 projector_m = Vec3::Zero();  ///< Relative to the camera. What the projector cannot see gives no depth.
  Vec2 half_field = Vec2::Zero();
  float field_radius = 0;

  explicit CoarseSensor(Random& random)
      : triangulates(random.chance(0.45f)),
        noise_m(random.log_uniform(0.0002f, 0.0015f)),
        edge_px(random.uniform(0.1f, 0.7f)),
        edge_loss_rate(random.uniform(0.1f, 1)),
        least_signal(random.log_uniform(0.0002f, 0.012f)),
        patch_loss(random.chance(0.3f) ? random.uniform() : 0),
        ghost_rate(random.chance(0.3f) ? random.log_uniform(0.005f, 0.3f) : 0),
        nearest_m(random.uniform(0.2f, 0.6f)),
        farthest_m(random.log_uniform(4, 14)),
        half_field{random.uniform(0.5f, 1), random.uniform(0.4f, 0.9f)},
        field_radius(random.uniform(0.62f, 1.5f)) {
    if (!triangulates) return;
    ragged_px = random.uniform(0, 0.45f);
    projector_m.x() = random.uniform(0.03f, 0.09f);
    least_signal /= 3;
    if (random.chance(0.5f)) {
      step_m = random.uniform(0.001f, 0.005f);
    } else {
      ripple_m = random.log_uniform(0.0007f, 0.006f);
      ripple_px = random.uniform(1.5f, 6);
    }
  }

  float distort(float z, float ripple, Random& random) const {
    z += square(z) * (noise_m * random.normal() + ripple_m * ripple);
    return step_m > 0 ? 1 / (step_m * std::max(std::round(1 / (step_m * z)), 1.0f)) : z;
  }
};

/// Returns a camera in the room that mostly looks at a person, and otherwise at a piece of furniture.
Pose place_camera(const RandomRoom& room, const RayScene& scene, Random& random) {
  constexpr int kAttempts = 40;
  constexpr float kWallClearanceM = 0.1f;
  const bool at_person = !room.people_m.empty() && random.chance(0.72f);
  const std::vector<Box>& targets_m = at_person ? room.people_m : room.furniture_m;
  const Box target_m = targets_m.empty() ? room.space_m : random.pick(targets_m);
  Vec3 eye_m = room.space_m.center(), aim_m = eye_m + Vec3::UnitZ();
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const float distance_m = random.chance(at_person ? 0.6f : 0.3f) ? random.uniform(1.4f, 3.2f)
                                                                    : random.log_uniform(at_person ? 0.6f : 0.35f, 7);
    Vec3 place_m = target_m.center() + random_heading(random) * Vec3(distance_m, 0, 0);
    place_m.y() = random.chance(0.6f) ? random.uniform(0.8f, 1.7f) : random.uniform(0.1f, 2.6f);
    const bool looks_down = !at_person && random.chance(0.25f);
    if (looks_down) place_m.y() = target_m.max().y() + random.uniform(0, 0.6f);
    const Vec3 inside_m = room.space_m.max().array() - kWallClearanceM;
    if ((place_m.cwiseAbs().array() > inside_m.array()).any()) continue;
    eye_m = place_m;
    aim_m = target_m.center() + distance_m * Vec3{random.normal(0.2f), random.normal(0.13f), random.normal(0.2f)};
    const std::optional<RayScene::Hit> hit = scene.cast(eye_m, (aim_m - eye_m).normalized());
    if (!hit || hit->distance > 0.5f * distance_m) break;
  }
  return look_at(eye_m, aim_m, Vec3::UnitY() + random.normal3(0.06f));
}

class RoomRenderer {
 public:
  explicit RoomRenderer(const RandomRoom& room) : room_(room), mesh_(whole_mesh(room)), scene_(mesh_) {}

  RoomView render(Random& random) const {
    constexpr float kUpErrorRad = 0.1f;
    const Pose pose = place_camera(room_, scene_, random);
    const CoarseSensor sensor(random);
    const NoiseField waves(random);
    const bool is_cut_out = random.chance(0.05f);  // Some programs remove the background before they save depth.
    RoomView view{.depth_mm = {kRoomViewSidePx, kRoomViewSidePx},
                  .is_subject = {kRoomViewSidePx, kRoomViewSidePx},
                  .center_px = Vec2{random.normal(10), random.normal(8)}.array() + 0.5f * kRoomViewSidePx,
                  .up = random.turn(kUpErrorRad) * (pose.linear().transpose() * Vec3::UnitY())};
    for (int y = 0; y < kRoomViewSidePx; ++y) {
      for (int x = 0; x < kRoomViewSidePx; ++x) {
        const Vec2 pixel = Vec2(float(x), float(y)) - view.center_px;
        const Measurement found = measure(pixel, pose, sensor, waves, random);
        view.is_subject(x, y) = std::int8_t(found.is_subject);
        if (found.is_subject || !is_cut_out) view.depth_mm(x, y) = std::uint16_t(1000 * found.depth_m);
      }
    }
    return view;
  }

 private:
  struct Measurement {
    float depth_m = 0;
    bool is_subject = false;
  };

  static Mesh whole_mesh(const RandomRoom& room) {
    Mesh mesh = room.people;
    append(mesh, room.surroundings);
    return mesh;
  }

  Measurement measure(const Vec2& pixel, const Pose& pose, const CoarseSensor& sensor, const NoiseField& waves,
                      Random& random) const {
    constexpr float kEdgeShare = 0.04f;  // A neighbour whose depth differs by this share lies across an outline.
    const Vec2 slope = pixel / kLevelFocalPx;
    if ((slope.cwiseAbs().array() > sensor.half_field.array()).any() || slope.norm() > sensor.field_radius) return {};
    const auto ray_near = [&](float reach_px) -> Vec3 {
      const Vec2 aside_px = reach_px * Vec2{random.uniform(-1, 1), random.uniform(-1, 1)};
      return pose.linear() * (slope + aside_px / kLevelFocalPx).homogeneous();
    };
    const Vec3 ray = ray_near(sensor.ragged_px);
    const std::optional<RayScene::Hit> hit = scene_.cast(pose.translation(), ray);
    if (!hit) return {};
    float z = hit->distance;
    const Vec3 point_m = pose.translation() + z * ray;
    if (z < sensor.nearest_m || z > sensor.farthest_m) return {};

    const Vec3i& face = mesh_.faces[hit->face];
    const float cosine = std::abs(mesh_.area_vector(face).normalized().dot(ray.normalized()));
    const float signal = to_vec(mesh_.colors[face[0]]).mean() / 255 * cosine / square(z);
    if (signal * random.uniform(0.6f, 1.4f) < sensor.least_signal) {
      const bool is_ghost = waves(point_m / 0.3f) > 0.5f && random.chance(sensor.ghost_rate);
      return {is_ghost ? z * random.uniform(0.85f, 1.3f) : 0, false};
    }
    if (sensor.patch_loss > 0 && waves(point_m / 0.15f) > 2.4f - 1.3f * sensor.patch_loss) return {};
    if (sensor.triangulates) {
      const Vec3 projector_m = pose * sensor.projector_m;
      const std::optional<RayScene::Hit> lit = scene_.cast(projector_m, point_m - projector_m);
      if (lit && lit->distance < 1 - kEdgeShare) return {};
    }
    const std::optional<RayScene::Hit> beside = scene_.cast(pose.translation(), ray_near(sensor.edge_px));
    if (beside && std::abs(beside->distance - z) > kEdgeShare * z) {
      if (random.chance(sensor.edge_loss_rate)) return {};
      if (sensor.step_m == 0) z += 0.5f * square(random.uniform()) * (beside->distance - z);
    }
    z = sensor.distort(z, waves((pixel / sensor.ripple_px).homogeneous()), random);
    return {clamp(z, 0, 2 * sensor.farthest_m), hit->face < std::ssize(room_.people.faces)};
  }

  const RandomRoom& room_;
  Mesh mesh_;
  RayScene scene_;
};

std::vector<RoomView> render_rooms(const Cast& cast, Split split, int count, Random& random) {
  std::vector<PosedPerson> people(std::min(kPeoplePerFile, count));
  for (PosedPerson& person : people) person = pose_person(cast, split, random);
  std::vector<RoomView> views;
  while (std::ssize(views) < count) {
    const RandomRoom room = make_random_room(people, random);
    const RoomRenderer renderer(room);
    for (int i = 0; i < kViewsPerRoom; ++i) views.push_back(renderer.render(random));
  }
  return views;
}

}  // namespace

void bake_room_views(const Cast& cast, int count, std::uint32_t seed, const Path& folder, const Progress& progress) {
  const auto write = [&](const Path& path, Split split, Random& random) {
    write_room_views(path, render_rooms(cast, split, std::min(count, kViewsPerFile), random));
  };
  const int files = (count + kViewsPerFile - 1) / kViewsPerFile;
  bake_files(files, kRoomViewsPrefix, seed, /*first_stream=*/0, folder, progress, write);
}

}  // namespace vrecon
