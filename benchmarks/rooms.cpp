// rooms_benchmark ASSETS COUNT [PICTURES [WEIGHTS]]: how well people are found in freshly simulated, furnished rooms.
// Nobody moves in these, which is the hard case, and the figures are of the split that PersonNet was not trained on.
#include <fmt/format.h>

#include <vrecon/core/parallel.hpp>
#include <vrecon/io/images.hpp>

#include "core/statistics.hpp"
#include "segmentation/masks.hpp"
#include "segmentation/subject_segmenter.hpp"
#include "synth/camera_ring.hpp"
#include "synth/random_room.hpp"
#include "synth/sensor_model.hpp"

namespace {

using namespace vrecon;

struct Scene {
  RandomRoom room;
  Rig rig;
};

/// Returns a room with one to three cameras around its first person, none of them in a wall, a person or the furniture.
Scene make_scene(std::span<const PosedPerson> people, int cameras, Random& random) {
  for (;;) {
    Scene scene{make_random_room(people, random)};
    if (scene.room.people_m.empty()) continue;
    Vec3 center_m = scene.room.people_m[0].center() + random.normal3(0.3f);
    center_m.y() = 0.95f;
    scene.rig = make_ring(center_m, {.cameras = cameras, .irregularity = 0.7f}, random);
    const auto is_free = [&](const Camera& camera) {
      const Vec3 place_m = camera.world_from_depth.translation();
      const auto is_near = [&](const Box& box_m) { return box_m.exteriorDistance(place_m) < 0.3f; };
      return scene.room.space_m.contains(place_m) && std::ranges::none_of(scene.room.people_m, is_near) &&
             std::ranges::none_of(scene.room.furniture_m, is_near);
    };
    if (std::ranges::all_of(scene.rig.cameras, is_free)) return scene;
  }
}

/// Areas in the images, weighted by the square of depth.
struct Areas {
  double people = 0, lost = 0, kept = 0, stray = 0;
};

/// `people` is the view with nothing but the people in it.
void add_areas(const View& found, const View& people, const Camera& camera, const Scene& scene, Areas& areas) {
  constexpr float kSoleM = 0.03f;
  constexpr int kSameMm = 40;
  const CaptureVolume volume(scene.rig, Vec3::UnitY(), std::nullopt);
  const Viewpoint viewpoint = camera.depth_viewpoint();
  for (int y = 0; y < found.depth.height; y += 2) {
    for (int x = 0; x < found.depth.width; x += 2) {
      const float z = camera.depth_unit_m * float(found.depth(x, y));
      const Vec3 point_m = viewpoint.unproject(float(x), float(y), z);
      const bool is_person = std::abs(found.depth(x, y) - people.depth(x, y)) < kSameMm,
                 is_kept = found.mask(x, y) != 0;
      if (z == 0 || (is_person && (point_m.y() < kSoleM || !volume.contains(point_m)))) continue;
      areas.people += is_person ? z * z : 0;
      areas.lost += is_person && !is_kept ? z * z : 0;
      areas.kept += is_kept ? z * z : 0;
      areas.stray += is_kept && !is_person ? z * z : 0;
    }
  }
}

Areas judge(const Scene& scene, const SubjectOptions& options, const std::optional<Path>& picture, Random& random) {
  Mesh whole = scene.room.people;
  append(whole, scene.room.surroundings);
  const RayScene whole_scene(whole), people_scene(scene.room.people);
  const SensorModel sensor = random.chance(0.25f) ? SensorModel::stereo_camera() : SensorModel::random(random);
  FrameSet frame;
  for (const Camera& camera : scene.rig.cameras)
    frame.views.push_back({record(whole, whole_scene, camera, sensor, 1, random).depth});
  const FrameSet found = SubjectSegmenter(scene.rig, {&frame, 1}, options).find_subjects(frame).frame;
  if (picture) write_image(*picture, draw_subjects(found, scene.rig));
  Areas areas;
  for (std::size_t c = 0; c < found.views.size(); ++c) {
    const Camera& camera = scene.rig.cameras[c];
    add_areas(found.views[c], record(scene.room.people, people_scene, camera, SensorModel::perfect(), 1, random),
              camera, scene, areas);
  }
  return areas;
}

void print_spread(const char* name, std::vector<double> percents) {
  fmt::print("| {} % | {:.1f} | {:.1f} | {:.1f} |\n", name, quantile(percents, 0.5f), quantile(percents, 0.9f),
             quantile(percents, 1));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("expected ASSETS COUNT [PICTURES [WEIGHTS]]");
  const Cast cast(argv[1]);
  const int count = std::stoi(argv[2]);
  SubjectOptions options;
  if (argc > 4) options.weights_folder = argv[4];
  std::vector<double> lost(count), stray(count);
  parallel_for(count, [&](std::int64_t i) {
    Random random(99, std::uint32_t(i));
    const std::array people = {pose_person(cast, Split::kValidation, random),
                               pose_person(cast, Split::kValidation, random)};
    const Scene scene = make_scene(people, i % 5 < 3 ? 3 : int(i % 5) - 2, random);
    const Areas areas = judge(
        scene, options, argc > 3 ? std::optional(Path(argv[3]) / fmt::format("{}.png", i)) : std::nullopt, random);
    lost[i] = 100 * areas.lost / std::max(areas.people, 1.0);
    stray[i] = 100 * areas.stray / std::max(areas.kept, 1.0);
  });
  for (int i = 0; i < count; ++i) fmt::print("room {}: {:.1f}% lost, {:.1f}% stray\n", i, lost[i], stray[i]);
  fmt::print("\n| Still rooms | Median | Nine in ten are under | Worst |\n| --- | --- | --- | --- |\n");
  print_spread("Lost", lost);
  print_spread("Stray", stray);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
