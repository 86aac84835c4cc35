#include <set>
#include <vrecon/mesh_sink.hpp>

#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

/// Frames 0 to 7 of a doll that one camera sees, of which frame 6 is damaged.
class DollCapture : public FrameSource, public FrameStore {  // NOLINT(misc-multiple-inheritance): interfaces.
 public:
  DollCapture() { index_.all_numbers = index_.numbers = {0, 1, 2, 3, 4, 5, 6, 7}; }

  const Rig& rig() const override { return rig_; }
  std::optional<FrameSet> next() override { return std::nullopt; }
  FrameStore* store() override { return this; }
  const CaptureIndex& index() const override { return index_; }
  std::uint64_t digest(std::int64_t number) const override { return number; }
  void shift_views(const std::vector<ViewShifts>& /*shifts*/) override {}

  FrameSet read(std::int64_t number, bool with_color) const override {
    if (with_color) read_with_color.insert(number);
    if (number == 6) throw FrameError("it is damaged").in_frame(number);
    return record(doll_, rig_, 0.002f, number);
  }

  mutable std::set<std::int64_t> read_with_color;

 private:
  Rig rig_ = ring(1);
  Mesh doll_ = mesh_of(doll(), 0.01f);
  CaptureIndex index_;
};

struct Collector : MeshSink {
  FrameNeeds needs() const override { return {.painter = wants_painter}; }
  bool has_frame(std::int64_t number) override { return had.contains(number); }
  void add(const MeshFrame& frame) override {
    if (frame.number == fails_at) throw Error("the disk is full");
    frames[frame.number] = frame;
  }
  void finish(const RunEnd& given) override { ends.push_back(given); }

  bool wants_painter = false;
  std::set<std::int64_t> had;
  std::optional<std::int64_t> fails_at;
  std::map<std::int64_t, MeshFrame> frames;
  std::vector<RunEnd> ends;
};

void feed(DollCapture& capture, const std::vector<MeshSink*>& sinks, const Progress& progress = {}) {
  feed_sinks(capture, sinks, {.voxel_m = 0.02f, .refine_poses = false}, {}, progress);
}

}  // namespace

TEST_CASE("Each sink gets the frames that it lacks, with the same meshes, and only their neighbours are read") {
  DollCapture whole, part;
  Collector all, first, second;
  feed(whole, {&all});
  REQUIRE(all.frames.size() == 8);
  CHECK(all.frames.at(6).error == "it is damaged");
  CHECK(!all.frames.at(0).painter);

  first.had = {0, 1, 3, 4, 5, 6, 7};
  second.had = {0, 1, 4, 5, 6, 7};
  second.wants_painter = true;
  std::int64_t done = 0;
  feed(part, {&first, &second}, [&](std::int64_t count, std::int64_t /*total*/) { done = count; });
  CHECK(part.read_with_color == std::set<std::int64_t>{1, 2, 3, 4});
  CHECK((first.frames.size() == 1 && second.frames.size() == 2 && done == 8));
  for (const auto& [number, frame] : second.frames) {
    CHECK((frame.mesh.vertices == all.frames.at(number).mesh.vertices));
    CHECK((frame.painter->mesh().vertices == frame.mesh.vertices));
  }
  CHECK((first.ends.size() == 1 && !first.ends[0].stopped_by));
}

TEST_CASE("A sink that fails ends the run, and every sink is told why") {
  DollCapture capture;
  Collector failing, other;
  failing.fails_at = GENERATE(1, 7);
  CHECK_THROWS_WITH(feed(capture, {&failing, &other}), "the disk is full");
  CHECK(other.frames.contains(0));
  for (const Collector* sink : {&failing, &other}) {
    REQUIRE(sink->ends.size() == 1);
    CHECK(sink->ends[0].stopped_by == "the disk is full");
  }
}

}  // namespace vrecon::test
