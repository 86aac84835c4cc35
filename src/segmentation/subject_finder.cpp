#include <vrecon/core/error.hpp>
#include <vrecon/segmentation/subject_finder.hpp>

#include "segmentation/subject_segmenter.hpp"
#include "segmentation/up.hpp"

namespace vrecon {

SubjectFinder::SubjectFinder(Rig rig, std::span<const FrameSet> frames, const SubjectOptions& options)
    : rig_(std::move(rig)) {
  validate(rig_);
  validate(options, rig_);
  if (frames.empty()) throw Error("there is no frame to learn the room from");
  for (const FrameSet& frame : frames) validate(frame, rig_);
  ensure_up(rig_, frames, options.weights_folder);
  segmenter_ = std::make_shared<SubjectSegmenter>(rig_, frames, options);
}

std::vector<Image<std::uint8_t>> SubjectFinder::find(const FrameSet& frame) const {
  validate(frame, rig_);
  FoundSubjects found = segmenter_->find_subjects(frame);
  std::vector<Image<std::uint8_t>> masks;
  masks.reserve(found.frame.views.size());
  for (View& view : found.frame.views) masks.push_back(std::move(view.mask));
  return masks;
}

}  // namespace vrecon
