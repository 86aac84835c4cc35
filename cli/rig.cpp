#include <vrecon/core/error.hpp>
#include <vrecon/io/capture.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/rig_file.hpp>
#include <vrecon/io/rig_import.hpp>
#include <vrecon/io/rig_jobs.hpp>

#include "io/board/board.hpp"
#include "program.hpp"

namespace {

using namespace vrecon;

struct Arguments {
  std::vector<Path> inputs;
  std::optional<Path> out, board;
  std::vector<std::string> cameras;
  KinectModes modes;
  OpenOptions opening;
  CalibrationTarget target = CalibrationTarget::kAuto;
};

void deliver(const PartialRig& partial, const std::optional<Path>& out) {
  if (out) {
    write_partial_rig(*out, partial);
  } else {
    fmt::print("{}", rig_json(partial));
  }
}

int import_files(const Arguments& arguments) {
  PartialRig partial = import_rig(arguments.inputs, arguments.modes);
  if (!arguments.cameras.empty()) pick_cameras(partial, arguments.cameras);
  deliver(partial, arguments.out);
  for (const std::string& line : partial.notes) cli::note("note: " + line);
  for (const std::string& line : list_unknowns(partial)) cli::note("note: " + line);
  return 0;
}

int calibrate(Arguments arguments) {
  if (arguments.board) {
    write_image(*arguments.board, draw_board());
    fmt::print("Print {} on A1 paper or larger, and glue it to something flat.\n", arguments.board->string());
    return 0;
  }
  if (arguments.inputs.empty()) throw CLI::RequiredError("CAPTURE");
  arguments.opening.without_poses = true;
  const auto source = open_capture(arguments.inputs, arguments.opening);
  const RigCalibration result = calibrate_rig(*source, arguments.target, cli::progress_bar("Reading"));
  deliver(to_partial(result.rig), arguments.out);
  for (const std::string& warning : source->warnings()) cli::note("warning: " + warning);
  if (!result.found_floor) cli::note("warning: no camera sees the floor, so y = 0 is the height that they look at");
  cli::note(fmt::format("Calibrated from the {}; the cameras agree on it within {:.1f} mm.",
                        name_of(result.target, kTargetNames), 1000 * result.gap_m));
  return 0;
}

int check(const Arguments& arguments) {
  const auto source = open_capture(arguments.inputs, arguments.opening);
  const RigCheck result = check_rig(*source);
  const Path picture = arguments.out.value_or("rig-check.png");
  write_image(picture, result.picture);
  for (std::size_t c = 0; c < result.disagreement_m.size(); ++c) {
    const std::optional<float> gap_m = result.disagreement_m[c];
    fmt::print("{} ({}): {}\n", source->rig().cameras[c].name, kCameraColors[c].first,
               gap_m ? fmt::format("{:.1f} mm", 1000 * *gap_m) : "shares no surface with another camera");
  }
  for (const std::string& warning : source->warnings()) cli::note("warning: " + warning);
  for (const std::string& fault : result.faults) fmt::print("{}\n", fault);
  cli::note("The picture is " + picture.string());
  if (result.misfit) throw Error("{}", *result.misfit);
  return 0;
}

CLI::App* add_capture_command(CLI::App& app, const char* name, const char* help, Arguments& arguments) {
  CLI::App* command = app.add_subcommand(name, help);
  command->add_option("CAPTURE", arguments.inputs, "A capture folder, recordings or a folder of them, or realsense:");
  std::vector<Option> table = option_table(arguments.opening);
  std::erase_if(table, [](const Option& option) { return option.name == "frames"; });
  cli::add_options(*command, table);
  cli::add_threads_option(*command);
  return command;
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  return cli::run("vrecon-rig", argc, argv, [&](CLI::App& app) {
    app.description("Makes and checks the rig.json that describes a set of cameras.");
    app.footer(
        "Examples:\n  vrecon-rig calibrate turn/*.mkv -o rig.json\n  vrecon-rig import cameraconfig.json capture/*.mkv "
        "-o "
        "rig.json\n  vrecon-rig check capture --rig rig.json");
    app.require_subcommand(1);

    CLI::App* importing =
        app.add_subcommand("import", "Prints a rig.json from recordings and other tools' calibrations");
    importing
        ->add_option("FILE", arguments.inputs, ".mkv, .bag, .db3; Kinect, OpenCV, Open3D, Kalibr, cwipc or Panoptic")
        ->required();
    importing->add_option("--cameras", arguments.cameras, "Keep only these, by name, in this order")
        ->type_name("NAME")
        ->delimiter(',');
    importing->add_option("--depth-mode", arguments.modes.depth, "For a Kinect's factory JSON, such as NFOV_UNBINNED")
        ->type_name("MODE");
    importing->add_option("--color-mode", arguments.modes.color, "Likewise, such as 720P")->type_name("MODE");

    CLI::App* calibrating =
        add_capture_command(app, "calibrate", "Finds the poses, from a board or a person who turns", arguments);
    calibrating->add_option("--print-board", arguments.board, "Only draw the board, into this .png")
        ->type_name("FILE")
        ->excludes("CAPTURE");
    cli::add_choice(*calibrating, "--target", arguments.target, kTargetNames,
                    "auto is the board if any camera sees it");
    for (CLI::App* command : {importing, calibrating})
      command->add_option("-o,--out", arguments.out, "Write the rig.json here instead of printing it")
          ->type_name("FILE");

    CLI::App* checking =
        add_capture_command(app, "check", "Says how well the cameras agree, and draws them", arguments);
    checking->get_option("CAPTURE")->required();
    checking->add_option("-o,--out", arguments.out, "The picture (default: rig-check.png)")->type_name("FILE");
    return [&, importing, checking] {
      if (importing->parsed()) return import_files(arguments);
      return checking->parsed() ? check(arguments) : calibrate(arguments);
    };
  });
}
