#include <vrecon/mesh_stream.hpp>

#include "pipeline/loop/mesh_producer.hpp"

namespace vrecon {

MeshStream::MeshStream(const std::vector<Path>& capture, const ReconstructorOptions& options,
                       const OpenOptions& reading, const std::vector<Path>& background)
    : owned_(open_capture(capture, with_color_spacing(reading, options))),
      producer_(std::make_unique<MeshProducer>(*owned_, with_background(options, background, owned_->rig()))) {}

MeshStream::MeshStream(FrameSource& source, const ReconstructorOptions& options)
    : producer_(std::make_unique<MeshProducer>(source, options)) {}

MeshStream::~MeshStream() = default;

const Rig& MeshStream::rig() const { return producer_->rig(); }
const Survey& MeshStream::survey() const { return producer_->survey(); }
std::vector<Warning> MeshStream::warnings() const { return producer_->warnings(); }
std::optional<FrameResult> MeshStream::next() { return producer_->next(); }
bool MeshStream::is_failing() const { return producer_->is_failing(); }

ReconstructorOptions with_background(ReconstructorOptions options, std::span<const Path> background, const Rig& rig) {
  if (!background.empty()) options.subjects.empty_room = read_empty_room(background, rig);
  return options;
}

OpenOptions with_color_spacing(OpenOptions reading, const ReconstructorOptions& options) {
  if (!reading.color_spacing_m && !options.texture_px) reading.color_spacing_m = options.voxel_m;
  return reading;
}

}  // namespace vrecon
