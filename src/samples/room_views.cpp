#include "samples/room_views.hpp"

#include <vrecon/nn/tensor_file.hpp>

namespace vrecon {
namespace {

constexpr const char* kRoomViewsFormat = "vrecon-room-views-1";
constexpr std::size_t kPixels = std::size_t{kRoomViewSidePx} * kRoomViewSidePx;
constexpr std::size_t kCameraValues = 5;  // The centre, and then up.

}  // namespace

void write_room_views(const Path& file, std::span<const RoomView> views) {
  std::vector<std::uint16_t> depths_mm;
  std::vector<std::int8_t> labels;
  std::vector<float> cameras;
  for (const RoomView& view : views) {
    depths_mm.insert(depths_mm.end(), view.depth_mm.pixels.begin(), view.depth_mm.pixels.end());
    labels.insert(labels.end(), view.is_subject.pixels.begin(), view.is_subject.pixels.end());
    cameras.insert(cameras.end(), {view.center_px.x(), view.center_px.y(), view.up.x(), view.up.y(), view.up.z()});
  }
  const std::vector<std::int64_t> shape = {std::ssize(views), kRoomViewSidePx, kRoomViewSidePx};
  TensorFile tensors;
  tensors.metadata["format"] = kRoomViewsFormat;
  tensors.set<std::uint16_t>("depth_mm", depths_mm, shape);
  tensors.set<std::int8_t>("is_subject", labels, shape);
  tensors.set<float>("cameras", cameras, {std::ssize(views), kCameraValues});
  tensors.write(file);
}

std::vector<RoomView> read_room_views(const Path& folder) {
  std::vector<RoomView> views;
  for (const Path& file : list_files(folder, {".safetensors"})) {
    if (!file.filename().string().starts_with(kRoomViewsPrefix)) continue;
    const TensorFile tensors = TensorFile::read(file);
    tensors.expect_format(kRoomViewsFormat);
    const std::vector depths_mm = tensors.get<std::uint16_t>("depth_mm");
    const std::vector labels = tensors.get<std::int8_t>("is_subject");
    const std::vector cameras = tensors.get<float>("cameras");
    const std::size_t count = cameras.size() / kCameraValues;
    if (depths_mm.size() != count * kPixels || labels.size() != count * kPixels)
      throw Error("{}: its arrays are not those of {} views, {} pixels a side", file.string(), count, kRoomViewSidePx);
    for (std::size_t i = 0; i < count; ++i) {
      RoomView& view = views.emplace_back(RoomView{.depth_mm = {kRoomViewSidePx, kRoomViewSidePx},
                                                   .is_subject = {kRoomViewSidePx, kRoomViewSidePx},
                                                   .center_px = Vec2(&cameras[i * kCameraValues]),
                                                   .up = Vec3(&cameras[i * kCameraValues + 2])});
      std::copy_n(&depths_mm[i * kPixels], kPixels, view.depth_mm.pixels.begin());
      std::copy_n(&labels[i * kPixels], kPixels, view.is_subject.pixels.begin());
    }
  }
  if (views.empty()) throw Error("{} has no views of rooms; expected samples of rooms", folder.string());
  return views;
}

}  // namespace vrecon
