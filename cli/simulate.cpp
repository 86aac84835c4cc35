#include <vrecon/core/error.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/photo_folder.hpp>

#include "program.hpp"
#include "synth/bake.hpp"
#include "synth/mirror_shapes.hpp"
#include "synth/mirror_studio.hpp"
#include "synth/puppet.hpp"
#include "synth/simulated_capture.hpp"

namespace {

using namespace vrecon;

/// The command line. With --mirror it asks for photos, with --samples for training samples, and otherwise for a capture
/// of people.
struct Arguments {
  Path out;
  std::optional<Path> assets, meshes;
  std::optional<int> frames, samples;
  bool clips = false, rooms = false, mkv = false;
  float pose_error_mm = 0;
  CastOptions cast;
  SimulationOptions simulation;
  std::optional<std::string> mirror;
  std::optional<Path> panorama;
  MirrorStudioOptions studio;
};

void make_samples(const Arguments& arguments, int count, const std::optional<Cast>& cast) {
  SceneMaker scenes;
  if (cast) scenes = scenes_of(*cast);
  if (arguments.meshes) scenes = scenes_in(*arguments.meshes);
  if (!scenes) throw Error("--samples needs figures to record; give --assets or --meshes");
  if (arguments.rooms && cast) {
    bake_room_views(*cast, count, arguments.simulation.seed, arguments.out, cli::progress_bar("Baking"));
  } else {
    bake_samples(scenes, count, arguments.clips, arguments.simulation.seed, arguments.out, cli::progress_bar("Baking"));
  }
  fmt::print("{} training samples in {}\n", count, arguments.out.string());
}

/// Records the built-in puppet, figures from the assets, or a folder of meshes.
void make_people_capture(const Arguments& arguments, const std::optional<Cast>& cast) {
  SimulationOptions options = arguments.simulation;
  Performance performance = make_puppet;
  Random random(options.seed);
  if (cast) performance = cast->perform(arguments.cast, random);
  if (arguments.meshes) {
    if (std::error_code absent; std::filesystem::equivalent(*arguments.meshes, arguments.out / "truth", absent)) {
      throw Error("the meshes in {} would be overwritten; choose another output folder", arguments.meshes->string());
    }
    const std::vector<Path> files = list_files(*arguments.meshes, mesh_extensions());
    performance = play_meshes(files);
    options.frames = int(files.size());
  }
  options.frames = arguments.frames.value_or(options.frames);
  options.room |= arguments.mkv || options.full_hd;
  options.pose_error_m = arguments.pose_error_mm / 1000;
  const auto write = arguments.mkv ? write_simulation_as_recordings : write_simulation;
  write(SimulatedCapture(performance, options), arguments.out, cli::progress_bar("Recording"));
  fmt::print("{} frame(s) in {}, their true shapes in {}\n", options.frames, (arguments.out / "capture").string(),
             (arguments.out / "truth").string());
}

/// `object` is the name of a built-in shape, or else a mesh file.
void make_mirror_capture(const Arguments& arguments, const std::string& object) {
  MirrorStudioOptions options = arguments.studio;
  options.seed = arguments.simulation.seed;
  const auto shape = mirror_shape_names().find(object);
  if (std::error_code absent; std::filesystem::equivalent(object, arguments.out / "truth.ply", absent)) {
    throw Error("{} would be overwritten; choose another output folder", object);
  }
  const MirrorStudio studio(
      shape == mirror_shape_names().end() ? read_mesh_without_texture(object)
                                          : make_mirror_shape(shape->second, kMirrorVoxelM, options.seed),
      arguments.panorama ? read_panorama(*arguments.panorama) : make_panorama(options.seed), options);
  studio.write(arguments.out, cli::progress_bar("Rendering"));
  fmt::print("{} photos in {}, the true shape in {}\n", options.photos, (arguments.out / "capture").string(),
             (arguments.out / "truth.ply").string());
}

/// Adds the options for mirror objects. All options that were added before are for people, and are excluded by these.
void declare_mirror(CLI::App& app, Arguments& arguments) {
  const std::vector<CLI::Option*> of_people = app.get_options([](const CLI::Option* option) {
    return option->get_name() != "--out" && option->get_name() != "--help" && option->get_name() != "--version";
  });
  auto* mirror = app.add_option("--mirror", arguments.mirror,
                                "Photograph a mirror object: a mesh file (Z up), or dented, milled, part, pebble, "
                                "relief or ribbed")
                     ->type_name("OBJECT");
  for (CLI::Option* option : of_people) mirror->excludes(option);
  MirrorStudioOptions& studio = arguments.studio;
  const auto set_tint = [&studio](const std::array<float, 3>& tint) { studio.tint = Vec3(tint.data()); };
  for (CLI::Option* option :
       {app.add_option("--panorama", arguments.panorama, "Its surroundings, as .hdr or .exr (default: generated)")
            ->type_name("FILE"),
        app.add_option("--photos", studio.photos, "The number of photos")->check(cli::within(1, 1000)),
        app.add_option("--width", studio.width_px, "The width of each photo, in pixels")
            ->check(cli::within(64, kMaxImageSide)),
        app.add_option_function<std::array<float, 3>>("--tint", set_tint,
                                                      "The share of red, green and blue that it reflects, from 0 to 1")
            ->type_name("R G B")
            ->check(cli::within(0.0, 1.0)),
        app.add_flag("--matte", studio.matte, "Paint it, so that it mirrors nothing"),
        app.add_flag("--stained", studio.stained, "Give it patches of another tint"),
        app.add_flag("--fresnel", studio.fresnel, "Make it reflect all light at grazing angles, as metal does"),
        app.add_option("--roughness-rad", studio.roughness_rad, "The typical tilt of its microscopic facets")
            ->check(cli::within(0.0, 0.2)),
        app.add_flag("--table", studio.table, "Stand it on a table, and photograph it from above only"),
        app.add_flag("--turntable", studio.turntable, "Turn the object, and not the camera around it"),
        app.add_option("--room-photos", studio.room_photos, "Add this many photos of the surroundings alone")
            ->check(cli::within(0, 1000)),
        app.add_option("--contrast", studio.contrast, "The contrast that the tone curve of --phone adds, from 0 to 1")
            ->check(cli::within(0.0, 1.0)),
        app.add_flag("--phone", studio.phone,
                     "Clipped JPEGs of unequal exposure, a distorting lens, a turned panorama"),
        app.add_option("--loose-px", studio.loose_px,
                       "Make the masks too large by this many pixels; less than 0 is too small")
            ->check(cli::within(-50.0, 50.0)),
        app.add_option("--pose-error-deg", studio.pose_error_deg, "Make the poses wrong by this many degrees")
            ->check(cli::within(0.0, 10.0)),
        app.add_option("--walls-m", studio.walls_m, "Put the panorama on the walls of a room, this far away")}) {
    option->needs(mirror);
  }
}

void declare(CLI::App& app, Arguments& arguments) {
  app.description(
      "Simulates a capture with its true shapes, of people or of a mirror object; or makes training samples.");
  app.footer(
      "Examples:\n  vrecon-simulate -o scene --frames 30\n  vrecon-simulate --meshes scans --samples 2000 -o samples\n"
      "  vrecon-simulate --mirror teapot.obj -o teapot");
  app.add_option("-o,--out", arguments.out, "The folder to write to")->type_name("DIR")->required();
  auto* assets = app.add_option("--assets", arguments.assets,
                                "A folder of bodies, clothes, motions and props (default: a built-in puppet)")
                     ->type_name("DIR");
  app.add_option("--meshes", arguments.meshes, "A folder of meshes in metres, Y up, to record instead")
      ->type_name("DIR")
      ->excludes(assets);
  auto* samples =
      app.add_option("--samples", arguments.samples, "Write this many samples for vrecon-train, not a capture")
          ->check(cli::within(1, 10'000'000));
  app.add_flag("--clips", arguments.clips, "Make the samples three frames long, with colour")->needs(samples);
  app.add_flag("--rooms", arguments.rooms, "Make the samples views of furnished rooms, for PersonNet")
      ->needs(samples)
      ->needs(assets)
      ->excludes("--clips");
  app.add_option("--frames", arguments.frames, "The number of frames (default: 12, or one for each of --meshes)")
      ->check(cli::within(1, 100'000))
      ->excludes(samples);
  app.add_option("--cameras", arguments.simulation.cameras, "The number of cameras in the ring, from 1 to 8")
      ->check(cli::within(1, kMaxCameras))
      ->excludes(samples);
  app.add_option("--people", arguments.cast.people, "The number of people, 1 or 2")
      ->check(cli::within(1, 2))
      ->needs(assets)
      ->excludes(samples);
  app.add_flag("--props", arguments.cast.props, "Give them things to hold")->needs(assets)->excludes(samples);
  cli::add_choice(app, "--sensor", arguments.simulation.sensor,
                  {{"tof", {}}, {"stereo", SensorModel::stereo_camera()}, {"perfect", SensorModel::perfect()}},
                  "The kind of depth camera")
      ->excludes(samples);
  app.add_flag("--room", arguments.simulation.room, "As a rig records it: Kinects' lenses, a room in view, no masks")
      ->excludes(samples);
  app.add_flag("--mkv", arguments.mkv, "The same, as one Kinect recording for each camera")->excludes(samples);
  app.add_flag("--full-hd", arguments.simulation.full_hd, "The same as --room, with photos of 1080p instead of 720p")
      ->excludes(samples);
  cli::add_choice(app, "--act", arguments.simulation.act,
                  {{"perform", Act::kPerform}, {"turn", Act::kTurn}, {"board", Act::kBoard}, {"nobody", Act::kNobody}},
                  "turn and board are for calibrating; nobody is the empty room")
      ->excludes(samples);
  app.add_option("--pose-error-mm", arguments.pose_error_mm,
                 "Make the poses in rig.json wrong by this many millimetres")
      ->check(cli::within(0.0, 1000.0))
      ->excludes(samples);
  declare_mirror(app, arguments);
  app.add_option("--seed", arguments.simulation.seed, "Fixes figures, rigs and noise");
  cli::add_threads_option(app);
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  return cli::run("vrecon-simulate", argc, argv, [&](CLI::App& app) {
    declare(app, arguments);
    return [&] {
      std::optional<Cast> cast;
      if (arguments.assets) cast.emplace(*arguments.assets);
      if (arguments.mirror) {
        make_mirror_capture(arguments, *arguments.mirror);
      } else if (arguments.samples) {
        make_samples(arguments, *arguments.samples, cast);
      } else {
        make_people_capture(arguments, cast);
      }
      return 0;
    };
  });
}
