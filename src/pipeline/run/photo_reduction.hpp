#pragma once

#include <vrecon/fuse.hpp>

namespace vrecon {

/// Has a stored capture decode its photos no larger than vertex colours need them, which for large photos saves most of
/// a run's time and memory. It does nothing for another kind of source, or if a texture is to be made.
void reduce_photos_for(FrameSource& source, const ReconstructorOptions& options);

}  // namespace vrecon
