#include "io/calibration/calibration_fields.hpp"

#include <algorithm>

namespace vrecon {

std::vector<float> numbers_of(const JsonField& field, std::optional<std::size_t> count) {
  if (field.value.is_object()) return numbers_of(field.at("data", "a matrix's numbers"), count);
  if (!field.value.is_array()) field.refuse("a list of numbers");
  std::vector<float> numbers;
  for (std::size_t i = 0; i < field.value.size(); ++i) {
    const std::vector<float> more =
        field.value[i].is_array() ? numbers_of(field.item(i)) : std::vector{field.item(i).number()};
    numbers.insert(numbers.end(), more.begin(), more.end());
  }
  if (count && numbers.size() != *count) field.refuse(fmt::format("{} numbers, with points as decimal marks", *count));
  return numbers;
}

bool is_rotation(const Eigen::Matrix3f& matrix) {
  constexpr float kTolerance = 0.02f;
  return matrix.isUnitary(kTolerance) && matrix.determinant() >= 0;
}

Pose checked_pose(const Eigen::Matrix4f& matrix, const JsonField& field) {
  if (!is_rotation(matrix.topLeftCorner<3, 3>()) || !matrix.row(3).isApprox(Eigen::RowVector4f::UnitW(), 1e-4f)) {
    field.refuse("a rotation and a translation, neither scaled, mirrored nor transposed");
  }
  return Pose(matrix);
}

Pose checked_pose(const JsonField& rotation, const JsonField& translation, float unit_m) {
  Eigen::Matrix4f matrix = Eigen::Matrix4f::Identity();
  matrix.topLeftCorner<3, 3>() = Eigen::Matrix3f(numbers_of(rotation, 9).data()).transpose();
  matrix.col(3).head<3>() = unit_m * Vec3(numbers_of(translation, 3).data());
  return checked_pose(matrix, rotation);
}

std::string parse_name(const JsonField& field) {
  if (!field.value.is_string()) field.refuse("the name of the camera's folder, in quotes");
  auto name = field.value.get<std::string>();
  const auto is_forbidden = [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; };
  if (name.empty() || name == "." || name == ".." || std::ranges::any_of(name, is_forbidden)) {
    field.refuse("the name of one folder inside the capture");
  }
  return name;
}

}  // namespace vrecon
