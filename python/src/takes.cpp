#include <unistd.h>

#include <vrecon/io/take_file.hpp>
#include <vrecon/take/writer.hpp>

#include "core.hpp"

namespace vrecon::python {
namespace {

/// A TakeReader that several Python threads may share.
class Take {
 public:
  using Pickled = std::pair<Path, std::uint32_t>;

  explicit Take(const Path& path) : state_(new State(TakeReader(path))), path_(canonical(path)) {}

  const TakeInfo& info() const { return state_->reader.info(); }
  const std::vector<std::int64_t>& keyframes() const { return state_->reader.keyframes(); }

  Pickled pickle() const { return {path_, state_->reader.checksum()}; }

  static Take unpickle(const Pickled& pickled) {
    Take take(pickled.first);
    if (take.pickle().second != pickled.second)
      throw Error("{} is no longer the take that was pickled", pickled.first.string());
    return take;
  }

  py::object numbers() const {
    return py::module_::import("builtins").attr("range")(info().first_frame, info().first_frame + info().frame_count);
  }

  std::optional<FrameResult> read(std::int64_t number) {
    if (state_->process != getpid()) state_.reset(new State(state_->reader));
    State& state = *state_;
    const Computing computing;
    const std::scoped_lock alone(state.mutex);
    TakeFrame frame = state.reader.read(number);
    if (frame.mesh.faces.empty()) return std::nullopt;
    return FrameResult{.number = number, .mesh = std::move(frame.mesh), .texture = std::move(frame.texture)};
  }

 private:
  struct State {
    TakeReader reader;
    std::mutex mutex;
    pid_t process = getpid();

    explicit State(const TakeReader& opened) : reader(opened) {}
  };

  /// Another thread may have been in the middle of a read at fork(), so a child leaves its parent's state untouched.
  struct DeleteOwn {
    void operator()(const State* state) const {
      if (state->process == getpid()) delete state;
    }
  };

  std::unique_ptr<State, DeleteOwn> state_;
  Path path_;
};

void bind_reader(py::module_& module) {
  py::class_<Take>(module, "Take", "A take.mp4. Iterating gives the mesh of each frame that has somebody in it.")
      .def(py::init<const Path&>(), "path"_a)
      .def(py::pickle([](const Take& take) { return take.pickle(); }, &Take::unpickle))
      .def_property_readonly("fps", [](const Take& take) { return take.info().fps; })
      .def_property_readonly("has_sound", [](const Take& take) { return take.info().has_sound; })
      .def_property_readonly("up", [](const Take& take) { return to_array(take.info().up.cast<double>()); })
      .def_property_readonly("numbers", &Take::numbers, "The range of its frames' numbers.")
      .def_property_readonly("keyframes", &Take::keyframes, "The numbers of the frames at which the faces change.")
      .def("read", &Take::read, "number"_a, "Returns any frame's textured mesh, or None if nobody is in it.")
      .def("__iter__", [](const py::object& self) {
        const py::module_ builtins = py::module_::import("builtins");
        return builtins.attr("filter")(py::none(), builtins.attr("map")(self.attr("read"), self.attr("numbers")));
      });
}

using NamedSettings = std::optional<std::map<std::string, double>>;

TakeOptions take_options_of(std::optional<int> faces, int texture_px, const NamedSettings& settings) {
  TakeOptions options{.faces = faces, .texture_px = texture_px};
  for (const auto& [name, value] : settings.value_or(NamedSettings::value_type()))
    change_setting(options.settings(), name, value);
  return options;
}

void bind_tracker(py::module_& module) {
  using Tracker = Shared<TakeTracker>;
  py::class_<Tracker>(module, "TakeTracker", R"(Turns unrelated meshes of consecutive frames into a tracked sequence.

It deforms a keyframe's mesh onto each later frame, and starts a new keyframe where that no longer fits. A TakeWriter
does this by itself, and has the same keywords.)")
      .def(py::init([](std::optional<int> faces, int texture_px, const NamedSettings& settings) {
             return std::make_unique<Tracker>(TakeTracker(take_options_of(faces, texture_px, settings)));
           }),
           py::kw_only(), "faces"_a = py::none(), "texture_px"_a = kTakeTexturePx, "settings"_a = py::none())
      .def(
          "add",
          [](Tracker& self, const FrameResult& mesh, bool as_keyframe) {
            return self.use(
                [&](TakeTracker& tracker) { return tracker.add(Painter(mesh.mesh, mesh.texture), as_keyframe); });
          },
          "mesh"_a, py::kw_only(), "as_keyframe"_a = false,
          "Adds the next frame, and returns whether it has become a keyframe.")
      .def(
          "add",
          [](Tracker& self, const Painter& painter, bool as_keyframe) {
            return self.use([&](TakeTracker& tracker) { return tracker.add(painter, as_keyframe); });
          },
          "mesh"_a, py::kw_only(), "as_keyframe"_a = false)
      .def(
          "forget", [](Tracker& self) { self.use([](TakeTracker& tracker) { tracker.forget(); }); },
          "Makes the next frame a keyframe that owes nothing to the earlier ones.")
      .def_property_readonly(
          "mesh",
          [](Tracker& self) {
            return self.use(
                [](TakeTracker& tracker) { return FrameResult{.mesh = tracker.mesh(), .texture = tracker.texture()}; });
          },
          "A textured copy of the last frame. It has the faces and uvs of the last keyframe.");
}

/// It is null once the take is finished.
using Writer = Shared<std::unique_ptr<TakeWriter>>;

template <class... Frame>
void add_frame(Writer& self, const Frame&... frame) {
  self.use([&](const std::unique_ptr<TakeWriter>& writer) {
    if (!writer) throw Error("the take is finished; expected a new TakeWriter");
    writer->add(frame...);
  });
}

py::list finish_take(Writer& self) {
  const std::vector<Warning> warnings = self.use([](std::unique_ptr<TakeWriter>& writer) {
    std::vector<Warning> found = writer ? writer->finish() : std::vector<Warning>();
    writer.reset();
    return found;
  });
  warn(warnings);
  return texts_of(warnings);
}

void bind_writer(py::module_& module) {
  using Direction = std::array<float, 3>;
  py::class_<Writer>(module, "TakeWriter", py::release_gil_before_calling_cpp_dtor(),
                     R"(Tracks any meshes, one for each frame and in metres, into a take file. Use it in a `with` block.

The meshes need not share their faces. If the block ends with an exception, the frames so far are saved only if there is
no file at `path`. `faces` is that of each keyframe, by default 20000 for each person's area. `up` is in the meshes'
frame, and `front` is the side that players show first. `audio` is a sound file or a video, which starts
`audio_offset_ms` after the first frame. `settings` has names such as "take.fine_rigidity" (docs/settings.md).)")
      .def(py::init([](const Path& path, float fps, std::optional<int> faces, int texture_px, const Direction& up,
                       const Direction& front, const std::optional<Path>& audio, double audio_offset_ms,
                       const NamedSettings& settings) {
             const TakeWriterOptions options{.fps = fps,
                                             .take = take_options_of(faces, texture_px, settings),
                                             .up = Vec3(up.data()),
                                             .front = Vec3(front.data()),
                                             .audio = audio,
                                             .audio_offset_ms = audio_offset_ms};
             return compute([&] { return std::make_unique<Writer>(std::make_unique<TakeWriter>(path, options)); });
           }),
           "path"_a, "fps"_a = TakeWriterOptions().fps, py::kw_only(), "faces"_a = py::none(),
           "texture_px"_a = kTakeTexturePx, "up"_a = Direction{0, 1, 0}, "front"_a = Direction{0, 0, 1},
           "audio"_a = py::none(), "audio_offset_ms"_a = 0.0, "settings"_a = py::none())
      .def(
          "add",
          [](Writer& self, const FrameResult* mesh) {
            mesh != nullptr ? add_frame(self, mesh->mesh, mesh->texture) : add_frame(self, Mesh());
          },
          "mesh"_a,
          "Adds the next frame: a Mesh with a texture, vertex colours or neither, a Painter, or None for nobody. If it "
          "is refused, the take stays as it was.")
      .def("add", &add_frame<Painter>, "mesh"_a.none(false))
      .def("finish", &finish_take, "Writes the file, as the end of the block does, and returns the warnings.")
      .def("__enter__", [](const py::object& self) { return self; })
      .def("__exit__", [](Writer& self, const py::object& exception_type, const py::args&) {
        if (exception_type.is_none()) finish_take(self);
        self.use([](std::unique_ptr<TakeWriter>& writer) { writer.reset(); });
      });
}

}  // namespace

void bind_takes(py::module_& module) {
  bind_reader(module);
  bind_tracker(module);
  bind_writer(module);
}

}  // namespace vrecon::python
