#include <yaml-cpp/yaml.h>

#include <pugixml.hpp>
#include <sstream>

#include "io/calibration/calibration_formats.hpp"
#include "io/text/line_reader.hpp"

namespace vrecon {
namespace {

constexpr JsonLimits kTreeLimits{.bytes = 16 << 20, .objects = 20000, .keys = 1000};

/// YAML and XML do not mark numbers, so any text that spells one becomes one.
Json scalar_of(const std::string& text) {
  const std::optional<double> number = parse_double(text);
  return number ? Json(*number) : Json(text);
}

/// Converts YAML and XML to JSON. It counts the nodes as it goes, since YAML's aliases can make a small file endless.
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

  /// In OpenCV's XML, an element holds either named elements, or a list of elements that are all named _, or words.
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
    for (std::string word; words >> word;) {
      value.push_back(scalar_of(word));
      count(depth);
    }
    return value.size() == 1 ? value[0] : value;
  }

 private:
  void count(int depth) {
    if (depth > kMaxNesting) throw Error("it nests more than {} levels deep", kMaxNesting);
    if (++nodes_ > kMaxNodes) throw Error("it holds more than {} values", kMaxNodes);
  }

  static void add(Json& object, const std::string& key, Json value) {
    if (object.contains(key)) throw Error("the key {:.60?} stands twice in one object; expected it once", key);
    if (std::ssize(object) >= kTreeLimits.keys)
      throw Error("one of its objects has more than {} keys", kTreeLimits.keys);
    object[key] = std::move(value);
  }

  static constexpr int kMaxNodes = 1000000;
  int nodes_ = 0;
};

Json parse_xml(const std::string& text) {
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(text.data(), text.size());
  if (!result) throw Error("it is not XML: {} at byte {}", result.description(), result.offset);
  return Converter().convert(document.document_element(), 0);
}

Json parse_yaml(const std::string& text) {
  constexpr std::size_t kMaxYamlBytes = 2 << 20;  // yaml-cpp needs hundreds of bytes for each value.
  if (text.size() > kMaxYamlBytes) throw Error("it has {} bytes; the limit for YAML is {}", text.size(), kMaxYamlBytes);
  try {
    return Converter().convert(YAML::Load(text), 0);
  } catch (const YAML::Exception& error) {
    throw Error("it is not JSON, XML or YAML: {:?} at line {}", error.msg, error.mark.line + 1);
  }
}

/// Returns whether a text, given from its first character that is not blank, opens as JSON does.
bool opens_as_json(std::string_view text) {
  if (text.starts_with('/')) return true;  // Of the three notations, only JSON has comments that start so.
  if (!text.starts_with('{')) return false;
  // YAML in flow style opens with a brace too, but needs no quotes around its keys.
  const std::size_t first_key = text.find_first_not_of(" \t\r\n", 1);
  return first_key == std::string_view::npos || std::isalpha(std::uint8_t(text[first_key])) == 0;
}

Json parse_tree(const std::string& text, const JsonLimits& limits) {
  const std::size_t start = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");  // Also skips a byte order mark.
  if (start == std::string::npos) throw Error("it is empty");
  // Zero bytes are allowed only as padding at the end.
  const std::size_t last = text.find_last_not_of(std::string_view("\0 \r\n", 4));
  if (text.find('\0') < last) throw Error("it holds zero bytes; expected UTF-8 text (not UTF-16), or a recording");
  if (text[start] == '<') return parse_xml(text);
  if (opens_as_json(std::string_view(text).substr(start))) return parse_json(text, limits);
  return parse_yaml(text);
}

}  // namespace

void read_tree(const Path& path, const std::function<void(const JsonField&)>& use) {
  read_json(path, kTreeLimits, use, parse_tree);
}

}  // namespace vrecon
