#include "io/still/still_layouts.hpp"

#include <vrecon/core/error.hpp>
#include <vrecon/io/rig_import.hpp>

#include "io/calibration/calibration_fields.hpp"
#include "io/text/line_reader.hpp"

namespace vrecon {

PartialCamera read_first_camera(const Path& file) {
  PartialCamera camera = import_rig({&file, 1}).cameras.at(0);
  if (!camera.depth) throw Error("{} has no lens", file.string());
  return camera;
}

std::vector<float> read_numbers(const Path& path, std::size_t numbers_per_record) {
  std::vector<float> numbers;
  for_each_line(path, [&](LineReader& line) {
    while (!line.rest().empty()) numbers.push_back(float(line.number("a value")));
  });
  if (numbers.empty() || numbers.size() % numbers_per_record != 0)
    throw Error("{} has {} numbers; expected {} for each entry", path.string(), numbers.size(), numbers_per_record);
  return numbers;
}

Pose pose_by_rows(const float* numbers, const Path& file) {
  const Eigen::Matrix4f matrix = Eigen::Matrix4f(numbers).transpose();
  const Eigen::Matrix3f rotation = matrix.topLeftCorner<3, 3>();
  if (!is_rotation(rotation) || !matrix.row(3).head<3>().isZero(1e-3f)) {
    throw Error("{} has a pose that is not a rotation and a translation, by rows", file.string());
  }
  return Eigen::Translation3f(matrix.col(3).head<3>()) * Eigen::Quaternionf(rotation).normalized();
}

}  // namespace vrecon
