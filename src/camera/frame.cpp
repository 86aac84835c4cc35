#include <vrecon/camera/frame.hpp>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

/// Throws unless the image has the lens's size. The message calls the image `kind`, and the lens `field`.
template <class T>
void check_size(const Image<T>& image, const Lens& lens, const Camera& camera, const char* kind, const char* field) {
  if (image.width != lens.width || image.height != lens.height ||
      std::ssize(image.pixels) != std::int64_t{lens.width} * lens.height) {
    throw Error("{}: the {} image is {} x {}; expected {} x {}, the rig's {}.width and height", camera.name, kind,
                image.width, image.height, lens.width, lens.height, field);
  }
}

}  // namespace

void validate(const FrameSet& frame, const Rig& rig) {
  if (frame.views.size() != rig.cameras.size()) {
    throw Error("frame {} has {} views; expected {}, one for each camera", frame.number, frame.views.size(),
                rig.cameras.size());
  }
  for (std::size_t i = 0; i < frame.views.size(); ++i) {
    const View& view = frame.views[i];
    const Camera& camera = rig.cameras[i];
    if (view.depth.empty()) continue;
    check_size(view.depth, camera.depth, camera, "depth", "depth");
    if (!view.mask.empty()) check_size(view.mask, camera.depth, camera, "mask", "depth");
    if (!view.hidden.empty()) check_size(view.hidden, camera.depth, camera, "hidden", "depth");
    if (!view.color.empty()) {
      check_size(view.color, camera.color_lens(), camera, "colour", camera.color ? "color" : "depth");
    }
  }
}

std::vector<FrameSet> sample_depth(FrameSource& source, int count) {
  std::vector<FrameSet> frames;
  source.sample(count, /*with_color=*/false, [&](FrameSet frame) { frames.push_back(std::move(frame)); });
  return frames;
}

}  // namespace vrecon
