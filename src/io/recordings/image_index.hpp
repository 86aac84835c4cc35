#pragma once

#include "io/recordings/recording.hpp"

namespace vrecon {

/// Returns a recording's images in the order of time, on one unbroken clock.
///
/// Listing them takes a pass through the whole file. With a `cache_folder`, the index of a long recording is kept
/// there, so that the other parts of a long capture need no such pass.
ImageIndex index_images(const Recording& recording, const std::optional<Path>& cache_folder);

/// Removes the jumps from the times of images that are in the order that they were recorded in, and sorts them.
///
/// A RealSense stamps its first images by its own clock, until it has learnt the computer's, and its own clock wraps
/// around after 71 minutes. Each stretch between two jumps is shifted to follow on from its neighbour.
void mend_clock_jumps(std::vector<StoredImage>& images, double period_us);

}  // namespace vrecon
