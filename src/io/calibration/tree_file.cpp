#include <yaml-cpp/yaml.h>

#include <pugixml.hpp>
#include <sstream>

#include "io/calibration/calibration_formats.hpp"
#include "io/text/line_reader.hpp"

namespace vrecon {
namespace {

constexpr JsonLimits kLimits{16 << 20, 20000, 1000};

Json scalar_of(const std::string& text) {
  const std::optional<double> number = parse_double(text);
  return number ? Json(*number) : Json(text);
}

/// Counts nodes as it converts them, since YAML's aliases can make a small file endless.
class Converter {
 public:
  Json convert(const YAML::Node& node, int depth) {
    count(depth);
    if (node.IsScalar()) return scalar_of(node.Scalar());
    Json value = node.IsSequence() ? Json::array() : Json();
    for (const auto& item : node) {
      if (node.IsSequence()) {
        value.push_back(convert(YAML::Node(item), depth + 1));
      } else {
        add(value, item.first.Scalar(), convert(item.second, depth + 1));
      }
    }
    return value;
  }

  /// OpenCV's XML: an element holds named elements, a list of elements named _, or words.
  Json convert(const pugi::xml_node& node, int depth) {
    count(depth);
    Json value;
    for (const pugi::xml_node& child : node.children()) {
      if (child.type() != pugi::node_element) continue;
      if (child.name() == std::string_view("_") && !value.is_object()) {
        value.push_back(convert(child, depth + 1));
      } else if (!value.is_array()) {
        add(value, child.name(), convert(child, depth + 1));
      }
    }
    if (!value.is_null()) return value;
    std::istringstream words(node.child_value());
    for (std::string word; words >> word; count(depth)) value.push_back(scalar_of(word));
    return value.size() == 1 ? value[0] : value;
  }

 private:
  void count(int depth) {
    if (depth > kMaxNesting) throw Error("it nests more than {} levels deep", kMaxNesting);
    if (++nodes_ > kMaxNodes) throw Error("it holds more than {} values", kMaxNodes);
  }

  static void add(Json& object, const std::string& key, Json value) {
    if (object.contains(key)) throw Error("the key {:.60?} stands twice in one object; expected it once", key);
    if (std::ssize(object) >= kLimits.keys) throw Error("one of its objects has more than {} keys", kLimits.keys);
    object[key] = std::move(value);
  }

  static constexpr int kMaxNodes = 1000000;
  int nodes_ = 0;
};

Json parse_tree(const std::string& text, const JsonLimits& limits) {
  constexpr std::size_t kMaxYamlBytes = 2 << 20;  // yaml-cpp needs hundreds of bytes for each value.
  const std::size_t start = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (start == std::string::npos) throw Error("it is empty");
  if (text.find('\0') < text.find_last_not_of(std::string_view("\0 \r\n", 4)))
    throw Error("it holds zero bytes; expected UTF-8 text (not UTF-16), or a recording");
  if (text[start] == '<') {
    pugi::xml_document document;
    if (const auto result = document.load_buffer(text.data(), text.size()); !result)
      throw Error("it is not XML: {} at byte {}", result.description(), result.offset);
    return Converter().convert(document.document_element(), 0);
  }
  // YAML in flow style opens with a brace too, but needs no quotes around its keys.
  const std::size_t second = text.find_first_not_of(" \t\r\n", start + 1);
  if (text[start] == '/' ||
      (text[start] == '{' && (second == std::string::npos || std::isalpha(std::uint8_t(text[second])) == 0)))
    return parse_json(text, limits);
  if (text.size() > kMaxYamlBytes) throw Error("it has {} bytes; the limit for YAML is {}", text.size(), kMaxYamlBytes);
  try {
    return Converter().convert(YAML::Load(text), 0);
  } catch (const YAML::Exception& error) {
    throw Error("it is not JSON, XML or YAML: {:?} at line {}", error.msg, error.mark.line + 1);
  }
}

}  // namespace

void read_tree(const Path& path, const std::function<void(const JsonField&)>& use) {
  read_json(path, kLimits, use, parse_tree);
}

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

Pose checked_pose(const Eigen::Matrix4f& matrix, const JsonField& field) {
  const Eigen::Matrix3f rotation = matrix.topLeftCorner<3, 3>();
  if (!rotation.isUnitary(0.02f) || rotation.determinant() < 0 ||
      !matrix.row(3).isApprox(Eigen::RowVector4f::UnitW(), 1e-4f)) {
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
  if (name.empty() || name == "." || name == ".." ||
      std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; })) {
    field.refuse("the name of one folder inside the capture");
  }
  return name;
}

}  // namespace vrecon
