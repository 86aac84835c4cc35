#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/view_alignment.hpp>

#include "core.hpp"
#include "options/option_makers.hpp"
#include "sensor/survey.hpp"

#ifdef VRECON_WITH_FILES
#include <vrecon/io/capture.hpp>
#endif

namespace vrecon::python {
namespace {

using SharedIntake = Shared<Intake>;

/// The keywords are those of a job's options that have one of the `names`, and the settings of the subjects' selection.
IntakeOptions intake_options_of(const Rig& rig, const py::object& background, const py::dict& keywords,
                                std::initializer_list<std::string_view> names) {
  ReconstructorOptions job{.refine_poses = IntakeOptions().refine_poses};
  std::vector<Option> table = option_table(job);
  std::erase_if(table, [&](const Option& option) { return std::ranges::count(names, option.name) == 0; });
  for (const Setting& setting : job.subjects.selection.settings()) {
    table.push_back(name_option(setting.name, 0.0, "", ""));
    table.back().set = [setting](const OptionValue& value) { setting.set(std::get<double>(value)); };
  }
  set_options(table, keywords);
  job.subjects.empty_room = empty_room_of(background, rig);
  job.subjects.weights_folder = job.weights_folder;
  return {job.subjects, job.refine_poses, job.depth_pixel_m, job.device};
}

std::unique_ptr<SharedIntake> make_intake(const py::object& given_rig, const py::object& background,
                                          const py::kwargs& keywords) {
  const Rig rig = rig_of(given_rig);
  const IntakeOptions options = intake_options_of(
      rig, background, keywords, {"keep", "bounds_m", "weights", "refine_poses", "depth_pixel_mm", "device"});
  return compute([&] { return std::make_unique<SharedIntake>(Intake(rig, options)); });
}

std::vector<FrameSet> frames_of(const py::object& given) {
  std::vector<FrameSet> frames;
  for (const py::handle frame : given) {
    if (!py::isinstance<FrameSet>(frame)) throw py::type_error("expected a Capture, or several Frames");
    frames.push_back(frame.cast<const FrameSet&>());
  }
  if (frames.empty()) throw Error("there are no frames; expected at least one");
  return frames;
}

py::object survey_frames(SharedIntake& self, const py::object& capture) {
  Survey survey;
  if (SharedSource* shared = source_of(capture)) {
    // use() releases the GIL, and so cannot be nested without it.
    survey = shared->use([&](const std::unique_ptr<FrameSource>& source) {
      const py::gil_scoped_acquire held;
      return self.use([&](Intake& intake) { return intake.survey(*source); });
    });
  } else {
    std::vector<FrameSet> frames = frames_of(capture);
    survey = self.use([&](Intake& intake) { return intake.survey(std::move(frames)); });
  }
  warn(survey.warnings);
  py::list shifts;
  for (const ViewShifts& shift : survey.view_shifts)
    shifts.append(result_class("ViewShifts")(shift.first, shift.frames));
  return result_class("Survey")(survey.corrections_m, survey.color_corrections_rad, to_array(survey.up.cast<double>()),
                                shifts, survey.silhouette_m2, adopt<std::uint8_t>(std::move(survey.subjects_picture)),
                                texts_of(survey.warnings));
}

std::unique_ptr<Views> prepare_frame(SharedIntake& self, const FrameSet& frame) {
  auto views = self.use([&](Intake& intake) { return std::make_unique<Views>(intake.prepare(frame)); });
  // The frame's own warnings come first, and were issued as it was read.
  for (const Warning& warning : std::span(views->frame.diagnostics.warnings).subspan(frame.warnings.size()))
    warn(warning);
  return views;
}

std::unique_ptr<Views> with_maps(const Views& views, std::vector<DepthMap> maps) {
  const PreparedFrame& frame = views.frame;
  auto changed = std::make_unique<Views>(PreparedFrame{frame.number, frame.rig, frame.world_from_upright,
                                                       std::move(maps), frame.photos, frame.diagnostics});
  changed->tracked_share = views.tracked_share;
  changed->motion = views.motion;
  return changed;
}

py::object read_only(py::object array) {
  if (!array.is_none()) array.attr("setflags")("write"_a = false);
  return array;
}

/// Returns the getter of a DepthMap's image, which is a view unless the map is on a GPU.
template <class T>
auto image_getter(DeviceImage<T> DepthMap::* member) {
  return [member](const py::object& self) {
    const DeviceImage<T>& image = self.cast<const DepthMap&>().*member;
    if (image.device() == Device::kCuda) return read_only(adopt<T>(image.download()));
    return read_only(py::array_t<T>({image.height, image.width}, image.pixels.data(), self));
  };
}

py::object motion_of(const Views& views) {
  if (!views.motion) return py::none();
  py::list all;
  for (const std::vector<SurfelMotion>& surfels : *views.motion) {
    const auto column = [&]<class T>(T SurfelMotion::* member) {
      std::vector<T> values;
      std::ranges::transform(surfels, std::back_inserter(values), member);
      return copy_of<float>(values);
    };
    all.append(result_class("Motion")(column(&SurfelMotion::point_m), column(&SurfelMotion::backward_m),
                                      column(&SurfelMotion::forward_m), column(&SurfelMotion::backward_trust),
                                      column(&SurfelMotion::forward_trust)));
  }
  return all;
}

void bind_prepared_frames(py::module_& module) {
  py::class_<DepthMap>(module, "DepthMap", "One view: cropped, binned to about 4.5 mm a pixel, and cleaned.")
      .def_readonly("camera", &DepthMap::camera, "Its place in the rig.")
      .def_property_readonly("lens", [](const DepthMap& map) { return map.crop.viewpoint.lens; })
      .def_property_readonly("depth_m", image_getter(&DepthMap::depth_m),
                             "0 off the subject, and where nothing was measured.")
      .def_property_readonly("mask", image_getter(&DepthMap::mask))
      .def_property_readonly(
          "points_m",
          [](const DepthMap& map) { return copy_of<float>(compute([&] { return measured_points(map, 1); })); },
          "(N, 3): each pixel that has a depth, in the upright frame.");
  py::class_<Views>(module, "Views", R"(A frame that is ready for the later stages, in an upright frame whose +Y is up.

The constructor prepares one frame of arrays, which are as for Reconstructor.push. Its keywords are an Intake's, which
does this for a whole capture.)")
      .def(py::init([](const py::object& rig, const py::object& depths, const py::object& colors,
                       const py::object& masks, const py::object& background, const py::kwargs& keywords) {
             return prepare_frame(*make_intake(rig, background, keywords), frame_of(depths, colors, masks, 0));
           }),
           "rig"_a, "depths"_a, "colors"_a = py::none(), "masks"_a = py::none(), py::kw_only(),
           "background"_a = py::none())
      .def_property_readonly("number", [](const Views& views) { return views.frame.number; })
      .def_property_readonly(
          "maps", [](const Views& views) -> const auto& { return views.frame.maps; },
          "Of the cameras that see a subject.")
      .def_property_readonly(
          "photos",
          [](const py::object& self) {
            py::list photos;
            for (const Image<Rgb>& photo : *self.cast<const Views&>().frame.photos)
              photos.append(read_only(view<std::uint8_t>(photo, self)));
            return photos;
          },
          "One for each camera of the rig, or None where it has none.")
      .def_property_readonly(
          "rig", [](const Views& views) { return views.frame.rig; }, "How the cameras stood, in the upright frame.")
      .def_property_readonly(
          "world_from_upright",
          [](const Views& views) { return to_array(views.frame.world_from_upright.matrix().cast<double>()); })
      .def_property_readonly("warnings", [](const Views& views) { return texts_of(views.frame.diagnostics.warnings); })
      .def_property_readonly(
          "disagreement_m", [](const Views& views) { return views.frame.diagnostics.disagreement_m; },
          "For each camera, the median distance from its surface to the others', or None if they share too little.")
      .def_readonly("tracked_share", &Views::tracked_share,
                    "The share of the surface that fuse_window could track, or None before that stage.")
      .def_property_readonly("motion", &motion_of, "For each map, what fuse_window tracked; None before that stage.");
}

void bind_sensor(py::module_& module) {
  py::class_<SharedIntake>(module, "Intake",
                           with_settings<SelectionOptions>(
                               R"(Checks and prepares frames. Later stages work in its upright frame, whose +Y is up.

`background`, `keep`, `bounds_m`, `weights`, `depth_pixel_mm` and `device` are as for a Reconstructor. So is
`refine_poses`, but it is off by default.)")
                               .c_str())
      .def(py::init(&make_intake), "rig"_a, py::kw_only(), "background"_a = py::none())
      .def_property_readonly(
          "world_from_upright",
          [](SharedIntake& self) {
            return to_array(
                self.use([](Intake& intake) { return intake.world_from_upright(); }).matrix().cast<double>());
          },
          "It is settled by the survey, or else by the first frame.")
      .def("survey", &survey_frames, "capture"_a,
           R"(Learns the room, and corrects the rig if `refine_poses` is set, from a Capture or from some Frames.

No frame of a Capture is used up. Without a survey, both are done from the frames as they come.)")
      .def("prepare", &prepare_frame, "frame"_a, "Finds the subjects if there are no masks, and cleans the depth.");

  py::class_<SubjectFinder>(module, "SubjectFinder",
                            with_settings<SelectionOptions>(R"(Finds the subjects in frames that have no masks.

It learns the room from a Capture, or from some Frames, in which people may be. `background`, `keep`, `bounds_m` and
`weights` are as for a Reconstructor.)")
                                .c_str())
      .def(py::init([](const py::object& given_rig, const py::object& capture, const py::object& background,
                       const py::kwargs& keywords) {
             const Rig rig = rig_of(given_rig);
             const IntakeOptions options =
                 intake_options_of(rig, background, keywords, {"keep", "bounds_m", "weights"});
             SharedSource* shared = source_of(capture);
             const std::vector<FrameSet> frames =
                 shared != nullptr ? shared->use([](const auto& source) { return sample_frames(*source, kRoomFrames); })
                                   : frames_of(capture);
             return compute([&] { return SubjectFinder(rig, frames, options.subjects); });
           }),
           "rig"_a, "capture"_a, py::kw_only(), "background"_a = py::none())
      .def(
          "find",
          [](const SubjectFinder& self, const FrameSet& frame) {
            py::list masks;
            for (Image<std::uint8_t>& mask : compute([&] { return self.find(frame); }))
              masks.append(adopt<std::uint8_t>(std::move(mask)));
            return masks;
          },
          "frame"_a,
          "A mask for each camera, in its depth image's pixels and 255 on the subjects; None without depth.");
}

void bind_fusion(py::module_& module) {
  using Neighbours = std::vector<std::reference_wrapper<const Views>>;
  module.def(
      "fuse_window",
      [](const Views& current, const Neighbours& before, const Neighbours& after, const py::kwargs& settings) {
        const auto options = settings_from<SlidingFusionOptions>(settings);
        const auto trackables_of = [&](const Neighbours& all) {
          std::vector<TrackableFrame> frames;
          for (const Views& views : all) {
            if (!views.frame.maps.empty() && !current.frame.maps.empty() && views.device() != current.device())
              throw Error("the frames of the window are on different devices");
            frames.push_back(views.trackable());
          }
          return frames;
        };
        return compute([&] {
          FusedViews fused = fuse_window(current.trackable(), trackables_of(before), trackables_of(after), options);
          std::unique_ptr<Views> views = with_maps(current, std::move(fused.maps));
          views->tracked_share = fused.tracked_share;
          views->motion = std::make_shared<const Views::Motion>(std::move(fused.motion));
          return views;
        });
      },
      "current"_a, "before"_a, "after"_a,
      with_settings<SlidingFusionOptions>(
          "Sliding fusion: a frame with less noise, and with its motion, from its neighbours, each nearest first.")
          .c_str());
  module.def(
      "align_views",
      [](const Views& views, const py::kwargs& settings) {
        const auto options = settings_from<ViewAlignmentOptions>(settings);
        return compute([&] { return with_maps(views, align_views(views.frame.maps, options)); });
      },
      "views"_a,
      with_settings<ViewAlignmentOptions>(
          "Bends a frame's views until they agree with each other. Do it after fuse_window.")
          .c_str());
}

}  // namespace

SharedSource* source_of(const py::object& given) {
  return py::isinstance<SharedSource>(given) ? given.cast<SharedSource*>() : nullptr;
}

std::vector<Image<std::uint16_t>> empty_room_of(const py::object& background, [[maybe_unused]] const Rig& rig) {
  if (background.is_none()) return {};
#ifdef VRECON_WITH_FILES
  const py::object path_types = py::make_tuple(py::type::of(py::str()), py::module_::import("os").attr("PathLike"));
  const py::list items =
      py::isinstance(background, path_types) ? py::list(py::make_tuple(background)) : py::list(background);
  if (!items.empty() && py::isinstance(items[0], path_types)) {
    const auto paths = items.cast<std::vector<Path>>();
    return compute([&] { return read_empty_room(paths, rig); });
  }
#endif
  std::vector<Image<std::uint16_t>> depths;
  for (View& view : frame_of(background, py::none(), py::none(), 0).views) depths.push_back(std::move(view.depth));
  return depths;
}

std::string with_settings(std::string_view doc, const Settings& settings) {
  std::string listed;
  for (const Setting& setting : settings)
    listed += fmt::format("{}`{}={:g}`", listed.empty() ? "" : ", ", setting.name, setting.value());
  return fmt::format("{}\n\nIts settings are keywords, which docs/settings.md explains: {}.", doc, listed);
}

void bind_views(py::module_& module) {
  py::class_<SharedSource>(module, "_Source");  // NOLINT(bugprone-unused-raii): the base of Capture.
  bind_prepared_frames(module);
  bind_sensor(module);
  bind_fusion(module);
}

}  // namespace vrecon::python
