#include "io/text/json_field.hpp"

#include <set>

namespace vrecon {

Json parse_json(const std::string& text, const JsonLimits& limits) {
  std::vector<std::set<std::string>> keys;
  int objects = 0;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kMaxNesting) throw Error("it nests more than {} levels deep", kMaxNesting);
    if (event == Json::parse_event_t::object_start) {
      if (++objects > limits.objects) throw Error("it holds more than {} objects", limits.objects);
      keys.emplace_back();
    } else if (event == Json::parse_event_t::object_end) {
      keys.pop_back();
    } else if (event == Json::parse_event_t::key) {
      if (!keys.back().insert(parsed.get<std::string>()).second) {
        throw Error("the key {} stands twice in one object; expected it once", parsed.dump());
      }
      if (std::ssize(keys.back()) > limits.keys) throw Error("one of its objects has more than {} keys", limits.keys);
    }
    return true;
  };
  try {
    return Json::parse(text, check, true, true);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw Error("it is not JSON in UTF-8: {:.300}", reason.substr(reason.find("] ") + 2));
  }
}

void read_json(const Path& path, const JsonLimits& limits, const std::function<void(const JsonField&)>& use,
               Json (*parse)(const std::string&, const JsonLimits&)) {
  const std::string text = read_file(path, limits.bytes);
  try {
    use({parse(text, limits), "the file", ""});
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
}

void JsonField::refuse(std::string_view expected) const {
  const std::string found = value.dump(-1, ' ', true, Json::error_handler_t::replace);
  throw Error("{} is {}; expected {}", name, found.size() > 60 ? found.substr(0, 60) + "..." : found, expected);
}

std::optional<JsonField> JsonField::find(std::string_view key) const {
  if (!value.is_object()) refuse("an object");
  const auto found = value.find(key);
  if (found == value.end() || found->is_null()) return std::nullopt;
  const std::string member = prefix + std::string(key);
  return JsonField{*found, member, member + "."};
}

JsonField JsonField::at(std::string_view key, std::string_view expected) const {
  if (const std::optional<JsonField> member = find(key)) return *member;
  throw Error("{}{} is missing; expected {}", prefix, key, expected);
}

JsonField JsonField::item(std::size_t index) const {
  const std::string place = fmt::format("{}[{}]", name, index);
  return {value[index], place, place + "."};
}

std::vector<JsonField> JsonField::items() const {
  if (!value.is_array()) refuse("a list");
  std::vector<JsonField> all;
  all.reserve(value.size());
  for (std::size_t i = 0; i < value.size(); ++i) all.push_back(item(i));
  return all;
}

int JsonField::whole_number() const {
  if (const float x = number(); x != std::floor(x) || std::abs(x) > 1e9f) refuse("a whole number");
  return static_cast<int>(number());
}

}  // namespace vrecon
